"""The steps of `learn`, in order."""

from autopyverifier.learning._adaptive import AdaptiveHybrid
from autopyverifier.learning._distill import Distilled, distill
from autopyverifier.learning._learn import learn
from autopyverifier.learning._model import PROBES
from autopyverifier.learning._recertify import recertify
from autopyverifier.propose.model import ReplyNeeded

__all__ = ["PROBES", "AdaptiveHybrid", "Distilled", "ReplyNeeded", "distill", "learn", "recertify"]
