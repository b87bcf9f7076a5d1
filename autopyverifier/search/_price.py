"""What code costs, in macro-F1."""

from collections.abc import Iterable, Sequence

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.search._pool import Column

PER_CHECK = 0.0005
LUCK_PER_CHECK = 0.5
PER_LINE = 0.00002
_NATS_PER_F1 = 2.0  # Near a good fit, a point of F1 goes with about two of log-loss.


def price(checks: int, size: float, rows: int) -> float:
    """The macro-F1 that this much code must earn. The fewer the rows, the more a check must."""
    return (PER_CHECK + LUCK_PER_CHECK / rows) * checks + PER_LINE * size


class Prices:
    """The cost of adding each column to a rule, in log-likelihood for each row."""

    def __init__(self, columns: Sequence[Column]) -> None:
        sizes = {key: size for column in columns for key, size in column.parts.items()}
        index = {key: position for position, key in enumerate(sizes)}
        self._sizes = np.array(list(sizes.values()))
        self._needs = np.zeros((len(columns), len(sizes)))
        for position, column in enumerate(columns):
            self._needs[position, [index[key] for key in column.parts]] = 1
        self._failure_rates = np.array([len(c.errors) / len(c.values) for c in columns])

    def after(self, chosen: Iterable[int]) -> Floats:
        """Helpers that the chosen columns have paid for are free."""
        unpaid = self._sizes * ~self._needs[list(chosen)].any(axis=0)
        costs: Floats = PER_LINE * (self._needs @ unpaid) + self._failure_rates
        return _NATS_PER_F1 * costs
