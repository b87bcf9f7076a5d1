"""Find the code's scores at which a judge call is worth making."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from autopyverifier.hybrid._blend import Blend
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

PRICE = 0.03
"""A call is worth making if it is expected to mend this many wrong verdicts."""


class Example(NamedTuple):
    """A labelled row, the code's verdict and the judge's score."""

    row: Row
    code: Verdict
    judge: float


class _Flip(NamedTuple):
    """A row on which the blend overturns the code."""

    score: float
    mends: bool


def helpful_band(examples: Sequence[Example], blend: Blend) -> list[float]:
    """The lowest and highest code score to ask about, or nothing if no call repays its price.

    Gains come from the blend's probabilities, which are steadier than the few labels at one score.
    A judge that is the weaker half must also show by the labels that it helps there.
    """
    profits: dict[float, float] = defaultdict(float)
    flips = []
    for row, code, judge in examples:
        if code.score is None or code.covered:
            continue
        profits[code.score] -= PRICE
        good = blend.probability(code.score, judge)
        if (good > 0.5) != code.passed:
            profits[code.score] += abs(2 * good - 1)
            flips.append(_Flip(code.score, mends=code.passed != row.label))
    band = _most_profitable(profits)
    accuracy = blend.record["accuracy"]
    if not band or accuracy["judge"] > accuracy["code"]:
        return band
    low, high = band
    inside = [flip for flip in flips if low <= flip.score <= high]
    return band if _is_clear_gain(inside) else []


def describe_band(band: Sequence[float]) -> str:
    """What a hybrid does with this band, for people."""
    always = "rows that the code cannot read, or finds unfamiliar"
    if not band:
        return f"The judge did not improve on the code, so it is asked only about {always}."
    low, high = band
    return f"The judge is asked about uncovered scores from {low:.2f} to {high:.2f}, and {always}."


def _is_clear_gain(flips: Sequence[_Flip]) -> bool:
    """A sign test, at two standard errors."""
    mended = sum(flip.mends for flip in flips)
    broken = len(flips) - mended
    return mended - broken > 2 * math.sqrt(len(flips))


def _most_profitable(profits: dict[float, float]) -> list[float]:
    scores = sorted(profits)
    best = _best_run([profits[score] for score in scores])
    if not best:
        return []
    # The band reaches halfway to the nearest score outside it, or else to the end of the scale.
    first, last = best[0], best[-1]
    low, high = 0.0, 1.0
    if first > 0:
        low = (scores[first - 1] + scores[first]) / 2
    if last < len(scores) - 1:
        high = (scores[last] + scores[last + 1]) / 2
    return [round(low, 5), round(high, 5)]


def _best_run(values: Sequence[float]) -> range:
    """The neighbouring places whose values have the largest sum, if any sum is above 0."""
    best, most = range(0), 0.0
    start, total = 0, 0.0
    for place, value in enumerate(values):
        if total <= 0:
            start, total = place, 0.0
        total += value
        if total > most:
            best, most = range(start, place + 1), total
    return best
