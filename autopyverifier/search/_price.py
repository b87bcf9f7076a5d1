"""What a rule costs, in macro-F1: its code, and its reliance on weaker kinds of evidence."""

from collections.abc import Iterable, Sequence

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.export import Check
from autopyverifier.search._pool import Column

PER_CHECK = 0.0005
LUCK_PER_CHECK = 0.5
PER_LINE = 0.00002
FOR_STAND_INS = 0.01
"""Paid once by a rule with any stand-in, so that one joins a real check only for a clear gain."""
FOR_WHOLE_OUTPUT = 0.02
"""Paid once by a rule that reads more than the reply, which a policy could fill with anything."""
_NATS_PER_F1 = 2.0  # Near a good fit, a point of F1 goes with about two of log-loss.


def price(checks: Sequence[Check], size: float, rows: int) -> float:
    """The macro-F1 that these checks must earn. The fewer the rows, the more a check must."""
    surcharges = {name: cost for check in checks for name, cost in _surcharges(check).items()}
    for_checks = (PER_CHECK + LUCK_PER_CHECK / rows) * len(checks)
    return for_checks + PER_LINE * size + sum(surcharges.values())


def _surcharges(check: Check) -> dict[str, float]:
    surcharges = {}
    if check.stand_in:
        surcharges["stand-in"] = FOR_STAND_INS
    if check.reads_whole:
        surcharges["whole output"] = FOR_WHOLE_OUTPUT
    return surcharges


class Prices:
    """The cost of adding each column to a rule, in log-likelihood for each row."""

    def __init__(self, columns: Sequence[Column]) -> None:
        bills = [_bill(column) for column in columns]
        items = {name: cost for bill in bills for name, cost in bill.items()}
        positions = {name: position for position, name in enumerate(items)}
        self._costs = np.array(list(items.values()))
        self._needs = np.zeros((len(columns), len(items)))
        for index, bill in enumerate(bills):
            self._needs[index, [positions[name] for name in bill]] = 1
        self._failure_rates = np.array([len(c.errors) / len(c.values) for c in columns])
        self._twins = _twins([column.check for column in columns])

    def after(self, chosen: Iterable[int]) -> Floats:
        """What the chosen columns have paid for is free. A function reads one text in a rule."""
        chosen = list(chosen)
        unpaid = np.where(self._needs[chosen].any(axis=0), 0, self._costs)
        costs: Floats = _NATS_PER_F1 * (self._needs @ unpaid + self._failure_rates)
        costs[[self._twins[index] for index in chosen if index in self._twins]] = np.inf
        return costs


def _bill(column: Column) -> dict[str, float]:
    code = {shape: PER_LINE * size for shape, size in column.parts.items()}
    return code | _surcharges(column.check)


def _twins(checks: Sequence[Check]) -> dict[int, int]:
    """For each function that is here both on the reply and on the whole output, its other place."""
    places = {(c.proposal, c.name, c.reads_whole): index for index, c in enumerate(checks)}
    return {
        index: places[proposal, name, not reads_whole]
        for (proposal, name, reads_whole), index in places.items()
        if (proposal, name, not reads_whole) in places
    }
