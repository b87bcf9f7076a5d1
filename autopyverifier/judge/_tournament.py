"""Best of N from pairwise preferences: the Probabilistic Pivot Tournament, or round-robin."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from autopyverifier.errors import InputError

DEFAULT_PIVOTS = 4

Pair = tuple[int, int]


class Game(NamedTuple):
    """One comparison. The candidates are indices, in the order that the judge saw them."""

    first: int
    second: int
    preference: float | None
    """The probability that the first beats the second. None if the comparison failed."""
    error: str | None = None


Play = Callable[[list[Pair]], Iterable[Game]]
"""Plays one round, and returns its games in order."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Candidates from best to worst, by index."""

    ranking: tuple[int, ...]
    """A candidate whose every comparison failed is left out."""
    scores: tuple[float | None, ...]
    """Each candidate's mean preference over its games, in the order given. None if it had none."""
    comparisons: tuple[Game, ...]
    error: str | None = None
    """Set if any comparison failed. The ranking then rests on the others."""
    method: str | None = None
    """`sampled` if any comparison had to do without logprobs, or else `logprobs`."""

    @property
    def best(self) -> int | None:
        return self.ranking[0] if self.ranking else None


def run_tournament(
    candidates: Sequence[str], play: Play, *, pivots: int | None = DEFAULT_PIVOTS, seed: int = 0
) -> Selection:
    """Rank the candidates. Equal ones play as one. `pivots=None` plays every pair."""
    if not candidates:
        raise InputError("There are no candidates to select from.")
    if pivots is not None and pivots < 1:
        raise InputError(f"pivots must be at least 1; got {pivots}.")
    if len(set(candidates)) == 1:
        return Selection(tuple(range(len(candidates))), (None,) * len(candidates), ())
    # Sorting by text first makes the result independent of the order of the candidates.
    players = list(map(candidates.index, sorted(set(candidates))))
    random.Random(seed).shuffle(players)
    games = _pivot_tournament(players, play, pivots) if pivots else [*play(_round_robin(players))]
    mass = _win_mass(games)
    stands_for = list(map(candidates.index, candidates))
    order = _ranked(players, mass)
    ranking = [index for index, player in enumerate(stands_for) if player in mass]
    ranking.sort(key=lambda index: order.index(stands_for[index]))
    errors = [game.error for game in games if game.preference is None]
    error = f"{len(errors)} of {len(games)} comparisons failed: {errors[0]}" if errors else None
    return Selection(tuple(ranking), tuple(map(mass.get, stands_for)), tuple(games), error)


def _pivot_tournament(players: list[int], play: Play, count: int) -> list[Game]:
    """In the ring everyone takes each slot once, so a liking for one slot cancels."""
    ring = list(zip(players, players[1:] + players[:1], strict=True))
    games = list(play(ring))
    order = _ranked(players, _win_mass(games))
    pivots, others = order[:count], order[count:]
    pairs = _round_robin(pivots) + [
        (other, pivot) if (row + column) % 2 else (pivot, other)
        for row, other in enumerate(others)
        for column, pivot in enumerate(pivots)
    ]
    # A pair from the ring meets again the other way round: the same prompt would add nothing.
    played = set(ring)
    fresh = [(b, a) if (a, b) in played else (a, b) for a, b in pairs]
    return [*games, *play(fresh)]


def _round_robin(players: list[int]) -> list[Pair]:
    """Every pair once, with each player in the first slot for half of its games."""
    return [
        (a, b) if (i + j) % 2 else (b, a) for (i, a), (j, b) in combinations(enumerate(players), 2)
    ]


def _win_mass(games: list[Game]) -> dict[int, float]:
    wins = defaultdict(list)
    for game in games:
        if game.preference is not None:
            wins[game.first].append(game.preference)
            wins[game.second].append(1 - game.preference)
    return {player: fmean(shares) for player, shares in wins.items()}


def _ranked(players: list[int], mass: dict[int, float]) -> list[int]:
    return sorted(players, key=lambda player: -mass.get(player, -1.0))
