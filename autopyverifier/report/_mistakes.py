"""Which rows to show: the mistakes, and the labels that look wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

KINDS = {
    "doubt": "Likely wrong labels",
    "false-pass": "False passes",
    "false-fail": "False fails",
    "covered": "Covered",
    "no-verdict": "No verdict",
}
_FIRST_OF_ALL = 100
_FIRST_OF_EACH = 25
_SURE = 0.8


class FittingRow(NamedTuple):
    row: Row
    score: float
    """From a rule that was fitted without the row."""


class Mistake(NamedTuple):
    row: Row
    verdict: Verdict | None
    """`None` for a fitting row, which is shown only because its label looks wrong."""
    doubt: str
    """Why its label may be wrong. Empty if nothing suggests so."""
    urgency: float

    @property
    def kinds(self) -> list[str]:
        kinds = ["doubt"] if self.doubt else []
        if self.verdict is None:
            return kinds
        if self.verdict.error:
            return ["no-verdict"]
        kinds.append("false-pass" if self.verdict.passed else "false-fail")
        return [*kinds, "covered"] if self.verdict.covered else kinds


def find_mistakes(
    rows: Sequence[Row],
    verdicts: Sequence[Verdict],
    fitting: Sequence[FittingRow] = (),
    flagged: Mapping[str, str] | None = None,
) -> list[Mistake]:
    """Likely wrong labels, then the other mistakes from the surest down, then rows not scored.

    `flagged` holds a model's reasons to doubt a fitting row's label, by its `where`.
    """
    twins = _contradictions([*rows, *(row for row, _ in fitting)])
    found = []
    for row, verdict in zip(rows, verdicts, strict=True):
        if verdict.score is None:
            found.append(Mistake(row, verdict, "", -2))
        elif verdict.passed != (row.label == 1):
            found.append(Mistake(row, verdict, *_doubt(row, verdict.score, twins)))
    for row, score in fitting:
        doubt, urgency = _doubt(row, score, twins)
        if reason := (flagged or {}).get(row.where):
            doubt, urgency = f"The model that wrote checks doubts it: {reason}", 3
        if doubt:
            found.append(Mistake(row, None, doubt, urgency))
    return sorted(found, key=lambda mistake: -mistake.urgency)


def first_of(mistakes: Sequence[Mistake]) -> list[Mistake]:
    """As many as a page should hold, with some of every kind."""
    kept = []
    counts: Counter[str] = Counter()
    for place, mistake in enumerate(mistakes):
        is_scarce = any(counts[kind] < _FIRST_OF_EACH for kind in mistake.kinds)
        if place < _FIRST_OF_ALL or is_scarce:
            kept.append(mistake)
            counts.update(mistake.kinds)
    return kept


def _doubt(row: Row, score: float, twins: Mapping[int, Row]) -> tuple[str, float]:
    gap = abs(score - (row.label == 1))
    if gap > 0.5 and (twin := twins.get(id(row))):
        return f"The same row has the opposite label at {twin.where or twin.id}.", 2
    if score == 0:  # A veto, which is no estimate of anything.
        return "", 0
    if gap >= _SURE:
        return f"The verifier is at least {_SURE:.0%} sure of the opposite.", gap
    return "", gap


def _contradictions(rows: Sequence[Row]) -> dict[int, Row]:
    """For each row, by its `id()`, an equal one with the other label."""
    first = {(row.query, row.output, row.label == 1): row for row in reversed(rows)}
    found = {}
    for row in rows:
        twin = first.get((row.query, row.output, row.label != 1))
        if twin and twin.context == row.context:
            found[id(row)] = twin
    return found
