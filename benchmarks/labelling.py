"""How many of a judge's wrong labels `label --pick` finds.

python benchmarks/labelling.py SETS/qa_long/pool.jsonl.gz

The judge is simulated: it gives the published label, flipped on a random tenth of the rows. The
verifier is learned from those labels alone.
"""

import argparse
import json
import random
from itertools import islice
from pathlib import Path

import autopyverifier as apv
from autopyverifier.labelling import Book, Picker
from autopyverifier.rows import read_labelled, read_partly_labelled

ROWS, FLIPPED, PICKS = 3000, 300, 100


def ignore(message: str) -> None:
    pass


def found(data: Path, seed: int) -> dict[str, int]:
    chance = random.Random(seed)
    rows = chance.sample(read_labelled(data).rows, ROWS)
    flipped = {row.id for row in chance.sample(rows, FLIPPED)}
    records = []
    for row in rows:
        is_good = (row.label == 1) != (row.id in flipped)
        records.append({**row.record, "label": int(is_good)})
    book = Book(read_partly_labelled(records), None, ignore)
    with apv.learn(records, seed=seed, notify=ignore) as verifier:
        offers = islice(Picker(book, verifier).offers(set()), PICKS)
    sources = [source for key, source in offers if book.rows[key].id in flipped]
    return {"seed": seed, "found": len(sources), "of_those_at_random": sources.count("random")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"at least {ROWS} labelled rows")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for seed in range(options.seeds):
        print(json.dumps(found(options.data, seed)), flush=True)
