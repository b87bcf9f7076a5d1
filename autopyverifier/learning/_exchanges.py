"""Old names, until `_steps` has moved."""

from autopyverifier.propose.model import Split, journal_split

__all__ = ["Split", "journal_split"]
