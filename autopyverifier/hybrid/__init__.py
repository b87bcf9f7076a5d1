"""Code where it can be trusted, and a judge elsewhere."""

from autopyverifier.hybrid._band import describe_band
from autopyverifier.hybrid._base import BaseHybrid, CodeAlone, keeping, run_code
from autopyverifier.hybrid._blend import FILE as JUDGE_FILE
from autopyverifier.hybrid._blend import calibrated_arguments, default_arguments, load_blend
from autopyverifier.hybrid._calibrate import TooFewRows, calibrate, fit_blend, held_out_rows
from autopyverifier.hybrid._calls import Calls, fingerprint, run_in_thread, too_slow
from autopyverifier.hybrid._function import Called, FileFunction, names_a_file
from autopyverifier.hybrid._hybrid import Hybrid, Source, as_hybrid, split_by_task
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
    "JUDGE_FILE",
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
    "TooFewRows",
    "as_hybrid",
    "calibrate",
    "calibrated_arguments",
    "default_arguments",
    "describe_band",
    "fingerprint",
    "fit_blend",
    "held_out_rows",
    "keeping",
    "load_blend",
    "names_a_file",
    "open_judge",
    "play",
    "run_code",
    "run_in_thread",
    "run_trial",
    "select",
    "split_by_task",
    "too_slow",
    "with_columns_of",
]
