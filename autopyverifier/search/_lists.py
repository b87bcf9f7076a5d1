"""Fit decision lists, of which all-of is the kind whose every step fails the output."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, starmap
from statistics import median_low

import numpy as np
from scipy.sparse import csr_array

from autopyverifier._arrays import Flags, Floats, roundest
from autopyverifier.export import DecisionList, Step
from autopyverifier.search._pool import Column
from autopyverifier.search._price import Prices
from autopyverifier.search._scoring import holds, known, plain_threshold

_BINS = 256
_SMALLEST_LEAF = 3
_CHOICE_PRICE = 0.5


class ListFitter:
    """Each step splits off the rows that one threshold on one check explains best.

    All the columns' bins lie end to end. A column has one bin below each of its thresholds, of
    which the last is infinite, and then one for "does not apply", which sorts after infinity.
    """

    def __init__(self, columns: Sequence[Column], labels: Floats) -> None:
        self._columns, self._labels, self._prices = columns, labels, Prices(columns)
        values = [column.honest for column in columns]
        thresholds = list(map(_thresholds, values))
        self._thresholds = np.concatenate(thresholds)
        self._luck = np.concatenate(list(map(_luck, values, thresholds)))
        self._owner = np.repeat(range(len(columns)), list(map(len, thresholds)))
        self._bins = np.arange(len(self._owner)) + self._owner
        self._none_bins = self._bins[np.isinf(self._thresholds)] + 1
        members = [
            np.digitize(own, cuts) + none_bin - len(cuts)
            for own, cuts, none_bin in zip(values, thresholds, self._none_bins, strict=True)
        ]
        places = np.ravel(members), np.tile(range(len(labels)), len(columns))
        shape = self._none_bins[-1] + 1, len(labels)
        self._members = csr_array((np.ones(np.size(members)), places), shape)

    def grow(self, rows: Flags, *, all_of: bool = False) -> Iterator[DecisionList]:
        """The best list found with one step, then two, and so on."""
        steps: list[Step] = []
        chosen: list[int] = []
        count = rows.sum()
        while split := self._best_split(rows, count * self._prices.after(chosen)):
            index, lower = split
            values = self._columns[index].honest
            upper = replace(lower, below=False, if_none=not lower.if_none)
            sides = [
                replace(side, score=pass_rate(self._labels[rows & holds(side, values)]))
                for side in (lower, upper)
            ]
            worse, better = sorted(sides, key=lambda side: side.score)
            if np.isnan(values[rows]).sum() < _SMALLEST_LEAF:  # Too few to earn the better score.
                worse, better = replace(worse, if_none=True), replace(better, if_none=False)
            # Either side can be the last step. Naming the worse one reads as a requirement.
            yield DecisionList((*steps, worse), better.score)
            is_purer = abs(better.score - 0.5) > abs(worse.score - 0.5)
            steps.append(better if is_purer and not all_of else worse)
            chosen.append(index)
            rows = rows & ~holds(steps[-1], values)

    def _best_split(self, rows: Flags, prices: Floats) -> tuple[int, Step] | None:
        """A column, and the step for the rows below its threshold, if one is worth its price."""
        owner = self._owner
        by_label = np.column_stack([rows * self._labels, rows * (1 - self._labels)])
        total = by_label.sum(axis=0)
        counts = self._members @ by_label
        # Each earlier column has added every row to the running sum once.
        below = counts.cumsum(axis=0)[self._bins] - np.outer(owner, total)
        lower = np.array([below, below + counts[self._none_bins][owner]])
        losses = _loss(lower) + _loss(total - lower) + prices[owner] + self._luck
        if losses.min() >= _loss(total):
            return None
        best, none_is_below = divmod(losses.T.round(6).argmin(), 2)
        # Where no row tells neighbouring thresholds apart, the middle one is the safest.
        is_alike = (owner == owner[best]) & (below == below[best]).all(axis=1)
        threshold = median_low(self._thresholds[is_alike].tolist())
        check = self._columns[owner[best]].check
        return owner[best], Step(check, True, threshold, bool(none_is_below), 0)


def pass_rate(labels: Floats) -> float:
    """Smoothed, and never quite certain."""
    rate = (labels.sum() + 0.5) / (len(labels) + 1)
    return float(rate.round(3).clip(0.001, 0.999))


def _loss(counts: Floats) -> Floats:
    """The log-loss of a leaf that predicts its own smoothed pass rate, if it is large enough."""
    good, bad = counts[..., 0], counts[..., 1]
    rate = (good + 0.5) / (good + bad + 1)
    loss = -good * np.log(rate) - bad * np.log(1 - rate)
    return np.where(good + bad < _SMALLEST_LEAF, np.inf, loss)


def _thresholds(values: Floats) -> Floats:
    """Round numbers between the values, and then infinity, which only "does not apply" is past."""
    values = known(values)
    gaps = list(pairwise(np.unique(values).tolist()))
    if len(gaps) >= _BINS:
        picks = set(values[np.linspace(0, len(values) - 1, _BINS - 1).astype(int)])
        gaps = [(low, high) for low, high in gaps if high in picks]
    return np.array([*starmap(roundest, gaps), np.inf])


def _luck(values: Floats, thresholds: Floats) -> Floats:
    """Of many thresholds, one may look good by luck. The plain one was not picked from many."""
    low, high = plain_threshold(values) or (0, 0)
    is_plain = (low < thresholds) & (thresholds <= high)
    return np.where(is_plain, 0, _CHOICE_PRICE * np.log(max(len(thresholds) - 1, 1)))
