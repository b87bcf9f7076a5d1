"""Fit decision lists, of which all-of is the kind whose every step fails the output."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from autopyverifier._arrays import Floats, Indices, roundest
from autopyverifier.export import DecisionList, Step
from autopyverifier.search._pool import Column
from autopyverifier.search._price import Prices
from autopyverifier.search._scoring import holds, plain_threshold

_BINS = 256
_SMALLEST_LEAF = 3
_CHOICE_PRICE = 0.5
_LEAST_SCORE = 0.001


class _Split(NamedTuple):
    column: int
    threshold: float
    none_is_below: bool


class ListFitter:
    """Each step splits off the rows that one threshold on one check explains best.

    All the columns' bins lie end to end. A column has one bin below each of its thresholds, of
    which the last is infinite, and then one for "does not apply".
    """

    def __init__(self, columns: Sequence[Column], labels: Floats, prices: Prices) -> None:
        self._columns, self._labels, self._prices = columns, labels, prices
        values = [column.honest for column in columns]
        self._by_label = np.column_stack([labels, 1 - labels])
        thresholds = list(map(_thresholds, values))
        widths = np.array([len(each) + 1 for each in thresholds])
        self._none_bins = widths.cumsum() - 1
        starts = widths.cumsum() - widths
        bins = np.array(list(map(_bins, values, thresholds)))
        bins += starts[:, None]
        rows = np.indices(bins.shape)[1]
        self._members = csr_array(
            (np.ones(bins.size), (bins.ravel(), rows.ravel())), shape=(widths.sum(), bins.shape[1])
        )
        self._thresholds = np.concatenate(thresholds)
        self._owner = np.repeat(np.arange(len(widths)), widths - 1)
        self._bin = np.delete(np.arange(widths.sum()), self._none_bins)
        self._luck = np.concatenate(list(map(_luck, values, thresholds)))

    def grow(self, weights: Floats, max_checks: int, *, all_of: bool) -> Iterator[DecisionList]:
        """The best list found with one step, then two, and so on."""
        remaining = weights
        steps: list[Step] = []
        chosen: list[int] = []
        for _ in range(max_checks):
            split = self._best_split(remaining, weights.sum() * self._prices.after(chosen))
            if split is None:
                return
            worse, better = self._sides(split, remaining)
            # Either side can be the last step. Naming the worse one reads as a requirement.
            yield DecisionList((*steps, worse), better.score)
            is_purer = abs(better.score - 0.5) > abs(worse.score - 0.5)
            step = better if is_purer and not all_of else worse
            steps.append(step)
            chosen.append(split.column)
            remaining = np.where(holds(step, self._columns[split.column].honest), 0, remaining)

    def _sides(self, split: _Split, weights: Floats) -> tuple[Step, Step]:
        """The worse side of a split and the better one, each as a step."""
        column = self._columns[split.column]
        check, values = column.check, column.honest
        lower = Step(check, True, split.threshold, split.none_is_below, 0)
        upper = Step(check, False, split.threshold, not split.none_is_below, 0)
        sides = [
            replace(side, score=self._score(weights * holds(side, values)))
            for side in (lower, upper)
        ]
        worse, better = sorted(sides, key=lambda side: side.score)
        if weights[np.isnan(values)].sum() < _SMALLEST_LEAF:  # Too few to earn the better score.
            return replace(worse, if_none=True), replace(better, if_none=False)
        return worse, better

    def _best_split(self, weights: Floats, prices: Floats) -> _Split | None:
        weighted = self._by_label * weights[:, None]
        total = weighted.sum(axis=0)
        counts = self._members @ weighted
        # Each earlier column has added every row to the running sum once.
        below = counts.cumsum(axis=0)[self._bin] - np.outer(self._owner, total)
        nones = counts[self._none_bins][self._owner]
        has_none = nones.any(axis=1)
        losses = np.full((2, len(below)), np.inf)
        losses[0] = _split_loss(below, total)
        losses[1, has_none] = _split_loss((below + nones)[has_none], total)
        losses += prices[self._owner] + self._luck
        if losses.min() >= _loss(total):
            return None
        best, none_is_below = divmod(int(losses.T.round(6).argmin()), 2)
        # Where no row tells neighbouring thresholds apart, the middle one is the safest.
        is_alike = (self._owner == self._owner[best]) & (below == below[best]).all(axis=1)
        ties = self._thresholds[is_alike]
        threshold = float(ties[(len(ties) - 1) // 2])
        return _Split(int(self._owner[best]), threshold, bool(none_is_below))

    def _score(self, weights: Floats) -> float:
        rate = (weights @ self._labels + 0.5) / (weights.sum() + 1)
        return float(np.clip(round(rate, 3), _LEAST_SCORE, 1 - _LEAST_SCORE))


def _split_loss(below: Floats, total: Floats) -> Floats:
    above = total - below
    smaller = np.minimum(np.add(*below.T), np.add(*above.T))
    return np.where(smaller.round(6) < _SMALLEST_LEAF, np.inf, _loss(below) + _loss(above))


def _loss(counts: Floats) -> Floats:
    """The log-loss of a leaf that predicts its own smoothed pass rate."""
    good, bad = counts.T
    rate = (good + 0.5) / (good + bad + 1)
    loss: Floats = -good * np.log(rate) - bad * np.log(1 - rate)
    return loss


def _thresholds(values: Floats) -> Floats:
    """Round numbers between the values, and then infinity, which only "does not apply" is past."""
    known = np.sort(values[~np.isnan(values)])
    distinct = np.unique(known)
    uppers = np.arange(1, len(distinct))
    if len(distinct) > _BINS:
        picks = known[np.linspace(0, len(known) - 1, _BINS - 1).astype(int)]
        uppers = np.unique(np.maximum(np.searchsorted(distinct, picks), 1))
    pairs = zip(distinct[uppers - 1].tolist(), distinct[uppers].tolist(), strict=True)
    return np.array([*(roundest(low, high) for low, high in pairs), np.inf])


def _bins(values: Floats, thresholds: Floats) -> Indices:
    """NaN sorts after infinity, so it gets the last bin."""
    return np.searchsorted(thresholds, values, side="right")


def _luck(values: Floats, thresholds: Floats) -> Floats:
    """Of many thresholds, one may look good by luck. The plain one was not picked from many."""
    choices = max(len(thresholds) - 1, 1)
    luck = np.full(len(thresholds), _CHOICE_PRICE * np.log(choices))
    if plain := plain_threshold(values):
        low, high = plain
        luck[(low < thresholds) & (thresholds <= high)] = 0
    return luck
