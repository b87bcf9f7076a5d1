"""Fit scorecards: logistic regression on a few ramps, chosen greedily."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats, sigmoid
from autopyverifier.export import Scorecard, Term
from autopyverifier.search._pool import Column
from autopyverifier.search._price import Prices
from autopyverifier.search._scoring import plain_threshold

_RIDGE = 0.5
_QUANTILES = (0.02, 0.2, 0.4, 0.6, 0.8, 0.98)
_SHORTLIST = 6
_NARROW_PRICE = 1.0
_LEAST_GAIN = 2.0  # Nats. A check that adds less where it was fitted cannot pay its price.
_DOUBTED_ROWS = 5


class _Ramp(NamedTuple):
    column: int
    low: float
    high: float
    luck: float
    """A narrow ramp is one of many, so it has more chances to look good."""


class _Fit(NamedTuple):
    ramps: tuple[int, ...]
    design: Floats
    """A row of ones, and then for each ramp its values and its "does not apply" flags."""
    points: Floats
    loss: float


class ScorecardFitter:
    """Each check enters as a ramp between two of its values, which can be a step or a slope."""

    def __init__(self, columns: Sequence[Column], labels: Floats, prices: Prices) -> None:
        self._columns, self._labels, self._prices = columns, labels, prices
        values = [column.honest for column in columns]
        self._ramps = [ramp for index, own in enumerate(values) for ramp in _ramps(index, own)]
        self._luck = np.array([ramp.luck for ramp in self._ramps])
        self._owner = np.array([ramp.column for ramp in self._ramps])
        self._nones = np.isnan(values)
        # Single precision halves the time to screen them: every ramp, then every column's flags.
        count = len(self._ramps) + len(self._nones)
        self._features = np.empty((count, len(labels)), "f4")
        for index, ramp in enumerate(self._ramps):
            self._features[index] = _climb(ramp, values[ramp.column])
        self._features[len(self._ramps) :] = self._nones
        self._squares = self._features**2

    def grow(self, weights: Floats, max_checks: int) -> Iterator[Scorecard]:
        """The best scorecard found with one check, then two, and so on while a check helps."""
        fit = self._fit((), weights, np.zeros(1))
        for _ in range(max_checks):
            longer = self._extend(fit, weights)
            if fit.ramps and longer.loss > fit.loss - _LEAST_GAIN:
                return
            fit = longer
            if len(fit.ramps) > 1:  # The oldest choice was made knowing least: make it again.
                without = self._fit(fit.ramps[1:], weights, np.delete(fit.points, [1, 2]))
                fit = self._extend(without, weights, fit.ramps[0])
            yield self._scorecard(fit, weights)

    def _extend(self, fit: _Fit, weights: Floats, incumbent: int | None = None) -> _Fit:
        """The fit with the best further ramp, or as it is if no column is left."""
        chosen = self._owner[list(fit.ramps)]
        prices = weights.sum() * self._prices.after(chosen)
        prices[chosen] = np.inf
        costs = prices[self._owner] + self._luck
        gains = self._screen(fit, weights) - costs
        ranked = np.argsort(-gains.round(3), kind="stable")
        ranked = ranked[np.isfinite(gains[ranked])]
        best_of_each = np.sort(np.unique(self._owner[ranked], return_index=True)[1])
        shortlist = [*ranked[best_of_each[:_SHORTLIST]], *ranked[:_SHORTLIST]]
        if incumbent is not None:
            shortlist.insert(0, incumbent)
        start = np.append(fit.points, [0, 0])
        trials = [(*fit.ramps, int(ramp)) for ramp in dict.fromkeys(shortlist)]
        fits = [self._fit(ramps, weights, start) for ramps in trials]
        return min(fits, key=lambda f: round(f.loss + costs[f.ramps[-1]], 4), default=fit)

    def _screen(self, fit: _Fit, weights: Floats) -> Floats:
        """The score test: about how much log-likelihood each ramp would add."""
        probability = sigmoid(fit.points @ fit.design)
        variance = weights * probability * (1 - probability)
        weighted = fit.design * variance
        residual = weights * (self._labels - probability)
        products = self._features @ np.vstack([residual, weighted], dtype="f4").T
        slope, overlap = products[:, 0], products[:, 1:]
        hessian = weighted @ fit.design.T + np.diag(_penalty(len(fit.points)))
        explained = ((overlap @ np.linalg.inv(hessian)) * overlap).sum(axis=1)
        curvature = np.maximum(self._squares @ variance.astype("f4") - explained, 0)
        of_features = slope**2 / (2 * (curvature + _RIDGE))
        of_ramps, of_nones = np.split(of_features, [len(self._ramps)])
        gains: Floats = of_ramps + of_nones[self._owner]
        return gains

    def _fit(self, ramps: tuple[int, ...], weights: Floats, start: Floats) -> _Fit:
        design = np.ones((1 + 2 * len(ramps), len(weights)))
        design[1::2] = self._features[list(ramps)]
        design[2::2] = self._nones[self._owner[list(ramps)]]
        return _Fit(ramps, design, *_newton(design, self._labels, weights, start))

    def _scorecard(self, fit: _Fit, weights: Floats) -> Scorecard:
        """Points are centred, so that a check's sign says which way it pushed."""
        base = float(fit.points[0])
        terms = []
        for position, index in enumerate(fit.ramps):
            ramp, at = self._ramps[index], 1 + 2 * position
            slope, if_none = fit.points[at : at + 2]
            mean = fit.design[at].mean()
            base += slope * mean
            points = _tidy(-slope * mean), _tidy(slope * (1 - mean))
            if_none = _supported(if_none, min(points), weights @ self._nones[ramp.column])
            check = self._columns[ramp.column].check
            terms.append(Term(check, (ramp.low, ramp.high), points, _tidy(if_none)))
        terms.sort(key=lambda term: -abs(term.points[1] - term.points[0]))
        return Scorecard(tuple(terms), _tidy(base))


def _supported(if_none: float, worst: float, rows: float) -> float:
    """The points for "does not apply" start at the check's worst, and rise as rows show it."""
    belief = rows**2 / (rows**2 + _DOUBTED_ROWS**2)
    return min(if_none, worst + belief * (if_none - worst))


def _newton(design: Floats, labels: Floats, weights: Floats, start: Floats) -> tuple[Floats, float]:
    """Ridge logistic regression, and its loss.

    A search makes thousands of these fits. On 670 rows and 8 features, one takes 0.35 ms here and
    3.7 ms with scikit-learn's `LogisticRegression`, which is what the rest of the package uses.
    """
    penalty = _penalty(len(start))
    points = start.copy()
    for _ in range(25):
        probability = sigmoid(points @ design)
        variance = weights * probability * (1 - probability)
        hessian = (design * variance) @ design.T + np.diag(penalty)
        gradient = design @ (weights * (labels - probability)) - penalty * points
        step = np.linalg.solve(hessian, gradient)
        longest = np.abs(step).max()
        points += step / max(longest / 3, 1)  # From a far start, a whole step can overshoot.
        if longest < 0.03:
            break
    log_odds = points @ design
    losses = np.logaddexp(0, log_odds) - labels * log_odds
    return points, float(weights @ losses + penalty @ points**2 / 2)


def _penalty(size: int) -> Floats:
    return np.array([1e-3] + [_RIDGE] * (size - 1))


def _ramps(column: int, values: Floats) -> list[_Ramp]:
    knots = _knots(values)
    luck = {
        (low, high): _NARROW_PRICE * np.log((len(knots) - 1) / (last - first))
        for (first, low), (last, high) in itertools.combinations(enumerate(knots), 2)
    }
    plain = plain_threshold(values)
    if plain and plain[0] == 0:
        luck[plain] = 0.0
    return [_Ramp(column, low, high, price) for (low, high), price in luck.items()]


def _climb(ramp: _Ramp, values: Floats) -> Floats:
    """From 0 to 1, and the mean where the check does not apply."""
    heights: Floats = np.interp(values, (ramp.low, ramp.high), (0, 1))
    missing = np.isnan(heights)
    if missing.any():
        heights[missing] = heights[~missing].mean()
    return heights


def _knots(values: Floats) -> list[float]:
    """A few round values spread over the column. Labels play no part."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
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
