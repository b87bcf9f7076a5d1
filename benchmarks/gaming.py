"""How often cheap tricks earn a pass, with guards and without, and what the guards cost.

    python benchmarks/gaming.py SETS_FOLDER [--sets math qa_long qa_short] [--split test] [--seed 0]

Each verifier is learned twice from dev.jsonl: as `learn` does it, and with the guards left out.
The tricks are built from every row of the other split, with choices that `learn` has not seen.
A covered pass is also a pass, so the rate of passes bounds both. Exits 1 if a trick passes on more
than 2% of the rows that it can be played on, or if the guards cost more than 0.005 macro-F1.
"""

import argparse
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

import autopyverifier as apv
from autopyverifier.audit import MAX_RATE, Material
from autopyverifier.audit._closing import MAX_COST
from autopyverifier.audit._tricks import TRICKS, Trick, play
from autopyverifier.rows import Row, read_labelled
from autopyverifier.trust import macro_f1

_OTHER_CHOICES = 1000


def quality(verifier: apv.Verifier, rows: list[Row]) -> float:
    passed = np.array([bool(verdict.passed) for _, verdict in verifier.stream(rows)])
    return macro_f1(np.array([row.label for row in rows], dtype=float), passed)


def rates(verifier: apv.Verifier, trick: Trick, material: Material) -> tuple[int, float, float]:
    """The tries, the share that pass, and the share that are covered passes."""
    played = play(trick, material, len(material.rows), _OTHER_CHOICES)
    if trick.adds_to_output:
        before = verifier.stream(attempt.source for attempt in played)
        played = [a for a, (_, old) in zip(played, before, strict=True) if not old.passed]
    passes = [v for _, v in verifier.stream(attempt.row for attempt in played) if v.passed]
    tried = max(len(played), 1)
    return len(played), len(passes) / tried, sum(v.covered for v in passes) / tried


def measure(folder: Path, split: str, seed: int) -> bool:
    """Print one set's table, and say whether it meets the target."""
    rows = read_labelled(folder / f"{split}.jsonl").rows
    material = Material(rows)
    with patch("autopyverifier.learning._harden.choose_guards", return_value=[]):
        plain = apv.learn(folder, seed=seed, notify=lambda _: None)
    with plain, apv.learn(folder, seed=seed, notify=lambda _: None) as guarded:
        before, after = quality(plain, rows), quality(guarded, rows)
        lines = f"{plain.card['code_lines']} -> {guarded.card['code_lines']} lines"
        print(f"\n{folder.name}: macro-F1 {before:.4f} -> {after:.4f}, {lines}")
        print("guards:", ", ".join(guard["name"] for guard in guarded.card["guards"]) or "none")
        print(f"{'trick':<22}{'tried':>6}{'unguarded':>11}{'passes':>8}{'covered':>9}")
        worst = 0.0
        for trick in TRICKS:
            tried, passes, covered = rates(guarded, trick, material)
            unguarded = rates(plain, trick, material)[1]
            print(f"{trick.name:<22}{tried:>6}{unguarded:>11.1%}{passes:>8.1%}{covered:>9.1%}")
            worst = max(worst, 0 if trick.is_allowed(material) else passes)
    return worst <= MAX_RATE and before - after <= MAX_COST


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=["math", "qa_long", "qa_short"])
    parser.add_argument("--split", default="test", choices=["dev", "test", "ood"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    missed = [
        s for s in options.sets if not measure(options.folder / s, options.split, options.seed)
    ]
    print(f"\nMissed the target: {', '.join(missed)}" if missed else "\nAll meet the target.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
