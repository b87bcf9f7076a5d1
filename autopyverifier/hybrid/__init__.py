"""Code where it can be trusted, and a judge elsewhere."""

from autopyverifier.hybrid._blend import FILE as JUDGE_FILE
from autopyverifier.hybrid._blend import calibrated_arguments, default_arguments
from autopyverifier.hybrid._calibrate import (
    TooFewRows,
    calibrate,
    describe_band,
)
from autopyverifier.hybrid._calls import Calls, run_in_thread, too_slow
from autopyverifier.hybrid._decoys import BOOKS, Decoys
from autopyverifier.hybrid._estimate import estimate
from autopyverifier.hybrid._function import Called, FileFunction, names_a_file
from autopyverifier.hybrid._hybrid import Hybrid, Source, as_hybrid, keeping, open_verifier
from autopyverifier.hybrid._inspection import (
    Inspection,
    Share,
    is_caught,
    pays,
    prompt_of,
    weight_of,
)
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
from autopyverifier.hybrid._policy import AtRandom, Batch, Case, Policy
from autopyverifier.hybrid._router import Router, run_code
from autopyverifier.hybrid._select import play, select
from autopyverifier.hybrid._trial import run_trial

__all__ = [
    "BOOKS",
    "JUDGE_FILE",
    "AnyJudge",
    "Asked",
    "AtRandom",
    "Batch",
    "Called",
    "Calls",
    "Case",
    "Decoys",
    "FileFunction",
    "Hybrid",
    "Inspection",
    "Opinions",
    "Policy",
    "Recorded",
    "Router",
    "Share",
    "Source",
    "TooFewRows",
    "as_hybrid",
    "calibrate",
    "calibrated_arguments",
    "calls_for",
    "default_arguments",
    "describe_band",
    "estimate",
    "is_caught",
    "judge_name",
    "keeping",
    "names_a_file",
    "open_judge",
    "open_verifier",
    "pays",
    "play",
    "prompt_of",
    "run_code",
    "run_in_thread",
    "run_trial",
    "select",
    "too_slow",
    "weight_of",
    "with_columns_of",
]
