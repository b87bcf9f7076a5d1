"""Set the two thresholds, on rows that no earlier step has seen."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from autopyverifier._arrays import Flags, Floats, Indices, sigmoid
from autopyverifier.errors import InputError
from autopyverifier.export import Thresholds
from autopyverifier.trust._bounds import correlation, effective_share, error_bound, group_size

CONFIDENCE = 0.9

_MOST_THRESHOLDS = 200
_GROWTH_FACTORS = (1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_FOLDS = 10


class Scored(NamedTuple):
    """Labelled rows with a verifier's scores."""

    scores: Floats
    passed: Flags
    good: Flags
    groups: Indices

    def only(self, rows: Flags) -> "Scored":
        return Scored(self.scores[rows], self.passed[rows], self.good[rows], self.groups[rows])


@dataclass(frozen=True)
class Limits:
    """The share of covered passes, and of covered fails, that may be wrong."""

    passes: float
    fails: float

    @classmethod
    def of(cls, both: float, passes: float | None = None, fails: float | None = None) -> "Limits":
        """The limits that a user gave. `both` stands for any that is `None`."""
        given = {"max_error": both, "max_pass_error": passes, "max_fail_error": fails}
        for name, limit in given.items():
            if limit is not None and not 0 < limit < 0.5:
                raise InputError(
                    f"{name} is {limit!r}: give a share above 0 and below 0.5, such as 0.1."
                )
        return cls(passes or both, fails or both)


USUAL_LIMITS = Limits(passes=0.1, fails=0.1)


@dataclass(frozen=True)
class Certificate:
    thresholds: Thresholds
    growth: float | None
    """If nothing is covered: about how many times more labels would cover something, or `None`
    where the verifier errs too often for labels to help."""


class _Side(NamedTuple):
    """The rows with one verdict."""

    sureness: Floats
    wrong: Flags
    groups: Indices


def certify(held_out: Scored, limits: Limits, fitting: Scored | None = None) -> Certificate:
    """With 90% confidence for each side, its covered verdicts are wrong within its limit.

    The held-out rows alone carry the guarantee. The out-of-fold scores of the `fitting` rows only
    choose where to start, and say how alike the rows of a group are.
    """
    sure_fail, fail_growth = _one_side(held_out, fitting, -1, limits.fails)
    sure_pass, pass_growth = _one_side(held_out, fitting, 1, limits.passes)
    growth = min(fail_growth, pass_growth)
    covers_nothing = sure_fail is None and sure_pass is None
    is_wanted = covers_nothing and math.isfinite(growth)
    return Certificate(Thresholds(sure_fail, sure_pass), growth if is_wanted else None)


def cross_cover(held_out: Scored, limits: Limits, fitting: Scored | None = None) -> Flags:
    """Which rows are covered by thresholds that were set without their own labels.

    Thresholds stop just short of a cluster of errors, so they flatter the rows that set them.
    """
    covered = np.zeros(len(held_out.scores), dtype=bool)
    folds = held_out.groups % _FOLDS
    for fold in np.unique(folds):
        inside = folds == fold
        thresholds = certify(held_out.only(~inside), limits, fitting).thresholds
        if thresholds.sure_pass is not None:
            covered |= inside & (held_out.scores >= thresholds.sure_pass)
        if thresholds.sure_fail is not None:
            covered |= inside & (held_out.scores <= thresholds.sure_fail)
    return covered


def _side(rows: Scored, sign: int) -> _Side:
    """The passes for a `sign` of 1, and the fails for -1."""
    is_pass = sign > 0
    mine = rows.only(rows.passed == is_pass)
    return _Side(sign * mine.scores, mine.good != is_pass, mine.groups)


def _one_side(
    held_out: Scored, fitting: Scored | None, sign: int, limit: float
) -> tuple[float | None, float]:
    """Try thresholds from strict to loose and stop at the first that fails.

    The order is fixed before any held-out label is read, so the tests need no correction.
    """
    side = _side(held_out, sign)
    earlier = None if fitting is None else _side(fitting, sign)
    thresholds = _thresholds(side)
    if not thresholds or (earlier is not None and not len(earlier.wrong)):
        return None, math.inf
    alike = 1.0 if earlier is None else correlation(earlier.wrong, earlier.groups)
    chances = _chances_of_error(side, earlier)
    forecasts = [_forecast(side, chances, threshold, alike) for threshold in thresholds]
    # Start where the test is likeliest to pass: enough rows, and few errors expected among them.
    promise = [(limit - rate) * math.sqrt(size) for rate, size in forecasts]
    start = int(np.argmax(promise))
    if earlier is None:
        alike = correlation(side.wrong, side.groups)
    accepted = None
    for threshold in thresholds[start:]:
        inside = side.sureness >= threshold
        wrong, groups = side.wrong[inside], side.groups[inside]
        size = len(wrong) * effective_share(wrong, groups, alike)
        if error_bound(float(wrong.mean()), size, CONFIDENCE) > limit:
            break
        accepted = abs(threshold)
    expected, size = forecasts[start]
    seen = float(side.wrong[side.sureness >= thresholds[start]].mean())
    return accepted, _growth(max(expected, seen), size, limit)


def _thresholds(side: _Side) -> list[float]:
    """From strict to loose."""
    distinct = np.unique(side.sureness)[::-1]
    if len(distinct) > _MOST_THRESHOLDS:
        places = np.linspace(0, len(distinct) - 1, _MOST_THRESHOLDS)
        distinct = distinct[places.astype(int)]
    return [float(threshold) for threshold in distinct]


def _forecast(side: _Side, chances: Floats, threshold: float, alike: float) -> tuple[float, float]:
    """The error expected at a threshold, and the effective number of held-out rows there."""
    inside = side.sureness >= threshold
    size = inside.sum() / (1 + (group_size(side.groups[inside]) - 1) * alike)
    return float(chances[inside].mean()), float(size)


def _chances_of_error(side: _Side, earlier: _Side | None) -> Floats:
    """A smooth curve of error against score, through the fitting rows if there are any.

    Counting their errors instead would start the tests at the end of a lucky run of right ones.
    """
    from sklearn.linear_model import LogisticRegression

    if earlier is None:
        return sigmoid(_log_doubts(side))
    doubts = _log_doubts(earlier)
    # Half an imagined row of each kind, so that a side without errors still has a curve.
    inputs = np.append(doubts, [doubts.mean()] * 2)[:, None]
    wrong = np.append(earlier.wrong, [True, False])
    weights = np.append(np.ones(len(doubts)), [0.5, 0.5])
    curve = LogisticRegression(C=100, solver="newton-cholesky").fit(inputs, wrong, weights)
    chances: Floats = curve.predict_proba(_log_doubts(side)[:, None])[:, 1]
    return chances


def _log_doubts(side: _Side) -> Floats:
    """The log-odds that each verdict is wrong, by its score. A fail's sureness is minus that."""
    doubts = np.where(side.sureness > 0, 1 - side.sureness, -side.sureness)
    log_odds: Floats = logit(doubts.clip(0.001, 0.999))
    return log_odds


def _growth(rate: float, size: float, limit: float) -> float:
    for factor in _GROWTH_FACTORS:
        if error_bound(rate, size * factor, CONFIDENCE) <= limit:
            return factor
    return math.inf
