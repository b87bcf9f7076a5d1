"""Fit decision lists, of which all-of is the kind whose every step fails the output."""

from collections.abc import Iterator, Sequence

import numpy as np

from autopyverifier._arrays import Flags, Floats, roundest
from autopyverifier.export import DecisionList, Step
from autopyverifier.search._pool import Column
from autopyverifier.search._price import Prices
from autopyverifier.search._scoring import holds

_BINS = 256
_SMALLEST_LEAF = 3
_CHOICE_PRICE = 0.5


class ListFitter:
    """Each step splits off the rows that one threshold on one check explains best."""

    def __init__(self, columns: Sequence[Column], labels: Floats, prices: Prices) -> None:
        self._columns, self._good, self._prices = columns, labels == 1, prices
        self._edges = [_edges(column.honest) for column in columns]
        bins = [
            np.where(np.isnan(c.honest), _BINS, np.searchsorted(edges, c.honest, side="right"))
            for c, edges in zip(columns, self._edges, strict=True)
        ]
        self._cells = np.column_stack(bins) + (_BINS + 1) * np.arange(len(columns))
        # A check with many thresholds to choose from has more chances to look good by luck.
        self._luck = _CHOICE_PRICE * np.log([max(len(edges), 1) for edges in self._edges])

    def grow(self, train: Flags, max_checks: int, *, all_of: bool) -> Iterator[DecisionList]:
        """The best list found with one step, then two, and so on."""
        remaining, steps, chosen = train.copy(), list[Step](), list[int]()
        for _ in range(max_checks):
            costs = train.sum() * self._prices.after(chosen) + self._luck
            split = self._best_split(remaining, costs)
            if split is None:
                return
            index, threshold, none_is_below = split
            column = self._columns[index]
            lower = Step(column.check, True, threshold, none_is_below, 0)
            is_below = holds(lower, column.honest)
            rates = [self._rate(remaining & side) for side in (is_below, ~is_below)]
            is_plain = column.check.always_applies and column.check.is_boolean
            sides = [
                Step(column.check, below, threshold, below == (is_plain or none_is_below), rate)
                for below, rate in zip((True, False), rates, strict=True)
            ]
            # Either side can be the last step. Naming the worse one reads as a requirement.
            worse, better = sorted(sides, key=lambda step: step.score)
            yield DecisionList((*steps, worse), better.score)
            is_purer = abs(better.score - 0.5) > abs(worse.score - 0.5)
            steps.append(better if is_purer and not all_of else worse)
            chosen.append(index)
            remaining &= ~holds(steps[-1], column.honest)

    def _best_split(self, rows: Flags, costs: Floats) -> tuple[int, float, bool] | None:
        good, bad = self._counts(rows & self._good), self._counts(rows & ~self._good)
        all_good, all_bad = (rows & self._good).sum(), (rows & ~self._good).sum()
        losses = _loss(good, bad) + _loss(all_good - good, all_bad - bad) + costs[:, None, None]
        size = good + bad
        losses[np.minimum(size, all_good + all_bad - size) < _SMALLEST_LEAF] = np.inf
        best = losses.min()
        if best >= _loss(np.array(all_good), np.array(all_bad)):
            return None
        index, none_is_below, first = np.unravel_index(losses.round(9).argmin(), losses.shape)
        # Where no row tells neighbouring thresholds apart, the middle one is the safest.
        ties = np.flatnonzero(size[index, none_is_below] == size[index, none_is_below, first])
        edges = self._edges[index]
        edge = int(ties[(min(ties[-1], len(edges)) - ties[0]) // 2])
        if edge == len(edges):  # Every value is on one side, and "does not apply" on the other.
            return int(index), np.inf, False
        return int(index), float(edges[edge]), bool(none_is_below)

    def _counts(self, rows: Flags) -> Floats:
        """Rows below each edge, by check, and without and with those where it does not apply."""
        shape = len(self._columns), _BINS + 1
        counts = np.bincount(self._cells[rows].ravel(), minlength=shape[0] * shape[1]).reshape(
            shape
        )
        below = counts[:, :_BINS].cumsum(axis=1)
        return np.stack([below, below + counts[:, _BINS:]], axis=1).astype(float)

    def _rate(self, rows: Flags) -> float:
        rate = round(float((self._good[rows].sum() + 0.5) / (rows.sum() + 1)), 3)
        return min(max(rate, 0.001), 0.999)


def _loss(good: Floats, bad: Floats) -> Floats:
    """The log-loss of a leaf that predicts its own smoothed pass rate."""
    total = good + bad + 1
    return -(good * np.log((good + 0.5) / total) + bad * np.log((bad + 0.5) / total))


def _edges(values: Floats) -> Floats:
    known = np.sort(values[~np.isnan(values)])
    distinct = np.unique(known)
    uppers = np.arange(1, len(distinct))
    if len(distinct) > _BINS:
        picks = known[np.linspace(0, len(known) - 1, _BINS - 1).astype(int)]
        uppers = np.unique(np.maximum(np.searchsorted(distinct, picks), 1))
    return np.array([roundest(float(distinct[i - 1]), float(distinct[i])) for i in uppers])
