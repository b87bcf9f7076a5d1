"""What a model is told, who answers, and how replies become check files."""

from autopyverifier.propose.model._authors import (
    Author,
    Models,
    OutOfTokens,
    Person,
    ReplyNeeded,
    Unfinished,
    WritePrompt,
    unfinished,
)
from autopyverifier.propose.model._exchanges import (
    Exchange,
    Exchanges,
    Split,
    fingerprint,
    journal_split,
)
from autopyverifier.propose.model._open_rows import read_open_rows, try_command
from autopyverifier.propose.model._prompts import (
    SMALLEST_CONTEXT,
    Prompt,
    critic_prompt,
    repair_prompt,
    writing_prompt,
)
from autopyverifier.propose.model._quoting import quote_rows
from autopyverifier.propose.model._replies import declines, read_flags, read_reply
from autopyverifier.propose.model._sampling import spread
from autopyverifier.propose.model._settings import SearchSettings
from autopyverifier.propose.model._situation import Background, Broken, Example, Situation

__all__ = [
    "SMALLEST_CONTEXT",
    "Author",
    "Background",
    "Broken",
    "Example",
    "Exchange",
    "Exchanges",
    "Models",
    "OutOfTokens",
    "Person",
    "Prompt",
    "ReplyNeeded",
    "SearchSettings",
    "Situation",
    "Split",
    "Unfinished",
    "WritePrompt",
    "critic_prompt",
    "declines",
    "fingerprint",
    "journal_split",
    "quote_rows",
    "read_flags",
    "read_open_rows",
    "read_reply",
    "repair_prompt",
    "spread",
    "try_command",
    "unfinished",
    "writing_prompt",
]
