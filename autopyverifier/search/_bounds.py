"""Binomial bounds for rows that come in correlated groups."""

import numpy as np
from scipy.special import betaincinv

from autopyverifier.search._arrays import Flags, Indices

_DOUBT = 4.0


def error_bound(rate: float, size: float, confidence: float) -> float:
    """The Clopper-Pearson upper bound on a rate seen in `size` effective rows."""
    if rate >= 1 or size <= 0:
        return 1.0
    return float(betaincinv(rate * size + 1, (1 - rate) * size, confidence))


def correlation(events: Flags, groups: Indices) -> float:
    """How strongly an event in one row predicts it in the rest of its group, from 0 to 1.

    A few imagined pairs that agree make the estimate cautious where events are rare.
    """
    if not len(events) or events.all():
        return 1.0
    sizes, counts = np.bincount(groups), np.bincount(groups, events)
    again = ((counts * (counts - 1)).sum() + _DOUBT) / ((counts * (sizes - 1)).sum() + _DOUBT)
    return float(np.clip((again - events.mean()) / (1 - events.mean()), 0, 1))


def effective_share(events: Flags, groups: Indices, least_correlation: float = 0.0) -> float:
    """What one row is worth, against an independent one: the inverse of the design effect."""
    if not len(events):
        return 1.0
    rare = events if events.mean() <= 0.5 else ~events
    companions = float((np.bincount(groups) ** 2).sum()) / len(events) - 1
    return 1 / (1 + companions * max(correlation(rare, groups), least_correlation))
