"""How far two verifiers differ on the same labelled rows."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.rows import Row
from autopyverifier.trust._metrics import _cells, _figure, _macro_f1, group_indices

_RESAMPLES = 4000
_IMAGINED = 0.5


def paired_differences(
    rows: Sequence[Row], first: Sequence[bool], second: Sequence[bool]
) -> dict[str, dict[str, float]]:
    """The first's macro-F1 and accuracy less the second's, each with a 95% interval.

    It is a Bayesian bootstrap over groups that weighs each row alike for both, so that what they
    agree on cancels. Half an imagined row of each kind is added. Without those, a few rows
    that all favour one of them would claim certainty.
    """
    good = np.array([row.label == 1 for row in rows])
    cells = _paired_cells(good, np.array(first), np.array(second))
    groups = group_indices(rows)
    by_group = np.column_stack([np.bincount(groups, column) for column in cells.T])
    kinds, counts = np.unique(by_group, axis=0, return_counts=True)
    imagined = _paired_cells(*np.array(list(product([False, True], repeat=3))).T)
    counts = np.append(counts, [_IMAGINED] * len(imagined))
    weights = np.random.default_rng(0).gamma(counts, size=(_RESAMPLES, len(counts)))
    resampled = weights @ np.vstack([kinds, imagined])

    def difference(figure: Callable[[Floats], Floats]) -> dict[str, float]:
        of_first, of_second = np.split(cells.sum(axis=0), 2)
        value = float(figure(of_first) - figure(of_second))
        of_first, of_second = np.split(resampled, 2, axis=1)
        low, high = np.quantile(figure(of_first) - figure(of_second), [0.025, 0.975])
        return _figure(value, low, high)

    return {"macro_f1": difference(_macro_f1), "accuracy": difference(_accuracy)}


def _paired_cells(good: Flags, first: Flags, second: Flags) -> Floats:
    """For each row, its cell of the first's confusion matrix, and then of the second's."""
    labels = good.astype(float)
    return np.hstack([_cells(labels, passed.astype(float)) for passed in (first, second)])


def _accuracy(cells: Floats) -> Floats:
    right = cells[..., [0, 3]].sum(axis=-1)
    share: Floats = right / cells.sum(axis=-1)
    return share
