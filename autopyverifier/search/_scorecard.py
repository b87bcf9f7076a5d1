"""Fit scorecards: logistic regression on a few ramps, chosen greedily."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, roundest, sigmoid
from autopyverifier.export import DecisionList, Scorecard, Step, Term
from autopyverifier.search._lists import pass_rate
from autopyverifier.search._pool import Column
from autopyverifier.search._price import Prices
from autopyverifier.search._scoring import Join, holds, known, plain_threshold

_RIDGE = 0.5
_QUANTILES = (0.02, 0.2, 0.4, 0.6, 0.8, 0.98)
_SHORTLIST = 6
_LEAST_GAIN = 2.0  # Nats. A check that adds less where it was fitted cannot pay its price.
_DOUBTED_ROWS = 5
_BANDS = (0.15, 0.5, 0.85)
"""The scores at which a rule over one check has its thresholds."""


class _Fit(NamedTuple):
    ramps: list[int]
    design: Floats
    """A row of ones, and then for each ramp its values and its "does not apply" flags."""
    points: Floats
    loss: float


class ScorecardFitter:
    """Each check enters as a ramp between two of its values, which can be a step or a slope."""

    def __init__(self, columns: Sequence[Column], labels: Floats) -> None:
        self._columns, self._labels, self._prices = columns, labels, Prices(columns)
        values = [column.honest for column in columns]
        ramps = [(index, *ramp) for index, own in enumerate(values) for ramp in _ramps(own).items()]
        owner, self._ends, self._luck = zip(*ramps, strict=True)
        self._owner = np.array(owner)
        self._nones = np.isnan(values)
        climbs = [_climb(values[index], ends) for index, ends, _ in ramps]
        # Single precision halves the time to screen them: every ramp, then every column's flags.
        self._features = np.array([*climbs, *self._nones], "f4")
        self._squares = self._features**2

    def grow(self, rows: Flags) -> Iterator[Join]:
        """The best rule found with one check, then two, and so on while a check helps."""
        fit = self._extend(self._fit([], rows, np.zeros(1)), rows)
        yield self._thresholds(fit, rows)
        while (longer := self._extend(fit, rows)).loss <= fit.loss - _LEAST_GAIN:
            # The oldest choice was made knowing least: make it again.
            oldest, *others = longer.ramps
            without = self._fit(others, rows, np.delete(longer.points, [1, 2]))
            fit = self._extend(without, rows, oldest)
            yield self._scorecard(fit, rows)

    def _extend(self, fit: _Fit, rows: Flags, *incumbents: int) -> _Fit:
        """The fit with the best further ramp, or as it is if no column is left."""
        chosen = self._owner[fit.ramps].tolist()
        prices = rows.sum() * self._prices.after(chosen)
        prices[chosen] = np.inf
        costs = prices[self._owner] + self._luck
        gains = self._screen(fit, rows) - costs
        ranked = np.argsort(-gains.round(3), kind="stable")[: np.isfinite(gains).sum()]
        best_of_each = np.sort(np.unique(self._owner[ranked], return_index=True)[1])
        shortlist = [*incumbents, *ranked[best_of_each[:_SHORTLIST]], *ranked[:_SHORTLIST]]
        start = np.append(fit.points, [0, 0])
        fits = [self._fit([*fit.ramps, ramp], rows, start) for ramp in dict.fromkeys(shortlist)]
        return min(fits, key=lambda f: round(f.loss + costs[f.ramps[-1]], 4), default=fit)

    def _screen(self, fit: _Fit, rows: Flags) -> Floats:
        """The score test: about how much log-likelihood each ramp would add."""
        residual, variance, hessian = _slopes(fit.design, fit.points, self._labels, rows)
        products = self._features @ np.vstack([residual, fit.design * variance], dtype="f4").T
        slope, overlap = products[:, 0], products[:, 1:]
        explained = (overlap @ np.linalg.inv(hessian) * overlap).sum(axis=1)
        curvature = np.maximum(self._squares @ variance.astype("f4") - explained, 0)
        of_ramps, of_nones = np.split(slope**2 / (2 * (curvature + _RIDGE)), [len(self._owner)])
        gains: Floats = of_ramps + of_nones[self._owner]
        return gains

    def _fit(self, ramps: list[int], rows: Flags, points: Floats) -> _Fit:
        """Ridge logistic regression, by Newton's method from these points.

        A search makes thousands of these fits. On 670 rows and 8 features, one takes 0.35 ms here
        and 3.7 ms with scikit-learn's `LogisticRegression`, which the rest of the package uses.
        """
        design = np.ones((len(points), len(rows)))
        design[1::2] = self._features[ramps]
        design[2::2] = self._nones[self._owner[ramps]]
        penalty = _penalty(points)
        for _ in range(25):
            residual, _, hessian = _slopes(design, points, self._labels, rows)
            step = np.linalg.solve(hessian, design @ residual - penalty * points)
            longest = abs(step).max()
            points = points + step / max(longest / 3, 1)  # From afar, a whole step can overshoot.
            if longest < 0.03:
                break
        log_odds = points @ design
        losses = np.logaddexp(0, log_odds) - self._labels * log_odds
        return _Fit(ramps, design, points, float(rows @ losses + penalty @ points**2 / 2))

    def _scorecard(self, fit: _Fit, rows: Flags) -> Scorecard:
        """Points are centred, so that a check's sign says which way it pushed."""
        base, terms = fit.points[0], []
        for ramp, at in zip(fit.ramps, count(1, 2)):
            slope, if_none = fit.points[at : at + 2]
            centre = slope * fit.design[at].mean()
            base += centre
            points = _tidy(-centre), _tidy(slope - centre)
            # "Does not apply" starts at the check's worst, and rises as rows show it to be better.
            shown = (rows @ fit.design[at + 1]) ** 2
            if_none -= max(if_none - min(points), 0) / (1 + shown / _DOUBTED_ROWS**2)
            check = self._columns[self._owner[ramp]].check
            terms.append(Term(check, self._ends[ramp], points, _tidy(if_none)))
        terms.sort(key=lambda term: -np.ptp(term.points))
        return Scorecard(tuple(terms), _tidy(base))

    def _thresholds(self, fit: _Fit, rows: Flags) -> DecisionList:
        """A fit of one check as plain steps, worst first.

        A slope is fitted to all the rows, so it places them better than a search for a split.
        """
        column = self._columns[self._owner[fit.ramps[0]]]
        values, rises = column.honest, bool(fit.points[1] > 0)
        applies = rows & ~np.isnan(values)
        seen, first = np.unique(values[applies], return_index=True)
        bands = np.digitize(sigmoid(fit.points @ fit.design)[applies][first], _BANDS)
        cuts = [roundest(*seen[at : at + 2].tolist()) for at in np.flatnonzero(np.diff(bands))]
        steps = []
        for cut in sorted(cuts, reverse=not rises):
            step = Step(column.check, rises, cut, True, 0)
            taken = rows & holds(step, values)
            steps.append(replace(step, score=pass_rate(self._labels[taken])))
            rows = rows & ~taken
        return DecisionList(tuple(steps), pass_rate(self._labels[rows]))


def _slopes(
    design: Floats, points: Floats, labels: Floats, rows: Flags
) -> tuple[Floats, Floats, Floats]:
    """Each row's residual and variance, and the Hessian of the loss."""
    probability = sigmoid(points @ design)
    variance = rows * probability * (1 - probability)
    hessian = design * variance @ design.T + np.diag(_penalty(points))
    return rows * (labels - probability), variance, hessian


def _penalty(points: Floats) -> Floats:
    return np.array([1e-3] + [_RIDGE] * (len(points) - 1))


def _ramps(values: Floats) -> dict[tuple[float, float], float]:
    """Each ramp's ends, and its luck: a narrow one is one of many, with more chances to fit."""
    knots = _knots(values)
    luck = {
        (low, high): np.log((len(knots) - 1) / (knots.index(high) - knots.index(low)))
        for low, high in combinations(knots, 2)
    }
    plain = plain_threshold(values)
    if plain and plain[0] == 0:
        luck[plain] = 0
    return luck


def _climb(values: Floats, ends: tuple[float, float]) -> Floats:
    """From 0 to 1, and the mean where the check does not apply."""
    heights = np.interp(values, ends, (0, 1))
    return np.where(np.isnan(heights), np.nanmean(heights), heights).astype("f4")


def _knots(values: Floats) -> list[float]:
    """A few round values spread over the column. Labels play no part."""
    distinct, counts = np.unique(known(values), return_counts=True)
    if len(distinct) < 2:  # Only whether it applies can matter.
        return [0.0, 1.0]
    if len(distinct) > len(_QUANTILES):
        # Ties are capped, or a mostly-zero column would have no knot among its other values.
        spread = np.repeat(distinct, np.minimum(counts, max(len(values) // 8, 1)))
        distinct = np.unique(np.quantile(spread, _QUANTILES, method="nearest"))
    for digits in range(2, 18):
        knots = sorted({float(f"{value:.{digits}g}") for value in distinct})
        if len(knots) > max(1, len(distinct) // 2):
            break
    return knots


def _tidy(points: float) -> float:
    return round(float(points), 2) + 0.0  # Never "-0.0".
