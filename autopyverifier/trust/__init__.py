"""Every statistical promise: intervals, thresholds, sampling and spot checks."""

from autopyverifier.trust._bounds import effective_share, error_bound
from autopyverifier.trust._certify import (
    CONFIDENCE,
    USUAL_LIMITS,
    Certificate,
    Limits,
    Scored,
    certify,
    cross_cover,
)
from autopyverifier.trust._compare import paired_differences
from autopyverifier.trust._contest import CLEAR_LEAD, error_rate, lead
from autopyverifier.trust._kinds import by_kind
from autopyverifier.trust._ledger import BLOCK, Ledger
from autopyverifier.trust._metrics import beats_guessing, group_indices, macro_f1, measure
from autopyverifier.trust._pool_plan import Plan, make_plan
from autopyverifier.trust._sample import PASSES, SIDES, Sample, Targets, bin_of
from autopyverifier.trust._watch import Watch

__all__ = [
    "BLOCK",
    "CLEAR_LEAD",
    "CONFIDENCE",
    "PASSES",
    "SIDES",
    "USUAL_LIMITS",
    "Certificate",
    "Ledger",
    "Limits",
    "Plan",
    "Sample",
    "Scored",
    "Targets",
    "Watch",
    "beats_guessing",
    "bin_of",
    "by_kind",
    "certify",
    "cross_cover",
    "effective_share",
    "error_bound",
    "error_rate",
    "group_indices",
    "lead",
    "macro_f1",
    "make_plan",
    "measure",
    "paired_differences",
]
