"""Binomial bounds for rows that come in correlated groups."""

import numpy as np
from scipy.special import betaincinv

from autopyverifier._arrays import Flags, Indices

_DOUBT = 4.0
_USUAL_CORRELATION = 0.35  # Real sets show design effects near 2 in groups of four.


def error_bound(rate: float, size: float, confidence: float) -> float:
    """The Clopper-Pearson upper bound on a rate seen in `size` effective rows."""
    if rate >= 1 or size <= 0:
        return 1.0
    return float(betaincinv(rate * size + 1, (1 - rate) * size, confidence))


def correlation(events: Flags, groups: Indices, prior: float = 1.0) -> float:
    """How strongly an event in one row predicts it in the rest of its group, from 0 to 1.

    Where events are rare, a few imagined pairs pull the estimate towards `prior`.
    """
    if not len(events) or events.all():
        return 1.0
    sizes, counts = np.bincount(groups), np.bincount(groups, events)
    pairs = counts @ (sizes - 1)
    repeats = counts @ (counts - 1)
    again = (repeats + _DOUBT * prior) / (pairs + _DOUBT)
    rate = events.mean()
    return float(np.clip((again - rate) / (1 - rate), 0, 1))


def group_size(groups: Indices) -> float:
    """How many rows a row's group holds, on average over the rows."""
    sizes = np.bincount(groups)
    return float(sizes @ sizes) / len(groups)


def effective_share(events: Flags, groups: Indices, known: float = 0.0) -> float:
    """What one row is worth, against an independent one: the inverse of the design effect.

    `known` is the correlation measured on other rows. These rows can only raise it.
    """
    if not len(events):
        return 1.0
    rare = events if events.mean() <= 0.5 else ~events
    companions = group_size(groups) - 1
    here = correlation(rare, groups, prior=max(known, _USUAL_CORRELATION))
    return 1 / (1 + companions * max(here, known))
