"""Choose which rows of a fixed pool the judge must see, so that the verdicts keep the promise.

Rows are spot-checked at random. Then the judge takes over from the least sure end, until the bill
for the rows that are left to the code fits the allowance. The bound holds wherever that stops, so
it also says what can be promised when the calls run out.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.trust._spot_checks import (
    FAILS,
    PASSES,
    SIDES,
    Scores,
    Targets,
    allocate,
    charge,
    precision_and_recall,
)

_RESERVE_SHARES = np.geomspace(0.05, 0.9, 14)  # Of the allowance.
_LOOSENINGS = np.geomspace(1, 200, 25)  # Of the allowance, where a budget is too small for it.
_PARTS = 24  # Each side is planned in this many parts, from the surest to the least sure.
_STEP = 0.01  # The share of a side's rows that the judge takes over at a time.
_DOUBTFUL_CHANCE = 0.4  # Rows that the judge is expected to take over are first only sampled.


class Heard(NamedTuple):
    """What the judge has said of each row."""

    asked: Flags
    opinions: Floats
    """1 for a pass, 0 for a fail, and NaN where it was not asked or the call failed."""

    @classmethod
    def nothing(cls, rows: int) -> "Heard":
        return cls(np.zeros(rows, bool), np.full(rows, np.nan))


class Side(NamedTuple):
    """The unjudged rows with one verdict, from the surest to the least sure."""

    places: Indices
    chances: Floats
    reserve: float
    calls: float
    """A forecast."""


@dataclass(frozen=True)
class Plan:
    """A row is in the sample if its coin is below its chance."""

    code: Scores
    targets: Targets
    sides: list[Side]

    @property
    def calls(self) -> float:
        """A forecast of the calls that are still to be made."""
        unscored = int(np.isnan(self.code.scores).sum())
        return unscored + sum(side.calls for side in self.sides)

    def next_rows(self, heard: Heard, coins: Floats) -> Indices:
        """The rows to judge next. There are none once the promise is kept."""
        drawn = [side.places[coins[side.places] < side.chances] for side in self.sides]
        first = np.concatenate([*drawn, np.flatnonzero(np.isnan(self.code.scores))])
        if not heard.asked[first].all():
            return first.compress(~heard.asked[first])

        passes = _passes(self.code, heard)
        wanted = [np.array([], dtype=np.intp)]
        for side in SIDES:
            if self._most_wrong(side, heard, coins) > self.targets.allowance(side) * passes:
                places = self.sides[side].places
                step = max(round(_STEP * len(places)), 8)
                wanted.append(places[~heard.asked[places]][-step:])
        return np.concatenate(wanted)

    def promise(self, heard: Heard, coins: Floats) -> tuple[float, float]:
        """The precision and recall that the verdicts reach, with 90% confidence."""
        wrong_passes = self._most_wrong(PASSES, heard, coins)
        wrong_fails = self._most_wrong(FAILS, heard, coins)
        return precision_and_recall(_passes(self.code, heard), wrong_passes, wrong_fails)

    def _most_wrong(self, side: int, heard: Heard, coins: Floats) -> int:
        """A row with no verdict does not pass, so it counts as a fail that may be wrong."""
        wrong = _most_unseen(self.sides[side], side, heard, coins)
        if side == FAILS:
            final = np.where(heard.asked, heard.opinions, self.code.scores)
            wrong += int(np.isnan(final).sum())
        return wrong


def _most_unseen(rows: Side, verdict: int, heard: Heard, coins: Floats) -> int:
    """A bound on the code's wrong verdicts among the rows that the judge has not seen.

    The bill runs to the last such row, or to where the sample is unfinished. A failed call counts
    as an error, and so does every unseen row after that place.
    """
    unseen = ~heard.asked[rows.places]
    if not unseen.any():
        return 0
    drawn = coins[rows.places] < rows.chances
    unfinished = np.flatnonzero(drawn & unseen)
    end = unfinished[0] if len(unfinished) else np.flatnonzero(unseen)[-1] + 1
    caught = drawn & (heard.opinions[rows.places] != verdict)
    bill = charge(rows.chances[:end][caught[:end]], rows.reserve).sum()
    billed = min(math.floor(rows.reserve + bill), unseen[:end].sum())
    return int(billed + unseen[end:].sum())


def make_plan(code: Scores, heard: Heard, targets: Targets, budget: float = math.inf) -> Plan:
    """The cheapest plan, by the rows judged so far. It reads no coin.

    If `budget` calls cannot reach the targets, the sample is sized for the best that they can.
    """
    good = code.rescaled(heard.opinions)
    passes = float(np.where(np.isnan(heard.opinions), good, heard.opinions).sum())
    error_rates = np.where(code.passed, 1 - good, good)
    for loosening in _LOOSENINGS:
        sides = []
        for side in SIDES:
            places = _surest_first(code, heard, side)
            allowance = loosening * targets.allowance(side) * passes
            sides.append(_plan_side(places, error_rates[places], allowance))
        if sum(side.calls for side in sides) <= budget:
            break
    return Plan(code, targets, sides)


def outlook(code: Scores, heard: Heard, share: float) -> tuple[float, float]:
    """A forecast of the precision and recall to be had by judging this share of the other rows."""
    good = code.rescaled(heard.opinions)
    error_rates = np.where(code.passed, 1 - good, good)
    most_wrong = {}
    for side in SIDES:
        places = _surest_first(code, heard, side)
        allowances = np.geomspace(1, len(places) + 1, 60)
        plans = ((size, _plan_side(places, error_rates[places], size)) for size in allowances)
        cheap = (size for size, plan in plans if plan.calls <= share * len(places))
        most_wrong[side] = min(next(cheap, math.inf), len(places))
    return precision_and_recall(_passes(code, heard), most_wrong[PASSES], most_wrong[FAILS])


def _passes(code: Scores, heard: Heard) -> int:
    return int(np.where(heard.asked, heard.opinions == 1, code.passed).sum())


def _surest_first(code: Scores, heard: Heard, side: int) -> Indices:
    places = np.flatnonzero(code.on(side) & ~heard.asked)
    return places[np.argsort(code.doubts()[places], kind="stable")]


def _plan_side(places: Indices, error_rates: Floats, allowance: float) -> Side:
    """Try each size of reserve, and keep the one that needs the fewest calls."""
    best = Side(places, np.ones(len(places)), 1.0, len(places))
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
            best = Side(places, np.repeat(np.minimum(chances, doubtful), sizes), reserve, calls)
    return best
