"""Replay recorded model-written checks through the search.

    python -m benchmarks.replay FOLDER [SET ...] [--seed 0]

FOLDER holds `devsets/SET/` (task.md, dev.jsonl, test.jsonl) and `proposals/SET/NN.py`. A fake HTTP
server answers the first prompt with three of a set's files, in order, and each later one with two.
The replies ignore the prompts, so this measures the search and not the prompts.
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

import autopyverifier as apv
from autopyverifier.rows import read_labelled
from autopyverifier.trust import macro_f1
from tests.fakes import FakeServer, Request

SEEDS, CHILDREN = 3, 2


@dataclass(frozen=True)
class Result:
    macro_f1: float
    lines: int
    written: int
    """How many of the verifier's checks came from the replies."""
    others: int


def replies_from(folder: Path) -> list[str]:
    blocks = [f"````python\n{path.read_text()}````" for path in sorted(folder.glob("*.py"))]
    steps = [blocks[start : start + CHILDREN] for start in range(SEEDS, len(blocks), CHILDREN)]
    return ["\n\n".join(step) for step in (blocks[:SEEDS], *steps)]


def on_test(verifier: apv.Verifier, devset: Path) -> Result:
    """A row without a verdict counts as wrong."""
    rows = read_labelled(devset / "test.jsonl", notify=lambda message: None).rows
    with verifier:
        verdicts = verifier.verify_many(rows)
    passed = [
        not row.label if verdict.passed is None else verdict.passed
        for row, verdict in zip(rows, verdicts, strict=True)
    ]
    origins = [check["origin"] for check in verifier.card["checks"]]
    written = origins.count("model")
    score = macro_f1([row.label for row in rows], passed)
    return Result(score, verifier.card["code_lines"], written, len(origins) - written)


def replay(folder: Path, name: str, seed: int = 0, builtin: bool = True) -> Result:
    devset = folder / "devsets" / name
    replies = replies_from(folder / "proposals" / name)
    remaining = iter(replies)

    def answer(request: Request) -> str:
        return "No change." if "Mend each of these files" in request.text else next(remaining)

    with FakeServer(answer) as server:
        verifier = apv.learn(
            devset,
            model="replay",
            base_url=server.url,
            budget=len(replies) - 1,
            builtin=builtin,
            seed=seed,
            notify=lambda message: None,
        )
    return on_test(verifier, devset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ["AUTOPYVERIFIER_CACHE"] = "off"
    os.environ.pop("OPENAI_API_KEY", None)
    print("| Set | Macro-F1 | Lines | Replayed checks | Built-in checks |\n|---|---|---|---|---|")
    for name in options.sets or sorted(p.name for p in (options.folder / "proposals").iterdir()):
        result = replay(options.folder, name, options.seed)
        counts = f"{result.lines} | {result.written} | {result.others}"
        print(f"| `{name}` | {result.macro_f1:.3f} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
