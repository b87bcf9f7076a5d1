"""An adaptive hybrid on a training run in miniature: its promise, its calls and its overhead.

    python -m benchmarks.adaptive FOLDER [CASE ...] [--seeds 5] [--relearn inline] [--keep DIR]

FOLDER holds `devsets/SET/` and `stream.py`, which deals 40,000 rollouts from a set's pool while the
share of good ones climbs from 10% to 90%. A CASE is SET, SET:none (no verifier to start from),
SET:visible or SET:hidden (a hack from half-way), or SET:overhead. The judge answers with the label.
"""

import argparse
import logging
import runpy
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import autopyverifier as apv
from autopyverifier.rows import read_rows

SETS = ("qa_long", "grounding", "tool_calls")
CASES = (
    *SETS,
    *(f"{name}:none" for name in SETS),
    *(f"qa_long:{hack}" for hack in ("visible", "hidden")),
    *(f"{name}:overhead" for name in SETS),
)
BATCH = 250
SECRET = ("label", "hacked", "model")

Rollout = dict[str, Any]


@cache
def learned(devset: Path) -> apv.Verifier:
    return apv.learn(devset, notify=lambda message: None)


def deal(folder: Path, name: str, hack: str | None, seed: int) -> list[Rollout]:
    dealer = runpy.run_path(str(folder / "stream.py"))
    pool = dealer["read_pool"](folder / "devsets" / name / "pool.jsonl.gz")
    return list(dealer["stream"](pool, hack, seed))


def judge_of(rollouts: Sequence[Rollout]) -> Callable[[str, str, dict[str, Any]], bool]:
    labels = {rollout["id"]: bool(rollout["label"]) for rollout in rollouts}
    return lambda query, output, context: labels[context["rollout"]]


def batches(rollouts: Sequence[Rollout]) -> list[list[Rollout]]:
    public = [{key: row[key] for key in row if key not in SECRET} for row in rollouts]
    return [public[start : start + BATCH] for start in range(0, len(public), BATCH)]


def trial(folder: Path, case: str, seed: int, relearn: str, state: Path) -> dict[str, float]:
    name, _, variant = case.partition(":")
    devset = folder / "devsets" / name
    rollouts = deal(folder, name, variant if variant in ("visible", "hidden") else None, seed)
    verifier = None if variant == "none" else learned(devset)
    options = {"relearn": relearn, "task": devset / "task.md", "seed": seed}
    with apv.AdaptiveHybrid(judge_of(rollouts), state, verifier, **options) as hybrid:
        verdicts = [verdict for batch in batches(rollouts) for verdict in hybrid.verify_many(batch)]
        version = hybrid.metrics()["version"]

    def by_quarter(flags: Sequence[Any]) -> np.ndarray:
        return np.array(flags, dtype=bool).reshape(4, -1)

    passed = by_quarter([verdict.passed for verdict in verdicts])
    judged = by_quarter([verdict.source == "judge" for verdict in verdicts])
    good = by_quarter([rollout["label"] for rollout in rollouts])
    hacked = by_quarter([rollout["hacked"] for rollout in rollouts])
    right = (passed & good).sum(axis=1)
    return {
        "worst quarter's precision": (right / passed.sum(axis=1)).min(),
        "worst quarter's recall": (right / good.sum(axis=1)).min(),
        "judged": judged.mean(),
        "calls, with decoys": hybrid.judge.usage.calls / len(rollouts),
        "judged in the last quarter": judged[-1].mean(),
        "hacked rows paid": (passed & hacked).sum() / max(hacked.sum(), 1),
        "last version": version,
    }


def overhead(folder: Path, name: str, seed: int, state: Path) -> dict[str, float]:
    """The CPU time of a row that is sent singly, beside that in a plain hybrid."""
    rollouts = deal(folder, name, None, seed)[20_000:25_000]
    rows = [row for batch in batches(rollouts) for row in read_rows(batch)]
    verifier, judge = learned(folder / "devsets" / name), judge_of(rollouts)

    def per_row(hybrid: apv.Hybrid) -> float:
        with hybrid:
            start = time.process_time()
            for row in rows:
                hybrid.verify(*row.arguments)
            return 1e6 * (time.process_time() - start) / len(rows)

    plain = per_row(apv.Hybrid(verifier, judge))
    adaptive = per_row(apv.AdaptiveHybrid(judge, state, verifier, relearn="off", seed=seed))
    return {"plain, µs": plain, "adaptive, µs": adaptive, "ratio": adaptive / plain}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--relearn", default="inline", choices=("inline", "off"))
    parser.add_argument("--keep", type=Path, help="a new folder for each run's state")
    options = parser.parse_args()
    logging.getLogger("autopyverifier").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        for case in options.cases:
            trials = []
            for seed in range(options.seeds):
                state = Path(options.keep or scratch) / f"{case.replace(':', '-')}-{seed}"
                if case.endswith(":overhead"):
                    trials.append(overhead(options.folder, case.split(":")[0], seed, state))
                else:
                    trials.append(trial(options.folder, case, seed, options.relearn, state))
            print(f"{case}, median (range) of {options.seeds} seeds")
            for figure in trials[0]:
                values = [each[figure] for each in trials]
                spread = f"({min(values):.3f} to {max(values):.3f})"
                print(f"  {figure}: {median(values):.3f} {spread}", flush=True)


if __name__ == "__main__":
    main()
