"""Forecast what more held-out rows would buy, before any of them is read."""

import numpy as np
from scipy.stats import betabinom

from autopyverifier._arrays import Flags, Indices
from autopyverifier.trust._bounds import correlation, error_bound, group_size
from autopyverifier.trust._certify import CONFIDENCE, Limits, Scored

_STEPS = 10


def expected_coverage(rows: Scored, limits: Limits, growth: float) -> float:
    """The coverage to expect from certifying on `growth` times as many rows as these."""
    total = 0.0
    for is_pass, limit in ((True, limits.passes), (False, limits.fails)):
        side = rows.only(rows.passed == is_pass)
        if not len(side.scores):
            continue
        sureness = side.scores if is_pass else -side.scores
        wrong = side.good != is_pass
        alike = correlation(wrong, side.groups)
        expected = []
        for threshold in np.quantile(sureness, np.arange(_STEPS) / _STEPS, method="lower"):
            inside = sureness >= threshold
            chance = _chance_to_certify(wrong[inside], side.groups[inside], alike, limit, growth)
            expected.append(chance * inside.sum())
        total += max(expected)
    return total / len(rows.scores)


def _chance_to_certify(
    wrong: Flags, groups: Indices, alike: float, limit: float, growth: float
) -> float:
    """The true error is taken to be as uncertain as these rows leave it."""
    worth = 1 / (1 + (group_size(groups) - 1) * alike)
    size = int(len(wrong) * worth * growth)
    allowed = -1
    while size and error_bound((allowed + 1) / size, size, CONFIDENCE) <= limit:
        allowed += 1
    errors, right = wrong.sum() * worth, (~wrong).sum() * worth
    return float(betabinom.cdf(allowed, size, errors + 0.5, right + 0.5))
