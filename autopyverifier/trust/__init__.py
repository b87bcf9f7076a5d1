"""Every statistical promise: intervals, thresholds, sampling and spot checks."""

from autopyverifier.trust._bounds import effective_share, error_bound
from autopyverifier.trust._certify import (
    CONFIDENCE,
    Certificate,
    Limits,
    Scored,
    certify,
    cross_cover,
)
from autopyverifier.trust._compare import paired_differences
from autopyverifier.trust._kinds import by_kind
from autopyverifier.trust._metrics import beats_guessing, group_indices, macro_f1, measure
from autopyverifier.trust._planning import expected_coverage

__all__ = [
    "CONFIDENCE",
    "Certificate",
    "Limits",
    "Scored",
    "beats_guessing",
    "by_kind",
    "certify",
    "cross_cover",
    "effective_share",
    "error_bound",
    "expected_coverage",
    "group_indices",
    "macro_f1",
    "measure",
    "paired_differences",
]
