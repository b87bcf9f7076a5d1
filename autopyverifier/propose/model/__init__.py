"""What a model is told, who answers, and how replies become check files."""

from autopyverifier.propose.model._authors import (
    Models,
    OutOfTokens,
    Person,
    ReplyNeeded,
    read_open_rows,
    unfinished,
)
from autopyverifier.propose.model._exchanges import (
    Exchange,
    Exchanges,
    Split,
    fingerprint,
    journal_split,
)
from autopyverifier.propose.model._prompts import Background, Situation
from autopyverifier.propose.model._quoting import Example, quote_rows
from autopyverifier.propose.model._replies import declines, read_flags, read_reply
from autopyverifier.propose.model._settings import SearchSettings

__all__ = [
    "Background",
    "Example",
    "Exchange",
    "Exchanges",
    "Models",
    "OutOfTokens",
    "Person",
    "ReplyNeeded",
    "SearchSettings",
    "Situation",
    "Split",
    "declines",
    "fingerprint",
    "journal_split",
    "quote_rows",
    "read_flags",
    "read_open_rows",
    "read_reply",
    "unfinished",
]
