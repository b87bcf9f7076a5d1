"""How far two verifiers differ on the same labelled rows."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.rows import Row
from autopyverifier.trust._metrics import Figure, _bootstrap, _cells, _macro_f1, group_indices


def paired_differences(
    rows: Sequence[Row], first: Sequence[bool], second: Sequence[bool]
) -> dict[str, Figure]:
    """The first's macro-F1 and accuracy less the second's, each with a 95% interval.

    Each row is weighed alike for both, so that what they agree on cancels.
    """
    seen = [row.label == 1 for row in rows], first, second
    possible = np.transpose(list(product([0, 1], repeat=3)))
    # For each row, its cell of the first's confusion matrix, and then of the second's.
    cells, imagined = (
        np.hstack([_cells(good, one), _cells(good, other)]) for good, one, other in (seen, possible)
    )
    gaps = {"macro_f1": _f1_gap, "accuracy": _accuracy_gap}
    return {
        name: _bootstrap(gap, cells, group_indices(rows), imagined) for name, gap in gaps.items()
    }


def _f1_gap(cells: Floats) -> Floats:
    return _macro_f1(cells[..., :4]) - _macro_f1(cells[..., 4:])


def _accuracy_gap(cells: Floats) -> Floats:
    gap: Floats = cells @ [1, 0, 0, 1, -1, 0, 0, -1] / cells[..., :4].sum(axis=-1)
    return gap
