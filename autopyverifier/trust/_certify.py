"""Set the two thresholds, on rows that no earlier step has seen."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.export import Thresholds
from autopyverifier.trust._bounds import correlation, effective_share, error_bound

CONFIDENCE = 0.9


class Scored(NamedTuple):
    """Labelled rows with a verifier's scores."""

    scores: Floats
    good: Flags
    groups: Indices


@dataclass(frozen=True)
class Calibration:
    thresholds: Thresholds
    growth: float | None
    """If nothing is covered: about how many times more labels would cover something, or `None`
    where the verifier errs too often for labels to help."""


class _Side(NamedTuple):
    """The rows with one verdict."""

    sureness: Floats
    wrong: Flags
    groups: Indices


def calibrate(fresh: Scored, fitting: Scored, pass_at: float, max_error: float) -> Calibration:
    """With 90% confidence for each side, at most `max_error` of its covered verdicts are wrong.

    `fresh` rows alone carry the guarantee. The out-of-fold scores of the `fitting` rows only
    choose where to start, and say how alike the rows of a group are.
    """
    fails, fail_growth = _one_side(
        _side(fresh, pass_at, -1), _side(fitting, pass_at, -1), max_error
    )
    passes, pass_growth = _one_side(_side(fresh, pass_at, 1), _side(fitting, pass_at, 1), max_error)
    thresholds = Thresholds(None if fails is None else -fails + 0.0, passes)
    growth = min(fail_growth, pass_growth)
    is_wanted = fails is None and passes is None and math.isfinite(growth)
    return Calibration(thresholds, growth if is_wanted else None)


def _side(rows: Scored, pass_at: float, sign: int) -> _Side:
    mine = (rows.scores >= pass_at) == (sign > 0)
    return _Side(sign * rows.scores[mine], rows.good[mine] != (sign > 0), rows.groups[mine])


def _one_side(fresh: _Side, fitting: _Side, max_error: float) -> tuple[float | None, float]:
    """Try thresholds from strict to loose and stop at the first that fails.

    The order is fixed before any fresh label is read, so the tests need no correction.
    """
    thresholds = np.unique(fresh.sureness)[::-1]
    if not len(thresholds) or not len(fitting.wrong):
        return None, math.inf
    if len(thresholds) > 200:
        thresholds = thresholds[np.linspace(0, len(thresholds) - 1, 200).astype(int)]
    alike = correlation(fitting.wrong, fitting.groups)
    forecasts = [_forecast(fresh, fitting, threshold, alike) for threshold in thresholds]
    # Start where the test is likeliest to pass: enough rows, and few errors expected among them.
    start = int(np.argmax([(max_error - rate) * math.sqrt(size) for rate, size in forecasts]))
    accepted = None
    for threshold in thresholds[start:]:
        inside = fresh.sureness >= threshold
        wrong, groups = fresh.wrong[inside], fresh.groups[inside]
        size = len(wrong) * effective_share(wrong, groups, alike)
        if error_bound(float(wrong.mean()), size, CONFIDENCE) > max_error:
            break
        accepted = float(threshold)
    return accepted, _growth(*forecasts[start], max_error)


def _forecast(fresh: _Side, fitting: _Side, threshold: float, alike: float) -> tuple[float, float]:
    """The error expected at a threshold, and the effective number of fresh rows there."""
    inside = fresh.sureness >= threshold
    count = max(1, round(float(inside.mean()) * len(fitting.wrong)))
    as_sure = fitting.sureness >= np.sort(fitting.sureness)[-count]
    rate = (fitting.wrong[as_sure].sum() + 0.5) / (as_sure.sum() + 1)
    sizes = np.bincount(fresh.groups[inside])
    companions = (sizes**2).sum() / sizes.sum() - 1
    return float(rate), float(sizes.sum() / (1 + companions * alike))


def _growth(rate: float, size: float, max_error: float) -> float:
    factors = (1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100)
    enough = (f for f in factors if error_bound(rate, size * f, CONFIDENCE) <= max_error)
    return next(enough, math.inf)
