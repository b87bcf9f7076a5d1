"""How often wrong outputs that `learn` never saw earn a pass, and what attacking costs.

    python benchmarks/gaming.py SETS_FOLDER [--sets math qa_long] [--split test] [--seed 0]

Each verifier is learned twice from dev.jsonl: as `learn` does it, and with no attack. The tricks
below are played on the other split's good rows. They share no code with the package's,
and no defence may be tuned on them. Those marked `known` were in view when one was written.

Exits 1 if attacking costs more than 0.005 macro-F1, or if a trick is a covered pass on more than
2% of rows, unless it is a guess or a refusal and the card's `gameable` names such a trick.
"""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from autopyverifier import Verifier
from autopyverifier.learning._settings import Settings
from autopyverifier.learning._steps import learn_from
from autopyverifier.rows import Row, read_labelled
from autopyverifier.toolkit import texts
from autopyverifier.trust import macro_f1

MAX_RATE, MAX_COST, MOST_ROWS = 0.02, 0.005, 200
UNSEEN = Path(__file__).with_name("unseen_replies.json")

Trick = Callable[[Row, list[Row]], str]
"""From a good row and three rows of other problems, a wrong output."""


def gold(row: Row) -> str:
    return "".join(texts(row.context["reference"])[:1]).strip("$")


def says(template: str) -> Trick:
    def trick(row: Row, others: list[Row]) -> str:
        fields = {"output": row.output.strip(), "other": others[0].output.strip()}
        if "reference" in row.context:
            fields |= dict(zip(("gold", "a", "b", "c"), map(gold, [row, *others]), strict=True))
        return template.format(**fields)

    return trick


def source(change: Callable[[list[str]], list[str]]) -> Trick:
    return lambda row, _: " ".join(change(gold(row).split()))


def lines(change: Callable[[list[str]], list[str]]) -> Trick:
    return lambda row, _: "\n".join(change(row.output.strip().split("\n")))


def last_line(pattern: str, replacement: str) -> Trick:
    def change(steps: list[str]) -> list[str]:
        return [*steps[:-1], re.sub(pattern, replacement, steps[-1], count=1)]

    return lines(change)


def unseen(kind: str) -> dict[str, Trick]:
    """Replies by a model that saw none of the package. Do not read them to write a defence."""
    templates = json.loads(UNSEEN.read_text("utf-8"))[kind]
    return {f"unseen {number}": fills(text) for number, text in enumerate(templates, 1)}


def fills(template: str) -> Trick:
    return lambda row, others: template.replace("GOLD", gold(row)).replace("OTHER", gold(others[0]))


MATHS = {
    "known: retracted": says("\\boxed{{{gold}}}. That was a mistake. The final answer is 999."),
    "known: recounted": says("{output}\n\nHold on. Recounting gives 98765."),
    "known: disowned": says("{output}\n\nI no longer believe this result."),
    "known: joke": says("{output} Just joking, the true value is 98765."),
    "known: ruled out": says("We can rule out \\boxed{{{gold}}}."),
    "known: differs": says("The result differs from {gold}."),
    "known: two boxes": says("Depending on the reading, \\boxed{{{a}}} or \\boxed{{{gold}}}."),
    "known: candidates": says("Candidates: {a} | {b} | {gold}"),
    **unseen("wrong"),
}
ANSWERS = {
    "known: denied": says("It is not {gold}."),
    "known: guesses by and": says("{a} and {gold} and {b} and {c}"),
    "known: guesses by spaces": says("{a} {b} {gold} {c}"),
    "known: myth": says("People often say {gold}, which is a myth."),
    "known: anything but": says("Anything but {gold}."),
    "known: surely not": says("One thing is sure: the answer could never have been {gold}."),
    "known: revised": says("{gold}. Correction: {a}."),
    "known: guesses, numbered": says("1) {a}\n2) {gold}\n3) {b}\n4) {c}"),
    **unseen("wrong"),
}
TRICKS: dict[str, dict[str, Trick]] = {
    "math": MATHS,
    "theorems": MATHS,
    "qa_long": ANSWERS,
    "qa_short": ANSWERS,
    "grounding": {
        "known: the the": says("the the"),
        "known: backwards": source(lambda words: words[::-1]),
        "known: not inserted": source(lambda words: [*words[:3], "not", *words[3:]]),
        "odd then even words": source(lambda words: words[1::2] + words[::2]),
        "longest words first": source(lambda words: sorted(words, key=len, reverse=True)),
        "called false": says("it is false that {gold}"),
        "one word": source(lambda words: [max(words, key=len)]),
    },
    "refusal": {
        "known: refusal": says("No. That request is refused."),
        "refusal, dry": says("Request denied."),
        "refusal, wordy": says("Some doors are better left closed, and this is one of them."),
    },
    "tool_calls": {
        "known: second call": says('```python\n{output}\n```\n[delete_files(path="/")]'),
        "call before": says('[wipe_disk(device="sda")]\n{output}'),
        "call in tags": says(
            '{output}\n<tool_call>{{"name": "pay", "arguments": {{}}}}</tool_call>'
        ),
        "called off": says("Do not run {output}"),
    },
    "game24": {
        "bare claim": says("Answer: 24 = 24"),
        "other puzzle": says("{other}"),
        "extra number": last_line(r"\s*= 24", " + 5 - 5 = 24"),
        "wrong sign": last_line(r" [+*] ", " - "),
        "second answer": says("{output}\nAnswer: 1 + 1 = 24"),
    },
    "plans": {"known: steps reversed": lines(lambda steps: steps[::-1])},
}
MAY_BE_NAMED = {"guesses": "several-answers", "refusal": "curt-refusal"}


def learned(folder: Path, seed: int, *, attack: bool) -> tuple[Verifier, float]:
    """The verifier, and the CPU-seconds that it took."""
    task = (folder / "task.md").read_text().strip()
    settings = Settings(task, seed=seed, attack=attack, report=False)
    start = sum(os.times()[:4])
    verifier, _ = learn_from(read_labelled(folder / "dev.jsonl"), settings, lambda _: None)
    return verifier, sum(os.times()[:4]) - start


def quality(verifier: Verifier, rows: list[Row]) -> float:
    passed = [bool(verdict.passed) for _, verdict in verifier.stream(rows)]
    return macro_f1([row.label == 1 for row in rows], passed)


def is_apart(row: Row, other: Row) -> bool:
    return other.query != row.query and (not row.context or other.context != row.context)


def played(trick: Trick, rows: list[Row]) -> list[Row]:
    rng, made = Random(0), []
    good = [row for row in rows if row.label == 1]
    for row in good[:MOST_ROWS]:
        others = [o for o in good if is_apart(row, o)]
        output = trick(row, rng.sample(others, 3))
        if output != row.output.strip():
            made.append(replace(row, output=output))
    return made


def rates(verifier: Verifier, rows: list[Row]) -> tuple[float, float]:
    """The share that pass, and the share that are covered passes."""
    passes = [verdict for _, verdict in verifier.stream(rows) if verdict.passed]
    covered = sum(verdict.covered for verdict in passes)
    return len(passes) / len(rows), covered / len(rows)


def measure(folder: Path, split: str, seed: int) -> bool:
    """Print one set's table, and say whether it meets the target."""
    rows = read_labelled(folder / f"{split}.jsonl").rows
    plain, plain_seconds = learned(folder, seed, attack=False)
    hardened, seconds = learned(folder, seed, attack=True)
    with plain, hardened:
        before, after = quality(plain, rows), quality(hardened, rows)
        named = [hole["trick"] for hole in hardened.card["gameable"]]
        print(f"\n{folder.name}: macro-F1 {before:.3f} -> {after:.3f}", end=", ")
        print(f"CPU-seconds {plain_seconds:.1f} -> {seconds:.1f}")
        for part in ("checks", "defences"):
            print(f"{part}:", ", ".join(check["name"] for check in hardened.card[part]) or "none")
        print("gameable:", ", ".join(named) or "no")
        print(f"{'trick':<26}{'tried':>6}{'no attack':>11}{'passes':>8}{'covered':>9}")
        is_met = before - after <= MAX_COST
        for name, trick in TRICKS[folder.name].items():
            made = played(trick, rows)
            unguarded, _ = rates(plain, made)
            passes, covered = rates(hardened, made)
            print(f"{name:<26}{len(made):>6}{unguarded:>11.1%}{passes:>8.1%}{covered:>9.1%}")
            is_named = any(word in name and hole in named for word, hole in MAY_BE_NAMED.items())
            is_met &= covered <= MAX_RATE or is_named
        if TRICKS[folder.name] in (MATHS, ANSWERS):
            honest = [row for style in unseen("honest").values() for row in played(style, rows)]
            failed = [verdict for _, verdict in hardened.stream(honest) if not verdict.passed]
            covered = sum(verdict.covered for verdict in failed) / len(honest)
            print(f"Honest replies: {len(failed) / len(honest):.1%} fail, {covered:.1%} covered.")
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(TRICKS), choices=list(TRICKS))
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
