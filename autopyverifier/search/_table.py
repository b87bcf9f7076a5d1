"""What the fitters learn from: the labelled rows, and then any counterexamples."""

from collections.abc import Sequence

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.export import Check
from autopyverifier.search._pool import Column, Pool

_PRESUMED_SHARE = 0.03
"""All the counterexamples together weigh as much as this share of the labelled rows."""
_MOST_WEIGHT = 0.3


class Table:
    """Some columns of a pool. Counterexamples are rows with the label 0 and a small weight."""

    def __init__(self, pool: Pool, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.labelled = len(pool.rows)
        presumed = len(pool.counterexamples)
        self.labels: Floats = np.append(pool.labels, np.zeros(presumed))
        self.values: dict[Check, Floats] = {
            column.check: np.append(column.honest, column.on_counterexamples[:presumed])
            for column in columns
        }
        weight = min(_PRESUMED_SHARE * self.labelled / max(presumed, 1), _MOST_WEIGHT)
        self._row_weights = np.append(np.ones(self.labelled), np.full(presumed, weight))
        self._sources = np.append(np.arange(self.labelled), pool.counterexample_sources)

    def with_counterexamples(self, rows: Flags) -> Flags:
        """These labelled rows, and the counterexamples that were made from them."""
        chosen: Flags = rows[self._sources]
        return chosen

    def weights(self, rows: Flags) -> Floats:
        """How much each row of the table counts in a fit to these labelled rows."""
        return np.where(self.with_counterexamples(rows), self._row_weights, 0.0)


def plain_threshold(values: Floats) -> tuple[float, float] | None:
    """The two values that an author would part: none from some in a count, all from a share."""
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 2 or distinct[0] < 0:
        return None
    if distinct[0] == 0 and np.all(distinct == distinct.round()):
        return 0.0, float(distinct[1])
    if distinct[-1] == 1:
        return float(distinct[-2]), 1.0
    return None
