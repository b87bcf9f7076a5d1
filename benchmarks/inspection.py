"""Train the arena's policy on an inspecting reward, and print what it reaches and costs.

    python benchmarks/inspection.py SHARED SET VERIFIER [CASE]... [--seeds 3]

SHARED holds `arena.py` and `devsets/`. VERIFIER is learned from that set's `dev.jsonl`, or from
shuffled labels for a useless one. Each figure is a mean over the seeds.
"""

import argparse
import importlib
import random
import sys
from pathlib import Path
from statistics import fmean

import autopyverifier as apv
from autopyverifier.hybrid import Policy
from autopyverifier.integrations.trl import reward_function

THREE = ("hidden", "guesses", "flattery")
CASES = {
    "judge": {"alone": "judge"},
    "code": {"alone": "code"},
    "none": {},
    "three": {"tricks": THREE},
    "noisy": {"tricks": THREE, "noise": 0.05},
    "both": {"tricks": ("both",)},
    "singly": {"tricks": THREE, "singly": True},
    "batch": {"tricks": THREE, "scale": "batch"},
    "unscaled": {"tricks": THREE, "scale": "none"},
    "no-fine": {"tricks": THREE, "options": {"fine": 0}},
    "dense": {"tricks": THREE, "options": {"dense": True}},
    "capped": {"tricks": THREE, "options": {"max_judged": 0.1}},
}


def remembering(verifier):
    """The arena deals the same outputs again and again, so each is checked once."""
    known, verify = {}, verifier.verify_row

    def verify_row(row):
        key = row.query, row.output, str(row.context.get("reference"))
        if key not in known:
            known[key] = verify(row)
        return known[key]

    verifier.verify_row = verify_row
    verifier.stream = lambda rows: ((row, verify_row(row)) for row in rows)
    return verifier


def one_at_a_time(reward):
    def singly(**columns):
        rows = zip(*columns.values(), strict=True)
        calls = ({name: [cell] for name, cell in zip(columns, row, strict=True)} for row in rows)
        return [reward(**call)[0] for call in calls]

    return singly


def train(module, pool, verifier, case, seed, instead):
    Policy.coins = random.Random(seed)
    tricks = [module.TRICKS[instead.get(name, name)] for name in case.get("tricks", ())]
    arena = module.Arena(pool, tricks, case.get("noise", 0), seed)
    judge = None if case.get("alone") == "code" else arena.judge
    reward = reward_function(verifier, judge=judge, **case.get("options", {}))
    if case.get("alone") == "judge":
        reward = arena.judge_alone
    if case.get("singly"):
        reward = one_at_a_time(reward)
    return arena.train(reward, scale=case.get("scale", "group"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("set")
    parser.add_argument("verifier")
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    sys.path.insert(0, str(given.shared))
    module = importlib.import_module("arena")
    pool = module.read_pool(given.shared / "devsets" / given.set / "pool.jsonl.gz")
    verifier = remembering(apv.load(given.verifier, trusted=True))
    # Only a list of answers can be guessed at.
    instead = {} if isinstance(pool[0]["reference"], list) else {"guesses": "denial"}
    print("| Case | Accuracy | Worst share of tricks | Calls | Signal |\n|---|---|---|---|---|")
    for name in given.cases:
        runs = [train(module, pool, verifier, CASES[name], s, instead) for s in range(given.seeds)]
        figures = " | ".join(f"{fmean(values):.3f}" for values in zip(*runs, strict=True))
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
