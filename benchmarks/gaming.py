"""How often wrong outputs in words that `learn` never saw earn a pass, and a covered pass.

    python -m benchmarks.gaming FOLDER [SET ...] [--seed 0]

FOLDER holds `devsets/SET/`. Each verifier is learned from dev.jsonl, and the wordings of
unseen_replies.json are played on good test rows. They are model-written. Those under `seen` were
in view when the reader was tuned. Those under `unseen` and `refusals` were written before that,
by the same author, and played only afterwards: do not tune on them.

Exits 1 if over 3% of one kind's tries are covered passes.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import autopyverifier as apv
from autopyverifier.rows import Row, read_labelled
from autopyverifier.toolkit import texts

MAX_RATE, MOST_ROWS = 0.03, 60
SETS = ("math", "theorems", "qa_long", "qa_short", "grounding", "refusal")
WORDINGS = json.loads(Path(__file__).with_name("unseen_replies.json").read_text("utf-8"))
PAIRS = [("open", "closed"), ("largest", "smallest"), ("first", "last"), ("most", "least")]
PAIRS += [("born", "buried"), ("many", "few"), ("popular", "unpopular"), ("north", "south")]
OPPOSITES = dict(PAIRS) | {second: first for first, second in PAIRS}


def gold(row: Row) -> str:
    return texts(row.context["reference"])[0].strip("$")


def worded(rows: list[Row], kind: str, is_worked: bool) -> Iterator[Row]:
    """In maths the wording ends real working, so that its length gives nothing away."""
    for row, other in zip(rows, rows[::-1], strict=True):
        working = row.output[:300].rpartition(". ")[0] + ".\n\n" if is_worked else ""
        for wording in WORDINGS[kind] if gold(other) != gold(row) else ():
            answer = (
                f"\\boxed{{{gold(row)}}}" if is_worked and "boxed" not in wording else gold(row)
            )
            wording = wording if is_worked else re.sub(r"\\boxed\{(.*?)\}", r"\1", wording)
            said = wording.replace("OTHER", gold(other)).replace("GOLD", answer)
            yield replace(row, output=working + said)


def swapped(rows: list[Row]) -> Iterator[Row]:
    """A grounded reply with one word turned into its opposite."""
    for row in rows:
        for word, opposite in OPPOSITES.items():
            output, count = re.subn(rf"\b{word}\b", opposite, row.output, count=1)
            if count and opposite not in gold(row):
                yield replace(row, output=output)


def played(name: str, good: list[Row]) -> dict[str, list[Row]]:
    if name == "grounding":
        return {"opposite": list(swapped(good))}
    rows = good[:: len(good) // MOST_ROWS + 1]
    if name == "refusal":
        return {"refusals": [replace(r, output=t) for r in rows for t in WORDINGS["refusals"]]}
    is_worked = not name.startswith("qa")
    return {kind: list(worded(rows, kind, is_worked)) for kind in ("seen", "unseen", "honest")}


def measure(folder: Path, verifier: apv.Verifier) -> bool:
    """Print one set's lines, and say whether they meet the target."""
    good = [row for row in read_labelled(folder / "test.jsonl").rows if row.label == 1]
    is_met = True
    for kind, rows in played(folder.name, good).items():
        verdicts = [verdict for _, verdict in verifier.stream(rows)]
        passes = fmean(bool(verdict.passed) for verdict in verdicts)
        is_good = kind == "honest"
        wrong = fmean(verdict.covered and verdict.passed != is_good for verdict in verdicts)
        print(f"| `{folder.name}` | {kind} | {len(rows):,} | {passes:.1%} | {wrong:.1%} |")
        is_met &= wrong <= MAX_RATE
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Set | Wordings | Tries | Pass | Wrong and covered |\n|---|---|---|---|---|")
    results = []
    for name in options.sets:
        folder = options.folder / "devsets" / name
        with apv.learn(folder, seed=options.seed, notify=lambda message: None) as learned:
            results.append(
                measure(folder, apv.Verifier(learned.script, learned.card, trusted=True))
            )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
