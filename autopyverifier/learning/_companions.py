"""The files that only people read: the report, and the tests that guard their edits."""

from collections.abc import Iterator, Mapping, Sequence

from autopyverifier.export import Card, render_tests
from autopyverifier.learning._certify import Certified
from autopyverifier.learning._confirm import run_script
from autopyverifier.learning._harden import Hardened
from autopyverifier.report import FittingRow, render_page
from autopyverifier.rows import Row
from autopyverifier.search import Pool
from autopyverifier.verifier import Verifier
from autopyverifier_sandbox import Sandbox

_OF_EACH_LABEL = 3
_COUNTEREXAMPLES = 6
_LONGEST = 2000


def for_people(
    script: str,
    card: Card,
    certified: Certified,
    pool: Pool,
    hardened: Hardened,
    journal: Mapping[str, bytes],
) -> dict[str, bytes]:
    page = render_page(
        Verifier(script, card.as_dict()),
        certified.rows,
        certified.verdicts,
        columns=card.columns,
        journal=journal,
        fitting=list(map(FittingRow, pool.rows, hardened.best.scores.tolist())),
    )
    tests = render_tests(_examples(certified, hardened.counterexamples, pool.sandbox))
    return {"report.html": page, "test_verifier.py": tests.encode(errors="backslashreplace")}


def _examples(
    certified: Certified, counterexamples: Sequence[Row], sandbox: Sandbox
) -> Iterator[tuple[str, Row, bool]]:
    """Short rows that the script gets right, covered ones first, and counterexamples it fails."""
    pairs = zip(certified.rows, certified.verdicts, strict=True)
    ranked = sorted(pairs, key=lambda pair: (not pair[1].covered, len(str(pair[0].arguments))))
    for good, word in ((True, "good"), (False, "bad")):
        right = [row for row, verdict in ranked if verdict.passed == row.label == good]
        yield from ((f"{word} {row.id}", row, good) for row in right[:_OF_EACH_LABEL])
    short = [row for row in counterexamples if len(row.output) <= _LONGEST]
    verdicts = run_script(certified.script, short, sandbox)
    failed = [row for row, verdict in zip(short, verdicts, strict=True) if verdict.passed is False]
    for number, row in enumerate(failed[:_COUNTEREXAMPLES], 1):
        yield f"counterexample {number}", row, False
