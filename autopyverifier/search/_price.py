"""What a rule costs, in macro-F1: its code, and its reliance on weaker kinds of evidence."""

from collections import ChainMap
from collections.abc import Sequence

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.search._pool import Column

PER_CHECK = 0.0005
LUCK_PER_CHECK = 0.5
PER_LINE = 0.00002
FOR_STAND_INS = 0.01
"""Paid once by a rule with any stand-in, so that one joins a real check only for a clear gain."""
FOR_WHOLE_OUTPUT = 0.02
"""Paid once by a rule that reads more than the reply, which a policy could fill with anything."""
_NATS_PER_F1 = 2.0  # Near a good fit, a point of F1 goes with about two of log-loss.


def price(columns: Sequence[Column], rows: int) -> float:
    """The macro-F1 that these checks must earn. The fewer the rows, the more a check must."""
    bill = ChainMap(*map(_bill, columns))
    return (PER_CHECK + LUCK_PER_CHECK / rows) * len(columns) + sum(bill.values())


def _bill(column: Column) -> dict[str, float]:
    """Each item is paid for once, however many of a rule's checks need it."""
    bill = {shape: PER_LINE * size for shape, size in column.parts.items()}
    if column.check.stand_in:
        bill["stand-in"] = FOR_STAND_INS
    if column.check.reads_whole:
        bill["whole output"] = FOR_WHOLE_OUTPUT
    return bill


class Prices:
    """The cost of adding each column to a rule, in log-likelihood for each row."""

    def __init__(self, columns: Sequence[Column]) -> None:
        bills = list(map(_bill, columns))
        items = list(ChainMap(*bills))
        self._bills = np.array([[bill.get(item, 0) for item in items] for bill in bills])
        self._failure_rates = [len(column.errors) / len(column.values) for column in columns]
        self._functions = np.array([c.check.proposal + c.check.name for c in columns])

    def after(self, chosen: list[int]) -> Floats:
        """What the chosen columns have paid for is free. A function reads one text in a rule."""
        unpaid = ~self._bills[chosen].any(axis=0)
        is_twin = np.isin(self._functions, self._functions[chosen])
        is_twin[chosen] = False
        costs = _NATS_PER_F1 * (self._bills @ unpaid + self._failure_rates)
        return np.where(is_twin, np.inf, costs)
