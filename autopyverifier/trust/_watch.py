"""Decide which rows of a stream the judge sees, so that every window keeps the promise.

A batch takes three steps: `draw` its spot checks, `review` what they found, which may call for
more rows to be judged, and `record` the outcome. The promise rests on the ledger alone. The error
rates of the bins, and the constants here, only say where checks are best spent.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.trust._ledger import Ledger
from autopyverifier.trust._spot_checks import (
    BINS,
    FAILS,
    PASSES,
    SIDES,
    Scores,
    allocate,
    charge,
    error_rates,
)

RESERVE_SHARE = 0.17  # Of a window's allowance. A smaller reserve needs more spot checks.
LARGEST_STAKE = 0.4  # The share of the room that one caught error may use up.
WORST_TRUSTED = {FAILS: 0.5, PASSES: 0.3}  # A bin that errs more often is judged in full.
MEMORY = 0.4  # Of a window: the age at which a spot check counts for about a third.
TRUST_MEMORY = 0.05
MOST_CHECKS = 300  # The most checks that a bin remembers.
JUMP = 0.15  # The alarm listens for this share of the right verdicts turning wrong,
ALARM = 6.0  # and sounds at these log odds.
DOWN = 0.2  # From this share of failed calls, spot checks say too little to trust the code.


class Batch:
    """The code's verdicts on some rows, and what the judge has said of them so far."""

    def __init__(self, code: Scores, coins: Floats) -> None:
        self.code = code
        self.bins = code.bins()
        self.coins = coins
        self.chances = np.ones(len(coins))
        """A row is judged if its coin is below its chance. `review` may raise a chance to 1."""
        self.reserves = [0.0, 0.0]
        self.is_outdated = False
        """Another verifier has taken over since. The rows count, but say nothing of its bins."""
        self.asked, self.answered, self.wrong, self.unseen = np.zeros((4, len(coins)), bool)

    def wanted(self) -> Indices:
        """The rows to ask the judge about now."""
        return np.flatnonzero((self.coins < self.chances) & ~self.asked)

    def hear(self, places: Indices, opinions: Floats) -> None:
        """Take in the judge's verdicts: 1 for a pass, 0 for a fail, NaN where the call failed."""
        self.asked[places] = True
        self.answered[places] = ~np.isnan(opinions)
        self.wrong[places] = opinions == ~self.code.passed[places]

    def failed(self) -> Flags:
        return self.asked & ~self.answered

    def failure_share(self) -> float:
        return float(self.failed().sum() / max(self.asked.sum(), 1))


@dataclass
class Watch:
    """All that is known of how the code is doing. The counts are by side and bin, and fade."""

    ledger: Ledger
    seen: Floats = field(default_factory=lambda: np.zeros((2, BINS)))
    checked: Floats = field(default_factory=lambda: np.zeros((2, BINS)))
    wrong: Floats = field(default_factory=lambda: np.zeros((2, BINS)))
    alarms: Floats = field(default_factory=lambda: np.zeros(2))
    trust: Floats = field(default_factory=lambda: np.zeros(2))
    """The share of each side's recent rows that were left to the code."""
    most_trust: Floats = field(default_factory=lambda: np.zeros(2))
    failure_share: float = 0.0
    """Of the latest batch's calls to the judge."""

    def draw(self, code: Scores, coins: Floats) -> Batch:
        """Choose a batch's spot checks. A row without a score always goes to the judge."""
        batch = Batch(code, coins)
        if self.failure_share >= DOWN:
            return batch
        for side in SIDES:
            reserve = RESERVE_SHARE * self.ledger.earning(side) * self.ledger.window
            mine = batch.code.on(side)
            batch.chances[mine] = self._chances(side, reserve)[batch.bins[mine]]
            batch.reserves[side] = reserve
        return batch

    def review(self, batch: Batch) -> list[int]:
        """Bill the errors that were caught. Return the sides that slipped, which are now judged."""
        slipped = [side for side in SIDES if self._has_slipped(batch, side)]
        for side in SIDES:
            self._bill(batch, side)
        for side in slipped:
            batch.chances[batch.code.on(side)] = 1
            self.checked[side] = self.wrong[side] = self.alarms[side] = 0
            self.trust[side] = self.most_trust[side] = 0
        if batch.failure_share() >= DOWN:
            batch.chances[:] = 1
        return slipped

    def record(self, batch: Batch) -> list[int]:
        """Take in a finished batch. Return the sides that have slipped too slowly for the alarm."""
        missed = np.zeros(2)
        for side in SIDES:
            errors = batch.wrong & batch.code.on(side)
            self.ledger.refund(side, (errors & batch.unseen).sum())
            missed[side] = (1 / batch.chances[errors] - 1).sum()
        passes = (batch.code.passed != batch.wrong) & ~batch.failed()
        earlier_pass_rate = self.ledger.pass_rate()
        self.ledger.add_rows(len(passes), passes.sum(), batch.asked.sum(), missed)
        self._follow_pass_rate(earlier_pass_rate, self.ledger.pass_rate())
        is_down = max(self.failure_share, batch.failure_share()) >= DOWN
        if batch.asked.any():
            self.failure_share = batch.failure_share()
        if batch.is_outdated:
            return []
        self._count(batch)
        return [side for side in SIDES if not is_down and self._has_lost_trust(batch, side)]

    def start_afresh(self, seen: Floats, checked: Floats, wrong: Floats) -> None:
        """Watch another verifier, of which this much is known. The ledger goes on."""
        self.seen, self.checked, self.wrong = seen, checked, wrong
        self.alarms, self.trust, self.most_trust = np.zeros((3, 2))

    def is_suspended(self) -> bool:
        return self.failure_share > 0 or not self.ledger.is_kept()

    def _chances(self, side: int, reserve: float) -> Floats:
        """Each bin's chance of a check. Less is risked as the room shrinks."""
        rates = error_rates(self.checked[side], self.wrong[side])
        shares = self.seen[side] / max(self.seen.sum(), 1)
        room = self.ledger.room(side, reserve)
        trusted = rates <= WORST_TRUSTED[side]
        chances = np.ones(BINS)
        chances[trusted] = allocate(
            shares[trusted], rates[trusted], reserve, room.per_row, LARGEST_STAKE * room.now
        )
        return chances

    def _bill(self, batch: Batch, side: int) -> None:
        """Go through the rows in order. From the first that risks too much, all are judged."""
        reserve = batch.reserves[side]
        risked = np.flatnonzero(batch.code.on(side) & (batch.chances < 1))
        if not len(risked):
            return
        charges = charge(batch.chances[risked], reserve)
        bills = charges * batch.wrong[risked]
        at_worst = bills.cumsum() - bills + charges
        affordable = np.logical_and.accumulate(at_worst <= self.ledger.room(side, reserve).now)
        batch.unseen[risked] = affordable & ~batch.asked[risked]
        batch.chances[risked[~affordable]] = 1
        if affordable.any():
            self.ledger.add_bill(side, bills[affordable].sum(), reserve)

    def _has_slipped(self, batch: Batch, side: int) -> bool:
        """A CUSUM test for a jump in the error rate. It never goes below 0, so it banks nothing."""
        if batch.is_outdated:
            return False
        heard = batch.answered & batch.code.on(side) & (batch.chances < 1)
        usual = error_rates(self.checked[side], self.wrong[side])[batch.bins[heard]]
        jumped = usual + JUMP * (1 - usual)
        ratios = np.where(batch.wrong[heard], jumped / usual, 1 - JUMP)
        self.alarms[side] = max(self.alarms[side] + np.log(ratios).sum(), 0)
        return bool(self.alarms[side] >= ALARM)

    def _has_lost_trust(self, batch: Batch, side: int) -> bool:
        """Whether a side that was mostly left to the code is now left to it half as often."""
        mine = batch.code.on(side)
        if not mine.any():
            return False
        weight = 1 - math.exp(-mine.sum() / (TRUST_MEMORY * self.ledger.window))
        left_to_code = 1 - batch.chances[mine].mean()
        self.trust[side] += weight * (left_to_code - self.trust[side])
        self.most_trust[side] = max(self.most_trust[side], self.trust[side])
        if self.most_trust[side] < 0.5 or self.trust[side] > self.most_trust[side] / 2:
            return False
        self.most_trust[side] = self.trust[side]
        return True

    def _follow_pass_rate(self, before: float, after: float) -> None:
        """As good outputs get commoner, a bin's passes are wrong less often, its fails more."""
        if not before or not after:
            return
        shift = (after / (1 - after)) / (before / (1 - before))
        wrong = self.wrong * np.array([[shift], [1 / shift]])
        total = self.checked - self.wrong + wrong
        self.wrong = self.checked * wrong / np.maximum(total, 1e-9)

    def _count(self, batch: Batch) -> None:
        fading = math.exp(-len(batch.coins) / (MEMORY * self.ledger.window))
        self.seen = fading * self.seen + batch.code.totals(np.ones(len(batch.coins)))
        checked = fading * self.checked + batch.code.totals(batch.answered)
        wrong = fading * self.wrong + batch.code.totals(batch.wrong)
        kept = MOST_CHECKS / np.maximum(checked, MOST_CHECKS)
        self.checked, self.wrong = kept * checked, kept * wrong
