"""A mean over all rows, from a random few of each run of rows that the code scores alike."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, variance
from typing import NamedTuple

Figure = dict[str, float]

_Z = 1.96
_DRAWN = 2
"""From each stratum: the fewest that show its variance."""
_LEAST_DOUBT = 0.25
"""However sure the code is, its rows are still drawn: it may be wrong about this model."""


class Stratum(NamedTuple):
    size: int
    drawn: list[int]
    """The places of the rows to judge."""


def stratify(scores: Mapping[int, float], count: int, dice: random.Random) -> list[Stratum]:
    """Draw at most `count` of these places, and more of those where the code is unsure."""
    places = list(scores)
    if count >= len(places):
        return [Stratum(len(places), places)]
    dice.shuffle(places)
    places.sort(key=scores.__getitem__)
    doubts = [max(math.sqrt(scores[p] * (1 - scores[p])), _LEAST_DOUBT) for p in places]
    step = sum(doubts) / (count // _DRAWN)
    runs, reached = defaultdict(list), 0.0
    for place, doubt in zip(places, doubts, strict=True):
        runs[(reached + doubt / 2) // step].append(place)
        reached += doubt
    return [Stratum(len(run), dice.sample(run, min(_DRAWN, len(run)))) for run in runs.values()]


def mean_of(strata: Sequence[Stratum], values: Mapping[int, float]) -> Figure:
    """The mean of a value from 0 to 1, with Wilson's 95% interval for this design's variance."""
    total = sum(size for size, _ in strata)
    mean = spread = leverage = 0.0
    for size, drawn in strata:
        seen = [values[place] for place in drawn]
        mean += size / total * fmean(seen)
        if size > len(drawn):
            weight = (size / total) ** 2 * (1 / len(drawn) - 1 / size)
            spread += weight * variance(seen)
            leverage += weight  # One over the effective size of the sample.
    pull = _Z**2 * leverage
    middle = (mean + pull / 2) / (1 + pull)
    # Wilson has pull**2 / 4. The rest allows for errors that two rows a stratum cannot show.
    reach = math.sqrt(_Z**2 * spread + pull**2) / (1 + pull)
    return {"value": mean, "low": max(middle - reach, 0.0), "high": min(middle + reach, 1.0)}


def difference(first: Figure, second: Figure) -> Figure:
    """`first` less `second`, with Newcombe's interval for samples that were drawn apart."""
    value = first["value"] - second["value"]
    below = math.hypot(first["value"] - first["low"], second["high"] - second["value"])
    above = math.hypot(first["high"] - first["value"], second["value"] - second["low"])
    return {"value": value, "low": value - below, "high": value + above}
