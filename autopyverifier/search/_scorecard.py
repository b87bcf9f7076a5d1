"""Fit scorecards: logistic regression on a few ramps, chosen greedily."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, sigmoid
from autopyverifier.export import Scorecard, Term
from autopyverifier.search._pool import Column
from autopyverifier.search._price import Prices

_RIDGE = 0.5
_QUANTILES = (0.02, 0.2, 0.4, 0.6, 0.8, 0.98)
_SHORTLIST = 6
_NARROW_PRICE = 1.0


class _Ramp(NamedTuple):
    column: int
    low: float
    high: float


class _Fit(NamedTuple):
    ramps: tuple[int, ...]
    design: Floats
    weights: Floats
    loss: float


class ScorecardFitter:
    """Each check enters as a ramp between two of its values, which can be a step or a slope."""

    def __init__(self, columns: Sequence[Column], labels: Floats, prices: Prices) -> None:
        self._columns, self._labels, self._prices = columns, labels, prices
        self._ramps: list[_Ramp] = []
        narrowness = []
        for index, column in enumerate(columns):
            knots = _knots(column.honest)
            for (i, low), (j, high) in itertools.combinations(enumerate(knots), 2):
                self._ramps.append(_Ramp(index, low, high))
                narrowness.append(_NARROW_PRICE * np.log((len(knots) - 1) / (j - i)))
        self._narrowness = np.array(narrowness)
        self._owner = np.array([ramp.column for ramp in self._ramps])
        # For screening only, in single precision: every ramp, then every "does not apply" flag.
        self._features = np.empty((len(self._ramps) + len(columns), len(labels)), dtype=np.float32)
        for index in range(len(self._ramps)):
            self._features[index] = self._ramp_values(index)
        self._features[len(self._ramps) :] = [np.isnan(column.honest) for column in columns]
        self._squares = self._features**2

    def grow(self, train: Flags, max_checks: int) -> Iterator[Scorecard]:
        """The best scorecard found with one check, then two, and so on."""
        fit = self._fit((), train)
        for _ in range(min(max_checks, len(self._columns))):
            fit = self._extend(fit, train)
            if len(fit.ramps) > 1:  # The oldest choice was made knowing least: make it again.
                fit = self._extend(self._fit(fit.ramps[1:], train), train, fit.ramps[0])
            yield self._scorecard(fit)

    def _extend(self, fit: _Fit, train: Flags, incumbent: int | None = None) -> _Fit:
        chosen = self._owner[list(fit.ramps)]
        costs = train.sum() * self._prices.after(chosen)[self._owner] + self._narrowness
        gains = np.where(np.isin(self._owner, chosen), -np.inf, self._screen(fit, train) - costs)
        ranked = np.argsort(-gains.round(3), kind="stable")
        ranked = ranked[np.isfinite(gains[ranked])]
        best_of_each = np.sort(np.unique(self._owner[ranked], return_index=True)[1])
        shortlist = [*ranked[best_of_each[:_SHORTLIST]], *ranked[:_SHORTLIST]]
        if incumbent is not None:
            shortlist.insert(0, incumbent)
        fits = [self._fit((*fit.ramps, int(r)), train) for r in dict.fromkeys(shortlist)]
        return min(fits, key=lambda f: round(f.loss + float(costs[f.ramps[-1]]), 6))

    def _screen(self, fit: _Fit, train: Flags) -> Floats:
        """The score test: about how much log-likelihood each ramp would add."""
        probability = sigmoid(fit.design @ fit.weights)
        variance = train * probability * (1 - probability)
        weighted = fit.design * variance[:, None]
        residual = train * (self._labels - probability)
        products = self._features @ np.column_stack([residual, weighted]).astype(np.float32)
        slope, overlap = products[:, 0], products[:, 1:]
        penalty = _penalty(len(fit.weights))
        inverse = np.linalg.inv(fit.design.T @ weighted + np.diag(penalty))
        explained = ((overlap @ inverse) * overlap).sum(axis=1)
        curvature = np.maximum(self._squares @ variance.astype(np.float32) - explained, 0)
        gains: Floats = slope**2 / (2 * (curvature + _RIDGE))
        total: Floats = gains[: len(self._ramps)] + gains[len(self._ramps) :][self._owner]
        return total

    def _fit(self, ramps: tuple[int, ...], train: Flags) -> _Fit:
        features = [np.ones(len(train))]
        for ramp in ramps:
            features += [
                self._ramp_values(ramp),
                self._features[len(self._ramps) + self._owner[ramp]],
            ]
        design = np.column_stack(features)
        return _Fit(ramps, design, *fit_logistic(design[train], self._labels[train]))

    def _ramp_values(self, index: int) -> Floats:
        """From 0 to 1, and the mean where the check does not apply."""
        column, low, high = self._ramps[index]
        values: Floats = np.clip((self._columns[column].honest - low) / (high - low), 0, 1)
        missing = np.isnan(values)
        if missing.any():
            values[missing] = values[~missing].mean()
        return values

    def _scorecard(self, fit: _Fit) -> Scorecard:
        """Points are centred, so that a check's sign says which way it pushed."""
        terms, base = [], float(fit.weights[0])
        for position, index in enumerate(fit.ramps):
            column, low, high = self._ramps[index]
            slope, if_none = map(float, fit.weights[1 + 2 * position : 3 + 2 * position])
            mean = float(fit.design[:, 1 + 2 * position].mean())
            base += slope * mean
            points = _tidy(-slope * mean), _tidy(slope * (1 - mean))
            terms.append(Term(self._columns[column].check, (low, high), points, _tidy(if_none)))
        terms.sort(key=lambda term: -abs(term.points[1] - term.points[0]))
        return Scorecard(tuple(terms), _tidy(base))


def fit_logistic(design: Floats, labels: Floats) -> tuple[Floats, float]:
    """Ridge logistic regression by Newton's method; the first column is the intercept.

    A search makes thousands of these tiny fits, in which a library's set-up would dominate.
    """
    penalty = _penalty(design.shape[1])
    weights = np.zeros(design.shape[1])
    for _ in range(25):
        probability = sigmoid(design @ weights)
        hessian = (design.T * (probability * (1 - probability))) @ design + np.diag(penalty)
        step = np.linalg.solve(hessian, design.T @ (labels - probability) - penalty * weights)
        weights += step
        if np.abs(step).max() < 1e-2:
            break
    log_odds = design @ weights
    loss = np.logaddexp(0, log_odds).sum() - labels @ log_odds + penalty @ weights**2 / 2
    return weights, float(loss)


def _penalty(size: int) -> Floats:
    return np.array([1e-3] + [_RIDGE] * (size - 1))


def _knots(values: Floats) -> list[float]:
    """A few round values spread over the column. Labels play no part."""
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 2:  # Only whether it applies can matter.
        return [0.0, 1.0]
    if len(distinct) > len(_QUANTILES):
        # Ties are capped, or a mostly-zero column would have no knot among its other values.
        counts = np.minimum(
            np.unique(values[~np.isnan(values)], return_counts=True)[1], len(values) // 8
        )
        spread = np.repeat(distinct, np.maximum(counts, 1))
        distinct = np.unique(np.quantile(spread, _QUANTILES, method="nearest"))
    for digits in range(2, 18):
        knots = sorted({float(f"{value:.{digits}g}") for value in distinct})
        if len(knots) > max(1, len(distinct) // 2):
            break
    return knots


def _tidy(points: float) -> float:
    return round(points, 2) + 0.0  # Never "-0.0".
