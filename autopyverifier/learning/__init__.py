"""The steps of `learn`, in order."""

from autopyverifier.learning._authors import ReplyNeeded
from autopyverifier.learning._learn import learn

__all__ = ["ReplyNeeded", "learn"]
