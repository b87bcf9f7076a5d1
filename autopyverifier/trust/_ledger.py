"""The bill for wrong verdicts, kept for every window of rows that is still open."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.trust._sample import SIDES, Targets, precision_and_recall

FALL = 0.5
"""Room is left for the pass rate to fall to this share of its recent value."""

# Both are shares of a window.
_RECENT = 0.1
_SMALLEST_BLOCK = 0.01

BLOCK = np.dtype(
    [
        ("rows", float),
        ("passes", float),
        ("judged", float),
        ("bill", float, 2),
        ("reserve", float, 2),  # The largest under which the code was trusted.
        ("missed", float, 2),  # An unbiased estimate of the wrong verdicts that got through.
    ]
)


class Room(NamedTuple):
    """What one side may add to its bill."""

    now: float
    """At most, at once. The promise rests on this."""
    per_row: float
    """The pace at which that should not run out."""


@dataclass
class Ledger:
    """The latest window, in blocks of whole batches. A window may start at any block."""

    targets: Targets
    window: int
    blocks: np.ndarray = field(default_factory=lambda: np.zeros(1, BLOCK))

    def pass_rate(self) -> float:
        """The share of recent rows that passed, less a standard error."""
        recent = self.blocks[self._latest_start(_RECENT * self.window) :]
        passes = float(recent["passes"].sum())
        return (passes - math.sqrt(passes)) / max(float(recent["rows"].sum()), 1)

    def earning(self, side: int) -> float:
        """The allowance that each new row brings, at the recent pass rate."""
        return self.targets.allowance(side) * self.pass_rate()

    def room(self, side: int, reserve: float) -> Room:
        """What can be spent, with every open window still able to close within its allowance.

        A window can be saved by sending the rest of it to the judge, since the judge's passes earn
        allowance and add nothing to the bill. The window that starts now is one of the open ones,
        so no past, however clean, makes more room.
        """
        rows_left = self.window - _from_each_block(self.blocks["rows"])
        is_open = rows_left > 0
        spare, rows_left = self._spare(side, reserve)[is_open], rows_left[is_open]
        earning = self.earning(side)
        now = spare + FALL * earning * rows_left

        horizon = _RECENT * self.window
        soon = now + (1 - FALL) * earning * np.minimum(rows_left, horizon)
        steady = earning - reserve / self.window
        return Room(float(now.min()), min(float(soon.min()) / horizon, steady))

    def is_kept(self) -> bool:
        """Whether the latest whole window closed within its allowance."""
        if self.blocks["rows"].sum() < self.window:
            return True
        return all(self._spare(side, 0.0)[0] >= 0 for side in SIDES)

    def estimates(self) -> tuple[float, float]:
        """The precision and recall of the latest window."""
        wrong_fails, wrong_passes = self.blocks["missed"].sum(axis=0)
        return precision_and_recall(self.blocks["passes"].sum(), wrong_passes, wrong_fails)

    def share(self, counted: str) -> float:
        """The share of the latest window's rows that were `judged`, or that are `passes`."""
        return float(self.blocks[counted].sum() / max(self.blocks["rows"].sum(), 1))

    def add_bill(self, side: int, amount: float, reserve: float) -> None:
        latest = self.blocks[-1]
        latest["bill"][side] += amount
        latest["reserve"][side] = max(latest["reserve"][side], reserve)

    def refund(self, side: int, errors: int) -> None:
        """Take off errors that were billed as unseen, and then found and put right after all."""
        latest = self.blocks[-1]
        latest["bill"][side] = max(latest["bill"][side] - errors, 0)

    def add_rows(self, rows: int, passes: int, judged: int, missed: Floats) -> None:
        """Count a finished batch, and forget the blocks that have left the window."""
        latest = self.blocks[-1]
        latest["rows"] += rows
        latest["passes"] += passes
        latest["judged"] += judged
        latest["missed"] += missed
        if latest["rows"] >= _SMALLEST_BLOCK * self.window:
            self.blocks = np.append(self.blocks, np.zeros(1, BLOCK))
        self.blocks = self.blocks[self._latest_start(self.window) :]

    def _latest_start(self, rows: float) -> int:
        """The last block from which there are this many rows, or else the first."""
        long_enough = _from_each_block(self.blocks["rows"]) >= rows
        return max(int(long_enough.sum()) - 1, 0)

    def _spare(self, side: int, reserve: float) -> Floats:
        """The unspent allowance of the window that starts at each block."""
        allowed = _from_each_block(self.blocks["passes"]) * self.targets.allowance(side)
        bills = _from_each_block(self.blocks["bill"][:, side])
        newest_first = self.blocks["reserve"][::-1, side]
        reserves = np.maximum.accumulate(newest_first)[::-1]
        spare: Floats = allowed - bills - np.maximum(reserves, reserve)
        return spare


def _from_each_block(values: Floats) -> Floats:
    """The total from each block to the last."""
    return values[::-1].cumsum()[::-1]
