"""Set the two thresholds, on rows that no earlier step has seen."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from autopyverifier._arrays import Flags, Floats, Indices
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

    @property
    def wrong(self) -> Flags:
        return self.passed ^ self.good

    @property
    def doubts(self) -> Floats:
        """The chance that each verdict is wrong, if the scores are believed."""
        return abs(self.passed - self.scores)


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


class Certificate(NamedTuple):
    thresholds: Thresholds
    growth: float | None
    """If nothing is covered: about how many times more labels would cover something, or `None`
    where the verifier errs too often for labels to help."""


def certify(held_out: Scored, limits: Limits, fitting: Scored | None = None) -> Certificate:
    """With 90% confidence for each side, its covered verdicts are wrong within its limit.

    The held-out rows alone carry the guarantee. The out-of-fold scores of the `fitting` rows only
    choose where to start, and say how alike the rows of a group are.
    """
    sure_fail, fail_growth = _one_side(held_out, fitting, False, limits.fails)
    sure_pass, pass_growth = _one_side(held_out, fitting, True, limits.passes)
    growth = min(fail_growth, pass_growth)
    is_wanted = sure_fail is None and sure_pass is None and growth < math.inf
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


def _one_side(
    held_out: Scored, fitting: Scored | None, passed: bool, limit: float
) -> tuple[float | None, float]:
    """Try thresholds from strict to loose and stop at the first that fails.

    The order is fixed before any held-out label is read, so the tests need no correction. With the
    threshold comes the factor by which more labels would pass the first test.
    """
    side = held_out.only(held_out.passed == passed)
    earlier = fitting and fitting.only(fitting.passed == passed)
    known = earlier or side
    if not (len(side.scores) and len(known.scores)):
        return None, math.inf
    alike = correlation(known.wrong, known.groups)
    chances = _chances_of_error(side, earlier) if earlier else side.doubts
    doubts = np.unique(side.doubts)
    ranges = [side.doubts <= most for most in doubts[:: -1 - len(doubts) // _MOST_THRESHOLDS]][::-1]

    def size_of(inside: Flags) -> float:
        """The effective number of rows. Without fitting rows, a group counts as one."""
        companions = group_size(side.groups[inside]) - 1
        return float(inside.sum() / (1 + companions * (alike if earlier else 1)))

    # Start where the test is likeliest to pass: enough rows, and few errors expected among them.
    promise = [(limit - chances[inside].mean()) * math.sqrt(size_of(inside)) for inside in ranges]
    start = np.argmax(promise)
    accepted = None
    for rows in map(side.only, ranges[start:]):
        size = len(rows.scores) * effective_share(rows.wrong, rows.groups, alike)
        if error_bound(rows.wrong.mean(), size, CONFIDENCE) > limit:
            break
        accepted = float(rows.scores[rows.doubts.argmax()])
    first = ranges[start]
    rate, size = max(chances[first].mean(), side.wrong[first].mean()), size_of(first)
    enough = [n for n in _GROWTH_FACTORS if error_bound(rate, n * size, CONFIDENCE) <= limit]
    return accepted, min(enough, default=math.inf)


def _chances_of_error(side: Scored, earlier: Scored) -> Floats:
    """A smooth curve of error against score, through the fitting rows.

    Counting their errors instead would start the tests at the end of a lucky run of right ones.
    """
    from sklearn.linear_model import LogisticRegression

    fitted, asked = (logit(rows.doubts.clip(0.001, 0.999)) for rows in (earlier, side))
    # Half an imagined row of each kind, so that a side without errors still has a curve.
    inputs = np.append(fitted, [fitted.mean()] * 2)[:, None]
    wrong = np.append(earlier.wrong, [True, False])
    weights = [100] * len(fitted) + [50, 50]  # Heavy rows make the default penalty slight.
    curve = LogisticRegression(solver="newton-cholesky").fit(inputs, wrong, weights)
    chances: Floats = curve.predict_proba(asked[:, None])[:, 1]
    return chances
