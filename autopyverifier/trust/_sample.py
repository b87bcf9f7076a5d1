"""Rows that are judged by chance: what they prove of the others, and where to spend the checks.

Each row is checked with a chance that is set before its coin is tossed. A check that catches a
wrong verdict adds `charge(chance, reserve)` to a bill. Then, except one time in twenty, the wrong
verdicts that got through never number more than the bill plus the reserve.

Proof: with `bet = log(20) / reserve`, a wrong row multiplies `exp(bet * (through - bill))` by 1 on
average, and a right row leaves it alone. By Ville's inequality it reaches 20 with a chance of at
most 1/20. Only the coins are random, so the rows may drift, repeat or come in groups.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import logit

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.errors import InputError
from autopyverifier.verifier import Verdict

FAILS, PASSES = SIDES = (0, 1)
_LOG_ODDS = math.log(20)  # One time in twenty for each side is one in ten for the two.

_DOUBT_EDGES = (0.004, 0.008, 0.015, 0.03, 0.05, 0.08, 0.12, 0.18, 0.25, 0.33, 0.42)
BINS = len(_DOUBT_EDGES) + 1
"""The score bins on each side, from the surest to the least sure."""

_MULTIPLES = np.geomspace(1.15, 24, 18)  # Of the least chance that has a finite charge.
_PRICES = np.geomspace(0.5, 500, 48)  # What one wrong verdict is worth, in judge calls.


class Drawn(Protocol):
    """A router's case."""

    code: Verdict
    chance: float
    judged: Verdict | None
    verdict: Verdict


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


@dataclass
class Sample:
    """The code's verdicts on some rows, each row's chance of a check, and what the checks found."""

    scores: Floats
    """NaN where the code gave no verdict."""
    passed: Flags
    chances: Floats
    asked: Flags
    opinions: Floats
    """The judge's: 1 for a pass, 0 for a fail, and NaN where it gave none."""

    @classmethod
    def of(cls, cases: Sequence[Drawn]) -> "Sample":
        asked = np.array([case.judged is not None for case in cases], bool)
        opinions = np.array([case.verdict.passed for case in cases], float)
        return cls(
            np.array([case.code.score for case in cases], float),
            np.array([case.code.passed for case in cases], bool),
            np.array([case.chance for case in cases], float),
            asked,
            np.where(asked, opinions, np.nan),
        )

    @property
    def answered(self) -> Flags:
        return ~np.isnan(self.opinions)

    @property
    def wrong(self) -> Flags:
        """Where the judge overruled the code."""
        return np.equal(self.opinions, ~self.passed)

    @property
    def weights(self) -> Floats:
        """How many rows each judgement stands for."""
        return self.answered / np.where(self.answered, self.chances, 1)

    def passes(self) -> int:
        """By the judge wherever it was asked, and by the code elsewhere."""
        return int(np.where(self.asked, self.opinions == 1, self.passed).sum())

    def on(self, side: int) -> Flags:
        flags: Flags = ~np.isnan(self.scores) & (self.passed == side)
        return flags

    def doubts(self) -> Floats:
        """The chance that each verdict is wrong, by its own score."""
        return np.where(self.passed, 1 - self.scores, self.scores)

    def bins(self) -> Indices:
        """Each verdict's bin on its own side."""
        return np.searchsorted(_DOUBT_EDGES, self.doubts())

    def rescaled(self, weights: Floats | None = None) -> Floats:
        """Each output's chance of being good: its score, fitted to the judge's opinions."""
        from sklearn.linear_model import LogisticRegression

        judged = self.answered
        scores = np.nan_to_num(self.scores, nan=0.5).clip(0.002, 0.998)
        if len(set(self.opinions[judged])) < 2:
            return scores
        log_odds = logit(scores).reshape(-1, 1)
        heavy = 10 * (1 if weights is None else weights)  # This lightens the default penalty.
        fit = LogisticRegression().fit(log_odds[judged], self.opinions[judged], heavy)
        chances: Floats = fit.predict_proba(log_odds)[:, 1]
        return chances

    def totals(self, weights: Flags | Floats) -> Floats:
        """The sum of the rows' weights, by side and bin."""
        counted = np.where(np.isnan(self.scores), 0.0, weights)
        totals = np.bincount(self.passed * BINS + self.bins(), counted, minlength=2 * BINS)
        return totals.reshape(2, BINS).astype(float)


def bin_of(score: float, passed: bool) -> int:
    return bisect_left(_DOUBT_EDGES, 1 - score if passed else score)


def charge(chances: Floats, reserve: Floats | float) -> Floats:
    """What a caught error adds to the bill: a little more than the errors that it stands for."""
    bet = _bet(reserve)
    stake = (1 - (1 - chances) * np.exp(bet)) / chances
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


def _bet(reserve: Floats | float) -> Floats:
    return np.minimum(_LOG_ODDS / reserve, 10.0)
