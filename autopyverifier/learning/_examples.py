"""Choose the rows for `test_verifier.py`."""

from collections.abc import Sequence

from autopyverifier.export import Example
from autopyverifier.learning._certify import Certified
from autopyverifier.learning._confirm import run_script
from autopyverifier.rows import Row

_OF_EACH_LABEL = 3
_COUNTEREXAMPLES = 6


def choose_examples(certified: Certified, counterexamples: Sequence[Row]) -> list[Example]:
    """Short rows that the script gets right, covered ones first, and counterexamples it fails."""
    pairs = zip(certified.rows, certified.verdicts, strict=True)
    ranked = sorted(pairs, key=lambda pair: (not pair[1].covered, _size(pair[0])))
    examples = []
    for good, word in ((True, "good"), (False, "bad")):
        right = [row for row, verdict in ranked if verdict.passed is good and row.label == good]
        examples += [Example(f"{word} {row.id}", row, good) for row in right[:_OF_EACH_LABEL]]
    short = sorted(counterexamples, key=_size)
    verdicts = run_script(certified.script, short) if short else []
    failed = [row for row, verdict in zip(short, verdicts, strict=True) if verdict.passed is False]
    for number, row in enumerate(failed[:_COUNTEREXAMPLES], 1):
        examples.append(Example(f"counterexample {number}", row, False))
    return examples


def _size(row: Row) -> int:
    return len(row.query) + len(row.output) + len(str(row.context))
