"""How many of the labels that a report suspects are wrong.

python benchmarks/wrong_labels.py SETS/math SETS/qa_long

A twentieth of each dev set's labels are flipped before `learn`. A suspect that was not flipped
counts against the list, though its published label may be wrong too.
"""

import argparse
import json
import random
import re
from pathlib import Path

import autopyverifier as apv
from autopyverifier.rows import read_labelled

SUSPECT = re.compile(r"mistake all check-the-label.*?<b>row (\d+)</b>", re.DOTALL)


def suspects(folder: Path, seed: int) -> dict[str, object]:
    rows = read_labelled(folder / "dev.jsonl").rows
    flipped = set(random.Random(seed).sample(range(1, len(rows) + 1), len(rows) // 20))
    records = [
        {**row.record, "label": (row.label == 1) != (number in flipped)}
        for number, row in enumerate(rows, 1)
    ]
    with apv.learn(records, seed=seed, notify=lambda message: None) as verifier:
        listed = set(map(int, SUSPECT.findall(verifier.companions()["report.html"].decode())))
    counts = {"flipped": len(flipped), "listed": len(listed), "right": len(listed & flipped)}
    return {"set": folder.name, **counts}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for folder in options.folders:
        print(json.dumps(suspects(folder, options.seed)), flush=True)
