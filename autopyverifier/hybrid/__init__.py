"""Code where it can be trusted, and a judge elsewhere."""

from autopyverifier.hybrid._base import BaseHybrid, CodeAlone, run_code
from autopyverifier.hybrid._blend import calibrated_arguments, load_blend
from autopyverifier.hybrid._calibrate import calibrate
from autopyverifier.hybrid._calls import Calls, fingerprint, too_slow
from autopyverifier.hybrid._function import Called, FileFunction, names_a_file
from autopyverifier.hybrid._hybrid import Hybrid, Source, as_hybrid
from autopyverifier.hybrid._opinions import (
    AnyJudge,
    Asked,
    Opinions,
    Recorded,
    open_judge,
    with_columns_of,
)
from autopyverifier.hybrid._router import Routed, Router
from autopyverifier.hybrid._select import play, select
from autopyverifier.hybrid._trial import run_trial

__all__ = [
    "AnyJudge",
    "Asked",
    "BaseHybrid",
    "Called",
    "Calls",
    "CodeAlone",
    "FileFunction",
    "Hybrid",
    "Opinions",
    "Recorded",
    "Routed",
    "Router",
    "Source",
    "as_hybrid",
    "calibrate",
    "calibrated_arguments",
    "fingerprint",
    "load_blend",
    "names_a_file",
    "open_judge",
    "play",
    "run_code",
    "run_trial",
    "select",
    "too_slow",
    "with_columns_of",
]
