"""Choose which rows of a fixed pool the judge must see, so that the verdicts keep the promise.

Rows are spot-checked at random. Then the judge takes over from the least sure end, until the bill
for the rows that are left to the code fits the allowance. The bound holds wherever that stops, so
it also says what can be promised when the calls run out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.trust._spot_checks import (
    FAILS,
    PASSES,
    SIDES,
    Targets,
    allocate,
    bins_of,
    charge,
    count_by_bin,
    doubts,
    error_rates,
    precision_and_recall,
)

_RESERVE_SHARES = np.geomspace(0.08, 0.9, 14)  # Of the allowance.
_STEP = 0.01  # The share of a side's rows that the judge takes over at a time.
_DOUBTFUL_CHANCE = 0.4  # Rows that the judge is expected to take over are first only sampled.
_SAMPLE_SHARE = 0.6  # Of a budget that is too small: the rest goes to the least sure rows.


class Scores(NamedTuple):
    """The code's verdict on every row. Where it gave none, the score is NaN."""

    scores: Floats
    passed: Flags

    def on(self, side: int) -> Flags:
        flags: Flags = ~np.isnan(self.scores) & (self.passed == side)
        return flags


class Side(NamedTuple):
    """The unjudged rows with one verdict, from the surest to the least sure."""

    places: Indices
    chances: Floats
    reserve: float
    calls: float
    """A forecast."""


@dataclass
class Plan:
    """In each method, `opinions` holds the judge's verdict on every row: 1, 0, or NaN for none."""

    code: Scores
    targets: Targets
    sides: list[Side]
    coins: Floats

    def sample(self) -> Indices:
        drawn = [side.places[self.coins[side.places] < side.chances] for side in self.sides]
        return np.concatenate(drawn)

    def next_rows(self, opinions: Floats, asked: Flags) -> Indices:
        """After the sample, the rows to judge next. There are none once the promise is kept."""
        passes = self._passes(opinions, asked)
        wanted = [np.flatnonzero(np.isnan(self.code.scores) & ~asked)]
        for side in SIDES:
            if self._most_wrong(side, opinions, asked) > self.targets.allowance(side) * passes:
                places = self.sides[side].places
                step = max(round(_STEP * len(places)), 8)
                wanted.append(places[~asked[places]][-step:])
        return np.concatenate(wanted)

    def promise(self, opinions: Floats, asked: Flags) -> tuple[float, float]:
        """The precision and recall that the verdicts reach, with 90% confidence."""
        wrong_passes = self._most_wrong(PASSES, opinions, asked)
        wrong_fails = self._most_wrong(FAILS, opinions, asked)
        return precision_and_recall(self._passes(opinions, asked), wrong_passes, wrong_fails)

    def _passes(self, opinions: Floats, asked: Flags) -> int:
        return int(np.where(asked, opinions == 1, self.code.passed).sum())

    def _most_wrong(self, side: int, opinions: Floats, asked: Flags) -> float:
        """The bound runs to the last row that is left to the code: later rows are all judged."""
        places, chances, reserve, _ = self.sides[side]
        left = np.flatnonzero(~asked[places])
        drawn = self.coins[places] < chances
        if not len(left) or drawn[left].any():  # An unfinished sample proves nothing.
            return len(left)
        caught = drawn & (opinions[places] != side)  # So does a failed call count as an error.
        caught[left[-1] :] = False
        bound = reserve + charge(chances[caught], reserve).sum()
        return min(float(np.floor(bound)), len(left))


def make_plan(
    code: Scores, opinions: Floats, coins: Floats, targets: Targets, budget: float = np.inf
) -> Plan:
    """The cheapest plan, by the error rates on the rows judged so far. It reads no coin."""
    judged = ~np.isnan(opinions)
    rates = _forecast_errors(code, opinions)
    good = np.where(code.passed, 1 - rates, rates)
    passes = float(np.where(judged, opinions, good).sum())
    unsure = doubts(code.scores, code.passed)
    sides = []
    for side in SIDES:
        places = np.flatnonzero(code.on(side) & ~judged)
        places = places[np.argsort(unsure[places], kind="stable")]
        sides.append(_plan_side(places, rates[places], targets.allowance(side) * passes))
    if sum(side.calls for side in sides) > budget:
        sides = _sample_within(sides, _SAMPLE_SHARE * budget)
    return Plan(code, targets, sides, coins)


def _forecast_errors(code: Scores, opinions: Floats) -> Floats:
    """Each verdict's chance of being wrong."""
    from sklearn.linear_model import LogisticRegression
    s = np.nan_to_num(code.scores, nan=.5).clip(.002,.998)
    x = np.log(s/(1-s))[:,None]
    j = ~np.isnan(opinions)
    p = LogisticRegression(C=10).fit(x[j], opinions[j]).predict_proba(x)[:,1]
    return doubts(p, code.passed)


def _plan_side(places: Indices, rates: Floats, allowance: float) -> Side:
    best = Side(places, np.ones(len(places)), 1.0, len(places))
    parts = np.array_split(np.arange(len(places)), min(max(len(places), 1), 24))
    if not len(places):
        return best
    sizes = np.array([len(part) for part in parts], dtype=float)
    part_rates = np.array([rates[part].mean() for part in parts])
    for reserve in _RESERVE_SHARES * allowance:
        chances = allocate(sizes, part_rates, reserve, PL * (allowance - reserve))
        calls = float(chances @ sizes)
        if calls < best.calls:
            chances = np.minimum(chances, max(_DOUBTFUL_CHANCE, chances[chances<1].max()))
            best = Side(places, np.repeat(chances, sizes.astype(int)), reserve, calls)
    return best
PL=1
