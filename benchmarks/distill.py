"""The judge calls of `distill`, beside those of BARGAIN, at a precision and recall of 0.95.

    pip install bargain
    python -m benchmarks.distill FOLDER [SET ...] [--seeds 5]

FOLDER holds `devsets/SET/` with `pool.jsonl.gz`. The judge answers with the label. `distill` starts
with nothing. BARGAIN is given a verifier learned from `dev.jsonl`, whose labels are not counted.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
from BARGAIN import BARGAIN_PR, Oracle, Proxy

import autopyverifier as apv
from autopyverifier.hybrid import Recorded
from autopyverifier.rows import read_labelled

SETS = ("qa_long", "grounding", "tool_calls")
TARGET = 0.95

Outcome = tuple[np.ndarray, int]
"""Which rows passed, and how many went to the judge."""


def run_distill(devset: Path, seed: int) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        result = apv.distill(
            devset / "pool.jsonl.gz",
            Recorded("label"),
            out=out,
            task=devset / "task.md",
            precision=TARGET,
            recall=TARGET,
            seed=seed,
            notify=lambda message: None,
        )
    return np.array([bool(verdict) for verdict in result.verdicts]), result.calls


def run_bargain(scores: Sequence[float], good: np.ndarray, seed: int) -> Outcome:
    class Code(Proxy):
        def proxy_func(self, place: int) -> tuple[bool, float]:
            score = scores[int(place)]
            return score >= 0.5, max(score, 1 - score)

    class Label(Oracle):
        def oracle_func(self, place: int, guess: object) -> tuple[bool, bool]:
            label = bool(good[int(place)])
            return label == guess, label

    oracle = Label(verbose=False, max_workers=1)
    code = Code(verbose=False, max_workers=1)
    bargain = BARGAIN_PR(code, oracle, delta=0.1, target=TARGET, verbose=False, seed=seed)
    passed = np.zeros(len(good), bool)
    passed[np.array(bargain.process(list(range(len(good)))), dtype=int)] = True
    return passed, oracle.get_number_preds()


def describe(outcomes: Sequence[Outcome], good: np.ndarray) -> str:
    shares = [calls / len(good) for _, calls in outcomes]
    precisions = [good[passed].mean() for passed, _ in outcomes]
    recalls = [passed[good].mean() for passed, _ in outcomes]
    spread = f"{min(shares):.1%} to {max(shares):.1%}"
    judged = f"{median(shares):.1%} ({spread})"
    return f"{judged} | {min(precisions):.3f} | {min(recalls):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print("| Pool | Method | Rows judged: median (range) | Worst precision | Worst recall |")
    print("|---|---|---|---|---|")
    for name in options.sets:
        devset = options.folder / "devsets" / name
        rows = read_labelled(devset / "pool.jsonl.gz").rows
        good = np.array([row.label == 1 for row in rows])
        with apv.learn(devset, notify=lambda message: None) as verifier:
            verdicts = [verdict for _, verdict in verifier.stream(rows)]
        scores = [0.5 if verdict.score is None else verdict.score for verdict in verdicts]
        ours = [run_distill(devset, seed) for seed in range(options.seeds)]
        theirs = [run_bargain(scores, good, seed) for seed in range(options.seeds)]
        print(f"| `{name}` | `distill` | {describe(ours, good)} |")
        print(f"| `{name}` | BARGAIN | {describe(theirs, good)} |", flush=True)


if __name__ == "__main__":
    main()
