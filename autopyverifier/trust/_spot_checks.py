"""What random spot checks prove about the rows that were not checked, and where to spend them.

Each row is checked with a chance that is set before its coin is tossed. A check that catches a
wrong verdict adds `charge(chance, reserve)` to a bill. Then, except one time in twenty, the wrong
verdicts that got through never number more than the bill plus the reserve.

Proof: with `bet = log(20) / reserve`, a wrong row multiplies `exp(bet * (through - bill))` by 1 on
average, and a right row leaves it alone. By Ville's inequality it reaches 20 with a chance of at
most 1/20. Only the coins are random, so the rows may drift, repeat or come in groups.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.errors import InputError
from autopyverifier.verifier import Verdict

FAILS, PASSES = SIDES = (0, 1)
_LOG_ODDS = math.log(20)  # One time in twenty for each side is one in ten for the two.

_DOUBT_EDGES = np.array([0.004, 0.008, 0.015, 0.03, 0.05, 0.08, 0.12, 0.18, 0.25, 0.33, 0.42])
BINS = len(_DOUBT_EDGES) + 1
"""The score bins on each side, from the surest to the least sure."""

_NEIGHBOURS = (0.05, 1, 0.05)
_MULTIPLES = np.geomspace(1.15, 24, 18)  # Of the least chance that has a finite charge.
_PRICES = np.geomspace(0.5, 500, 48)  # What one wrong verdict is worth, in judge calls.


@dataclass(frozen=True)
class Targets:
    """The precision and recall to reach, against the judge."""

    precision: float
    recall: float

    def __post_init__(self) -> None:
        for name, value in (("precision", self.precision), ("recall", self.recall)):
            if not isinstance(value, int | float) or not 0.5 <= value <= 1:
                raise InputError(f"{name} is {value!r}: give a share from 0.5 to 1, such as 0.95.")

    def are_met_by(self, precision: float, recall: float) -> bool:
        rounding = 1e-9
        return precision >= self.precision - rounding and recall >= self.recall - rounding

    def allowance(self, side: int) -> float:
        """The wrong verdicts that a side may give for each row that passes."""
        if side == PASSES:
            return 1 - self.precision
        return self.precision * (1 - self.recall) / self.recall


def precision_and_recall(
    passes: float, wrong_passes: float, wrong_fails: float
) -> tuple[float, float]:
    """A figure that is about no rows is 1, as nothing was wrong."""
    right_passes = max(passes - wrong_passes, 0)
    good = right_passes + wrong_fails
    precision = right_passes / passes if passes else 1.0
    recall = right_passes / good if good else 1.0
    return float(precision), float(recall)


class Scores(NamedTuple):
    """The code's verdicts on some rows. Where it gave none, the score is NaN."""

    scores: Floats
    passed: Flags

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "Scores":
        scores = np.array([verdict.score for verdict in verdicts], dtype=float)
        return cls(scores, np.array([verdict.passed for verdict in verdicts], dtype=bool))

    def on(self, side: int) -> Flags:
        flags: Flags = ~np.isnan(self.scores) & (self.passed == side)
        return flags

    def doubts(self) -> Floats:
        """The chance that each verdict is wrong, by its own score."""
        return np.where(self.passed, 1 - self.scores, self.scores)

    def bins(self) -> Indices:
        """Each verdict's bin on its own side."""
        return np.searchsorted(_DOUBT_EDGES, self.doubts())

    def rescaled(self, opinions: Floats, weights: Floats | None = None) -> Floats:
        """Each output's chance of being good: its score, fitted to the opinions (NaN: none)."""
        from sklearn.linear_model import LogisticRegression

        judged = ~np.isnan(opinions)
        scores = np.nan_to_num(self.scores, nan=0.5).clip(0.002, 0.998)
        if len(set(opinions[judged])) < 2:
            return scores
        log_odds = logit(scores).reshape(-1, 1)
        weights = None if weights is None else weights[judged]
        fit = LogisticRegression(C=10).fit(log_odds[judged], opinions[judged], weights)
        chances: Floats = fit.predict_proba(log_odds)[:, 1]
        return chances

    def totals(self, weights: Flags | Floats) -> Floats:
        """The sum of the rows' weights, by side and bin."""
        counted = np.where(np.isnan(self.scores), 0.0, weights)
        totals = np.bincount(self.passed * BINS + self.bins(), counted, minlength=2 * BINS)
        return totals.reshape(2, BINS).astype(float)


def charge(chances: Floats, reserve: float) -> Floats:
    """What a caught error adds to the bill: a little more than the errors that it stands for."""
    bet = _bet(reserve)
    stake = (1 - (1 - chances) * math.exp(bet)) / chances
    return -np.log(stake) / bet


def allocate(
    rows: Floats, error_rates: Floats, reserve: float, bill: float, most_charge: float
) -> Floats:
    """Each bin's chance of a check, for the fewest checks whose expected bill is at most `bill`.

    No caught error may cost more than `most_charge`.
    """
    if reserve <= 0 or min(bill, most_charge) <= 0:
        return np.ones_like(rows)
    options = np.append(1 - np.exp(-_bet(reserve) * _MULTIPLES), 1.0)
    charges = charge(options, reserve)
    affordable = charges <= most_charge
    options, charges = options[affordable], charges[affordable]

    bills = np.outer(error_rates, options * charges)  # For one row, by bin and option.
    costs = options + _PRICES[:, None, None] * bills
    choices = costs.argmin(axis=2)  # By price and bin.
    expected = bills[np.arange(len(rows)), choices] @ rows
    within = np.flatnonzero(expected <= bill)
    if not len(within):
        return np.ones_like(rows)
    chances: Floats = options[choices[within[0]]]
    return chances


def error_rates(checked: Floats, wrong: Floats) -> Floats:
    """Each bin's error rate. A bin with few checks leans on its neighbours, and towards a half."""
    near_checked = np.convolve(checked, _NEIGHBOURS, "same")
    near_wrong = np.convolve(wrong, _NEIGHBOURS, "same")
    rates: Floats = (near_wrong + 0.5) / (near_checked + 1)
    return rates


def _bet(reserve: float) -> float:
    return min(_LOG_ODDS / reserve, 10.0)
