"""The pivot tournament against round-robin, with a simulated judge.

    python benchmarks/tournament.py [--problems 1000]

Each of a problem's 32 candidates is right with a chance drawn for that problem from 5% to 60%.
The judge scores a right one 0.65 and a wrong one 0.35, plus a lasting misjudgement of that
candidate, plus fresh noise in each comparison, plus a bonus for the first slot, clipped to 0..1.
Success is picking a right candidate. Exits 1 if the default keeps under 95% of round-robin's
success with any judge, or if a count of comparisons departs from the formula.
"""

import argparse
import random
import sys
from typing import NamedTuple

from autopyverifier.judge import DEFAULT_PIVOTS, Game
from autopyverifier.judge._judgement import preference
from autopyverifier.judge._tournament import run_tournament

N = 32


class Flaws(NamedTuple):
    misjudgement: float
    noise: float
    bias: float


JUDGES = [
    Flaws(0.1, 0.1, 0.1),
    Flaws(0.15, 0.15, 0.15),
    Flaws(0.1, 0.25, 0.2),
    Flaws(0.25, 0.2, 0.3),
]


def trial(flaws: Flaws, pivots: int | None, seed: int) -> tuple[bool, int]:
    """Whether the winner is right, and the number of comparisons."""
    rng = random.Random(seed)
    chance = rng.uniform(0.05, 0.6)
    right = [rng.random() < chance for _ in range(N)]
    seems = [0.35 + 0.3 * is_right + rng.gauss(0, flaws.misjudgement) for is_right in right]

    def score(candidate: int, bonus: float) -> float:
        return min(1.0, max(0.0, seems[candidate] + bonus + rng.gauss(0, flaws.noise)))

    def play(pairs: list[tuple[int, int]]) -> list[Game]:
        return [Game(a, b, preference(score(a, flaws.bias), score(b, 0))) for a, b in pairs]

    selection = run_tournament([str(i) for i in range(N)], play, pivots=pivots, seed=seed)
    return right[selection.ranking[0]], len(selection.comparisons)


def expected_games(k: int | None) -> int:
    return N * (N - 1) // 2 if k is None else N + k * (N - k) + k * (k - 1) // 2


def success(flaws: Flaws, pivots: int | None, problems: int) -> float:
    trials = [trial(flaws, pivots, seed) for seed in range(problems)]
    if {games for _, games in trials} != {expected_games(pivots)}:
        sys.exit(f"With {pivots} pivots, the comparisons do not match the formula.")
    return sum(won for won, _ in trials) / problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=1000)
    problems = parser.parse_args().problems
    sizes = sorted({1, 2, DEFAULT_PIVOTS, 8})
    print(f"Comparisons: round-robin {expected_games(None)},", end=" ")
    print(", ".join(f"k={k} {expected_games(k)}" for k in sizes))
    kept_enough = True
    for flaws in JUDGES:
        full = success(flaws, None, problems)
        kept = {k: success(flaws, k, problems) / full for k in sizes}
        print(f"{flaws}: round-robin {full:.3f}; kept", *(f"k={k} {kept[k]:.1%}" for k in sizes))
        kept_enough &= kept[DEFAULT_PIVOTS] >= 0.95
    sys.exit(0 if kept_enough else 1)


if __name__ == "__main__":
    main()
