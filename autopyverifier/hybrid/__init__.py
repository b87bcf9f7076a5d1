"""Code where it can be trusted, and a judge elsewhere."""

from autopyverifier.hybrid._blend import calibrated_arguments, load_blend
from autopyverifier.hybrid._calibrate import calibrate
from autopyverifier.hybrid._hybrid import Hybrid
from autopyverifier.hybrid._opinions import Asked, Opinions, Recorded
from autopyverifier.hybrid._router import Router
from autopyverifier.hybrid._trial import run_trial

__all__ = [
    "Asked",
    "Hybrid",
    "Opinions",
    "Recorded",
    "Router",
    "calibrate",
    "calibrated_arguments",
    "load_blend",
    "run_trial",
]
