"""What a model is told, and how its replies become check files."""

from autopyverifier.propose.model._fields import describe_fields
from autopyverifier.propose.model._prompts import (
    SMALLEST_CONTEXT,
    Prompt,
    critic_prompt,
    repair_prompt,
    writing_prompt,
)
from autopyverifier.propose.model._replies import declines, read_reply
from autopyverifier.propose.model._sampling import spread, varied
from autopyverifier.propose.model._situation import Broken, Example, Situation

__all__ = [
    "SMALLEST_CONTEXT",
    "Broken",
    "Example",
    "Prompt",
    "Situation",
    "critic_prompt",
    "declines",
    "describe_fields",
    "read_reply",
    "repair_prompt",
    "spread",
    "varied",
    "writing_prompt",
]
