"""Old names, until `__init__` has moved."""

from autopyverifier.propose.model import ReplyNeeded

__all__ = ["ReplyNeeded"]
