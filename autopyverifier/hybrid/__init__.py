"""Code where it can be trusted, and a judge elsewhere."""

from autopyverifier.hybrid._band import describe_band
from autopyverifier.hybrid._blend import FILE as JUDGE_FILE
from autopyverifier.hybrid._blend import calibrated_arguments, default_arguments
from autopyverifier.hybrid._calibrate import TooFewRows, calibrate, fit_blend, held_out_rows
from autopyverifier.hybrid._calls import Calls, run_in_thread, too_slow
from autopyverifier.hybrid._estimate import estimate
from autopyverifier.hybrid._function import Called, FileFunction, names_a_file
from autopyverifier.hybrid._hybrid import Hybrid, Source, as_hybrid, keeping, open_verifier
from autopyverifier.hybrid._opinions import (
    AnyJudge,
    Asked,
    Opinions,
    Recorded,
    calls_for,
    judge_name,
    open_judge,
    with_columns_of,
)
from autopyverifier.hybrid._passing import BaseHybrid, CodeAlone, Routed, fingerprint, split_by_task
from autopyverifier.hybrid._policy import AtRandom, Batch, Case, Policy
from autopyverifier.hybrid._router import Router, run_code
from autopyverifier.hybrid._select import play, select
from autopyverifier.hybrid._trial import run_trial

__all__ = [
    "JUDGE_FILE",
    "AnyJudge",
    "Asked",
    "AtRandom",
    "BaseHybrid",
    "Batch",
    "Called",
    "Calls",
    "Case",
    "CodeAlone",
    "FileFunction",
    "Hybrid",
    "Opinions",
    "Policy",
    "Recorded",
    "Routed",
    "Router",
    "Source",
    "TooFewRows",
    "as_hybrid",
    "calibrate",
    "calibrated_arguments",
    "calls_for",
    "default_arguments",
    "describe_band",
    "estimate",
    "fingerprint",
    "fit_blend",
    "held_out_rows",
    "judge_name",
    "keeping",
    "names_a_file",
    "open_judge",
    "open_verifier",
    "play",
    "run_code",
    "run_in_thread",
    "run_trial",
    "select",
    "split_by_task",
    "too_slow",
    "with_columns_of",
]
