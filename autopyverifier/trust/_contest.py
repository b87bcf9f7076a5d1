"""Whether fresh rows, all of them judged, show that one verifier is better than another."""

import numpy as np

from autopyverifier._arrays import Floats, Indices
from autopyverifier.trust._sample import Sample

CLEAR_LEAD = 1.65
"""In standard errors: one time in twenty by luck."""
_LEAST_GAIN = 0.002  # In squared error a row. A smaller one is not worth a change of verifier.


def lead(challenger: Sample, holder: Sample, groups: Indices) -> float:
    """How much better the challenger tells good outputs from bad, in standard errors, or 0."""
    gains = holder.weights * (_losses(holder) - _losses(challenger))
    if len(set(holder.opinions)) < 2 or gains.sum() < _LEAST_GAIN * holder.weights.sum():
        return 0.0
    by_group = np.bincount(groups, gains)
    return float(by_group.sum() / np.linalg.norm(by_group))


def error_rate(sample: Sample) -> float:
    """The share of the stream on which the code gives a wrong verdict, or none."""
    return float(np.average(np.isnan(sample.scores) | sample.wrong, weights=sample.weights))


def _losses(sample: Sample) -> Floats:
    """Each row's squared error. Scores that are only better scaled would save no call."""
    losses: Floats = (
        sample.rescaled(sample.weights / sample.weights.mean()) - sample.opinions
    ) ** 2
    return losses
