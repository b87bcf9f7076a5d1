"""Whether fresh rows show that one verifier is better than another."""

import math
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.trust._spot_checks import Scores

CLEAR_LEAD = 1.65
"""In standard errors: one time in twenty by luck."""
_LEAST_GAIN = 0.002  # In squared error a row. A smaller one is not worth a change of verifier.


class Sample(NamedTuple):
    """Judged rows. Each stands for `weights` rows of the stream: 1 over its chance of a check."""

    good: Flags
    weights: Floats
    groups: Indices


def lead(challenger: Scores, holder: Scores, sample: Sample) -> float:
    """How much better the challenger tells good outputs from bad, in standard errors, or 0."""
    if sample.good.all() or not sample.good.any():
        return 0.0
    gains = sample.weights * (_losses(holder, sample) - _losses(challenger, sample))
    if gains.sum() < _LEAST_GAIN * sample.weights.sum():
        return 0.0
    by_group = np.bincount(sample.groups, gains)
    spread = math.sqrt((by_group**2).sum())
    return float(by_group.sum() / spread)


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
    """Each row's squared error. Scores that are only better scaled would save no call."""
    chances = code.rescaled(sample.good.astype(float), sample.weights / sample.weights.mean())
    losses: Floats = (chances - sample.good) ** 2
    return losses
