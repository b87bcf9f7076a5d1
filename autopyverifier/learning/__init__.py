"""The steps of `learn`, in order."""

from autopyverifier.learning._learn import learn, named_columns
from autopyverifier.learning._model import PROBES
from autopyverifier.learning._recertify import recertify
from autopyverifier.learning._settings import Settings
from autopyverifier.learning._steps import learn_from
from autopyverifier.propose.model import ReplyNeeded

__all__ = ["PROBES", "ReplyNeeded", "Settings", "learn", "learn_from", "named_columns", "recertify"]
