"""Choose which rows of a fixed pool the judge must see, so that the verdicts keep the promise.

Rows are spot-checked at random. Then the judge takes over from the least sure end, until the bill
for the rows that are left to the code fits the allowance. The bound holds wherever that stops, so
it also says what can be promised when the calls run out.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats, Indices
from autopyverifier.trust._sample import (
    FAILS,
    SIDES,
    Sample,
    Targets,
    allocate,
    charge,
    precision_and_recall,
)

_RESERVE_SHARES = np.geomspace(0.05, 0.9, 14)  # Of the allowance.
_LOOSENINGS = np.geomspace(1, 200, 256)  # Of the allowance, where a budget is too small for it.
_PARTS = 24  # Each side is planned in this many parts, from the surest to the least sure.
_STEP = 0.01  # The share of a side's rows that the judge takes over at a time.
_DOUBTFUL_CHANCE = 0.4  # Rows that the judge is expected to take over are first only sampled.


class Side(NamedTuple):
    """The unjudged rows with one verdict, from the surest to the least sure."""

    places: Indices
    chances: Floats
    reserve: float
    calls: float
    """A forecast."""
    allowance: float


@dataclass(frozen=True)
class Plan:
    """A row is drawn if its coin is below its chance. `sample` fills as the judge answers."""

    sample: Sample
    targets: Targets
    sides: list[Side]

    @property
    def calls(self) -> float:
        """A forecast of the calls that are still to be made."""
        return len(self._unscored()) + sum(side.calls for side in self.sides)

    def outlook(self) -> tuple[float, float]:
        """A forecast of the precision and recall that it can promise."""
        wrong_fails, wrong_passes = (min(side.allowance, len(side.places)) for side in self.sides)
        return precision_and_recall(self.sample.passes(), wrong_passes, wrong_fails)

    def next_rows(self, coins: Floats) -> Indices:
        """The rows to judge next. There are none once the promise is kept."""
        asked = self.sample.asked
        drawn = [side.places[coins[side.places] < side.chances] for side in self.sides]
        first = np.concatenate([*drawn, self._unscored()])
        if not asked[first].all():
            return first.compress(~asked[first])

        wanted = [np.array([], dtype=np.intp)]
        for side in SIDES:
            if self._most_wrong(side, coins) > self.targets.allowance(side) * self.sample.passes():
                places = self.sides[side].places
                step = max(round(_STEP * len(places)), 8)
                wanted.append(places[~asked[places]][-step:])
        return np.concatenate(wanted)

    def promise(self, coins: Floats) -> tuple[float, float]:
        """The precision and recall that the verdicts reach, with 90% confidence."""
        wrong_fails, wrong_passes = (self._most_wrong(side, coins) for side in SIDES)
        return precision_and_recall(self.sample.passes(), wrong_passes, wrong_fails)

    def _unscored(self) -> Indices:
        return np.flatnonzero(np.isnan(self.sample.scores) & ~self.sample.asked)

    def _most_wrong(self, side: int, coins: Floats) -> int:
        """A row with no verdict does not pass, so it counts as a fail that may be wrong."""
        sample = self.sample
        wrong = _most_unseen(self.sides[side], side, sample, coins)
        if side == FAILS:
            wrong += int(np.isnan(np.where(sample.asked, sample.opinions, sample.scores)).sum())
        return wrong


def _most_unseen(rows: Side, verdict: int, sample: Sample, coins: Floats) -> int:
    """A bound on the code's wrong verdicts among the rows that the judge has not seen.

    The bill runs to the last such row, or to where the sample is unfinished. A failed call counts
    as an error, and so does every unseen row after that place.
    """
    unseen = ~sample.asked[rows.places]
    if not unseen.any():
        return 0
    drawn = coins[rows.places] < rows.chances
    unfinished = np.flatnonzero(drawn & unseen)
    end = unfinished[0] if len(unfinished) else np.flatnonzero(unseen)[-1] + 1
    caught = drawn & (sample.opinions[rows.places] != verdict)
    bill = charge(rows.chances[:end][caught[:end]], rows.reserve).sum()
    billed = min(math.floor(rows.reserve + bill), unseen[:end].sum())
    return int(billed + unseen[end:].sum())


def make_plan(sample: Sample, targets: Targets, budget: float = math.inf) -> Plan:
    """The cheapest plan, by the rows judged so far. It reads no coin.

    If `budget` calls cannot reach the targets, the sample is sized for the best that they can.
    """
    good = sample.rescaled()
    passes = float(np.where(sample.answered, sample.opinions, good).sum())
    error_rates = np.where(sample.passed, 1 - good, good)
    surest_first = np.argsort(sample.doubts(), kind="stable")

    def sides_at(loosening: float) -> list[Side]:
        sides = []
        for side in SIDES:
            places = surest_first[(sample.on(side) & ~sample.asked)[surest_first]]
            allowance = loosening * targets.allowance(side) * passes
            sides.append(_plan_side(places, error_rates[places], allowance))
        return sides

    def is_affordable(loosening: float) -> bool:
        return sum(side.calls for side in sides_at(loosening)) <= budget

    least = 0 if math.isinf(budget) else bisect_left(_LOOSENINGS[:-1], True, key=is_affordable)
    return Plan(sample, targets, sides_at(_LOOSENINGS[least]))


def _plan_side(places: Indices, error_rates: Floats, allowance: float) -> Side:
    """Try each size of reserve, and keep the one that needs the fewest calls."""
    best = Side(places, np.ones(len(places)), 1.0, len(places), allowance)
    if not len(places):
        return best
    parts = np.array_split(error_rates, min(len(places), _PARTS))
    sizes = np.array([len(part) for part in parts])
    rates = np.array([part.mean() for part in parts])
    for reserve in _RESERVE_SHARES * allowance:
        bill = allowance - reserve
        chances = allocate(sizes.astype(float), rates, reserve, bill, most_charge=bill)
        calls = float(chances @ sizes)
        if calls < best.calls:
            doubtful = max(_DOUBTFUL_CHANCE, chances[chances < 1].max())
            by_row = np.repeat(np.minimum(chances, doubtful), sizes)
            best = Side(places, by_row, reserve, calls, allowance)
    return best
