"""Choose the spot checks of a stream, so that every window keeps the promise.

Rows are drawn by a `plan`. A `review` bills what they found, and may call for more rows to be
judged. Then they are `record`ed. The promise rests on the ledger alone. The error rates of the
bins, and the constants here, only say where checks are best spent.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.trust._ledger import Ledger
from autopyverifier.trust._sample import BINS, FAILS, PASSES, SIDES, Sample, allocate, charge

RESERVE_SHARE = 0.17  # Of a window's allowance. A smaller reserve needs more spot checks.
LARGEST_STAKE = 0.4  # The share of the room that one caught error may use up.
WORST_TRUSTED = {FAILS: 0.5, PASSES: 0.3}  # A bin that errs this often is judged in full.
MEMORY = 0.4  # Of a window: the age at which a spot check counts for about a third.
TRUST_MEMORY = 0.05
MOST_CHECKS = 300  # The most checks that a bin remembers.
JUMP = 0.15  # The alarm listens for this share of the right verdicts turning wrong,
ALARM = 6.0  # and sounds at these log odds.

_NEIGHBOURS = (0.05, 1, 0.05)


@dataclass
class Watch:
    """All that is known of how the code is doing."""

    ledger: Ledger
    counts: Floats = field(default_factory=lambda: np.zeros((3, 2, BINS)))
    """The rows seen, checked and found wrong, by side and bin. They fade."""
    signs: Floats = field(default_factory=lambda: np.zeros((3, 2)))
    """By side: the alarm, the share of recent rows left to the code, and the most that was."""

    def plan(self, side: int) -> tuple[Floats, float]:
        """Each bin's chance of a check, and the reserve. Less is risked as the room shrinks."""
        seen, rates = self.counts[0], self._error_rates(side)
        reserve = RESERVE_SHARE * self.ledger.earning(side) * self.ledger.window
        room = self.ledger.room(side, reserve)
        trusted = rates < WORST_TRUSTED[side]
        shares = seen[side, trusted] / max(seen.sum(), 1)
        chances = np.ones(BINS)
        chances[trusted] = allocate(
            shares, rates[trusted], reserve, room.per_row, LARGEST_STAKE * room.now
        )
        return chances, reserve

    def review(self, sample: Sample, reserves: Floats, is_current: bool) -> tuple[list[int], Flags]:
        """Bill the errors that were caught, and raise to 1 the chance of rows that must be seen.

        Returns the sides that slipped, and the rows that were billed for as unseen. Rows of an
        earlier verifier are billed too, but say nothing of the current one's bins.
        """
        slipped = [side for side in SIDES if is_current and self._has_slipped(sample, side)]
        for side in SIDES:
            self._bill(sample, side, reserves)
        unseen = (sample.chances < 1) & ~sample.asked
        for side in slipped:
            sample.chances[sample.on(side)] = 1
            self.counts[1:, side] = self.signs[:, side] = 0
        return slipped, unseen

    def record(self, sample: Sample, unseen: Flags) -> None:
        """Add finished rows to the ledger. One whose call failed is left out."""
        missed = np.zeros(2)
        for side in SIDES:
            errors = sample.wrong & sample.on(side)
            self.ledger.refund(side, (errors & unseen).sum())
            missed[side] = (sample.weights[errors] - 1).sum()
        before = self.ledger.pass_rate()
        rows = (sample.answered | ~sample.asked).sum()
        self.ledger.add_rows(rows, sample.passes(), sample.answered.sum(), missed)
        self._follow_pass_rate(before, self.ledger.pass_rate())

    def learn(self, sample: Sample) -> list[int]:
        """Count what the checks found. Return the sides that slipped too slowly for the alarm."""
        fading = math.exp(-len(sample.asked) / (MEMORY * self.ledger.window))
        flags = np.ones_like(sample.asked), sample.answered, sample.wrong
        self.counts = fading * self.counts + np.array(list(map(sample.totals, flags)))
        self.counts[1:] *= MOST_CHECKS / np.maximum(self.counts[1], MOST_CHECKS)
        return [side for side in SIDES if self._has_lost_trust(sample, side)]

    def start_afresh(self, sample: Sample) -> None:
        """Watch another verifier, of which these judged rows are known. The ledger goes on."""
        seen = sample.totals(sample.weights)
        worth = seen / np.maximum(sample.totals(sample.weights**2), 1)
        wrong = sample.totals(sample.weights * sample.wrong)
        self.counts = np.array([seen, worth * seen, worth * wrong])
        self.signs[:] = 0

    def _error_rates(self, side: int) -> Floats:
        """A bin with few checks leans on its neighbours, and towards a half."""
        checked, wrong = (np.convolve(bins, _NEIGHBOURS, "same") for bins in self.counts[1:, side])
        rates: Floats = (wrong + 0.5) / (checked + 1)
        return rates

    def _bill(self, sample: Sample, side: int, reserves: Floats) -> None:
        """Go through the rows in order. From the first that risks too much, all are judged."""
        risked = np.flatnonzero(sample.on(side) & (sample.chances < 1))
        if not len(risked):
            return
        reserve = reserves[risked].max()
        charges = charge(sample.chances[risked], reserves[risked])
        bills = charges * sample.wrong[risked]
        at_worst = bills.cumsum() - bills + charges
        affordable = np.logical_and.accumulate(at_worst <= self.ledger.room(side, reserve).now)
        sample.chances[risked[~affordable]] = 1
        if affordable.any():
            self.ledger.add_bill(side, bills[affordable].sum(), reserve)

    def _has_slipped(self, sample: Sample, side: int) -> bool:
        """A CUSUM test for a jump in the error rate. It never goes below 0, so it banks nothing."""
        alarms = self.signs[0]
        heard = sample.answered & sample.on(side) & (sample.chances < 1)
        usual = self._error_rates(side)[sample.bins()[heard]]
        ratios = np.where(sample.wrong[heard], 1 - JUMP + JUMP / usual, 1 - JUMP)
        alarms[side] = max(alarms[side] + np.log(ratios).sum(), 0)
        return bool(alarms[side] >= ALARM)

    def _has_lost_trust(self, sample: Sample, side: int) -> bool:
        """Whether a side that was mostly left to the code is now left to it half as often."""
        _, trust, most_trust = self.signs
        mine = sample.on(side)
        if not mine.any():
            return False
        weight = 1 - math.exp(-mine.sum() / (TRUST_MEMORY * self.ledger.window))
        trust[side] += weight * (1 - sample.chances[mine].mean() - trust[side])
        most_trust[side] = max(most_trust[side], trust[side])
        if most_trust[side] < 0.5 or trust[side] > most_trust[side] / 2:
            return False
        most_trust[side] = trust[side]
        return True

    def _follow_pass_rate(self, before: float, after: float) -> None:
        """As good outputs get commoner, a bin's passes are wrong less often, its fails more."""
        if not before or not after:
            return
        _, checked, wrong = self.counts
        shift = (after / (1 - after)) / (before / (1 - before))
        shifted = wrong * np.array([[shift], [1 / shift]])
        wrong[:] = checked * shifted / np.maximum(checked - wrong + shifted, 1e-9)
