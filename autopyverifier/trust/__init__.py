"""Every statistical promise: intervals, thresholds, sampling and spot checks."""

from autopyverifier.trust._bounds import effective_share, error_bound
from autopyverifier.trust._certify import CONFIDENCE, Calibration, Scored, calibrate
from autopyverifier.trust._metrics import group_indices, macro_f1, measure

__all__ = [
    "CONFIDENCE",
    "Calibration",
    "Scored",
    "calibrate",
    "effective_share",
    "error_bound",
    "group_indices",
    "macro_f1",
    "measure",
]
