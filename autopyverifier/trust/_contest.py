"""Whether fresh rows show that one verifier is better than another."""

import math
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.trust._spot_checks import BINS, Scores

CLEAR_LEAD = 1.65
"""In standard errors: one time in twenty by luck."""
_OWN_SCORE_ROWS = 4  # A verifier's own score weighs as much as this many rows of its bin.


class Sample(NamedTuple):
    """Judged rows. Each stands for `weights` rows of the stream: 1 over its chance of a check."""

    good: Flags
    weights: Floats
    groups: Indices


def lead(challenger: Scores, holder: Scores, sample: Sample) -> float:
    """How much better the challenger tells good outputs from bad, in standard errors."""
    gains = sample.weights * (_losses(holder, sample) - _losses(challenger, sample))
    by_group = np.bincount(sample.groups, gains)
    spread = math.sqrt((by_group**2).sum())
    return float(by_group.sum() / spread) if spread else 0.0


def error_rate(code: Scores, sample: Sample) -> float:
    """The share of the stream on which the code gives a wrong verdict, or none."""
    is_wrong = np.isnan(code.scores) | (code.passed != sample.good)
    return float(np.average(is_wrong, weights=sample.weights))


def evidence(code: Scores, sample: Sample) -> tuple[Floats, Floats, Floats]:
    """By side and bin: the rows seen, and the checks and errors that the sample is worth."""
    seen = code.totals(sample.weights)
    wrong = code.totals(sample.weights * (code.passed != sample.good))
    worth = seen / np.maximum(code.totals(sample.weights**2), 1)
    return seen, worth * seen, worth * wrong


def _losses(code: Scores, sample: Sample) -> Floats:
    """Each row's squared error, when it is predicted from the other rows of its bin.

    The router goes by bins, so a verifier gains nothing by scores that are only better scaled.
    """
    unscored = np.isnan(code.scores)
    bins = np.where(unscored, 2 * BINS, code.passed * BINS + code.bins())
    weights = sample.weights
    good_weights = weights * sample.good
    others = np.bincount(bins, weights)[bins] - weights
    good_others = np.bincount(bins, good_weights)[bins] - good_weights
    own_weight = _OWN_SCORE_ROWS * weights.mean()
    own_score = np.where(unscored, 0.5, code.scores)
    predicted = (good_others + own_weight * own_score) / (others + own_weight)
    losses: Floats = (predicted - sample.good) ** 2
    return losses
