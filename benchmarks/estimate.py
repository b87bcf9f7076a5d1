"""How often `estimate`'s intervals hold a pool's true pass rate, and how wide they are.

    python benchmarks/estimate.py DEVSETS [--seeds 200] [--calls 300] [--verifiers FOLDER]

A verifier is learned from each set's `dev.jsonl`, or taken from `FOLDER/SET`. The judge answers
with the pool's label. The useless verifier gives the same verdicts, shuffled among the rows. The
judge alone is Wilson's interval on as many random rows. Exits 1 if under 93% of any model's
intervals hold its rate, or if the overall interval is over 0.65 as wide as the judge's alone.
"""

import argparse
import copy
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from scipy.stats import binomtest

import autopyverifier as apv
from autopyverifier.hybrid import Recorded
from autopyverifier.rows import Row, read_labelled

LEAST_HELD, WIDEST = 0.93, 0.65
ALL = "all"


def replaying(verifier: apv.Verifier, rows: list[Row], verdicts: list[apv.Verdict]) -> apv.Verifier:
    """The code gives the same verdicts for every seed, so it is run once."""
    replay = copy.copy(verifier)
    replay.stream = lambda _: zip(rows, verdicts, strict=True)
    return replay


def study(verifier: apv.Verifier, rows: list[Row], seeds: int, calls: int) -> tuple[dict, float]:
    """The share of intervals that hold each rate, and the overall one's mean width."""
    labels = defaultdict(list)
    for row in rows:
        labels[row.record["model"]].append(row.label)
        labels[ALL].append(row.label)
    truth = {name: fmean(each) for name, each in labels.items()}
    held, widths = Counter(), []
    for seed in range(seeds):
        found = apv.estimate(
            verifier, rows, Recorded("label"), max_calls=calls, slice="model", seed=seed
        )
        for name, figures in {ALL: found, **found["slices"]}.items():
            held[name] += figures["pass_rate"]["low"] <= truth[name] <= figures["pass_rate"]["high"]
        held["differences"] += fmean(
            each["pass_rate"]["low"]
            <= truth[each["first"]] - truth[each["second"]]
            <= each["pass_rate"]["high"]
            for each in found["differences"]
        )
        widths.append(found["pass_rate"]["high"] - found["pass_rate"]["low"])
    return {name: count / seeds for name, count in held.items()}, fmean(widths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devsets", type=Path)
    parser.add_argument("--sets", nargs="+", default=["qa_long", "grounding"])
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--calls", type=int, default=300)
    parser.add_argument("--verifiers", type=Path)
    options = parser.parse_args()
    met = True
    for name in options.sets:
        devset = options.devsets / name
        verifier = apv.load(options.verifiers / name) if options.verifiers else apv.learn(devset)
        rows = read_labelled(devset / "pool.jsonl.gz").rows
        verdicts = verifier.verify_many(rows)
        good = round(options.calls * fmean(row.label for row in rows))
        low, high = binomtest(good, options.calls).proportion_ci(method="wilson")
        shuffled = random.Random(0).sample(list(verdicts), len(verdicts))
        for kind, given in (("learned", verdicts), ("useless", shuffled)):
            replay = replaying(verifier, rows, given)
            held, width = study(replay, rows, options.seeds, options.calls)
            ratio = width / (high - low)
            shares = ", ".join(f"{model} {share:.1%}" for model, share in held.items())
            print(f"{name}, {kind}: ±{width / 2:.3f}, {ratio:.2f} of the judge's. Held: {shares}")
            met &= min(held.values()) >= LEAST_HELD and (kind == "useless" or ratio <= WIDEST)
    sys.exit(not met)


if __name__ == "__main__":
    main()
