"""How far two verifiers differ on the same labelled rows."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.rows import Row
from autopyverifier.trust._metrics import (
    Figure,
    _cells,
    _macro_f1,
    _resampled,
    _with_interval,
    group_indices,
)


def paired_differences(
    rows: Sequence[Row], first: Sequence[bool], second: Sequence[bool]
) -> dict[str, Figure]:
    """The first's macro-F1 and accuracy less the second's, each with a 95% interval.

    Each row is weighed alike for both, so that what they agree on cancels.
    """
    good = np.array([row.label == 1 for row in rows])
    cells = _paired_cells(good, np.array(first), np.array(second))
    imagined = _paired_cells(*np.array(list(product([False, True], repeat=3))).T)
    resampled = _resampled(cells, group_indices(rows), imagined)

    def difference(figure: Callable[[Floats], Floats]) -> Figure:
        def gap(both: Floats) -> Floats:
            return figure(both[..., :4]) - figure(both[..., 4:])

        return _with_interval(gap, cells, resampled)

    return {"macro_f1": difference(_macro_f1), "accuracy": difference(_accuracy)}


def _paired_cells(good: Flags, first: Flags, second: Flags) -> Floats:
    """For each row, its cell of the first's confusion matrix, and then of the second's."""
    labels = good.astype(float)
    return np.hstack([_cells(labels, passed.astype(float)) for passed in (first, second)])


def _accuracy(cells: Floats) -> Floats:
    right = cells[..., [0, 3]].sum(axis=-1)
    share: Floats = right / cells.sum(axis=-1)
    return share
