"""Which rows to show: the mistakes, and the few labels that look wrong."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from autopyverifier.rows import Row, content
from autopyverifier.verifier import Verdict

_FIRST_OF_ALL = 100
_FIRST_OF_EACH = 25
_SURE = 0.9
_MOST_SUSPECTS = 20
_MOST_SLIPS = 0.15
"""People seldom slip more often. If more of the sure scores are contradicted, the code is wrong."""


class FittingRow(NamedTuple):
    row: Row
    score: float
    """From a rule that was fitted without the row."""


class Mistake(NamedTuple):
    row: Row
    verdict: Verdict | None
    """`None` for a row that is shown only because its label looks wrong."""
    suspicion: str
    """Why its label may be wrong. Empty if nothing suggests so."""

    @property
    def kinds(self) -> list[str]:
        kinds = ["check-the-label"] if self.suspicion else []
        if self.verdict is None:
            return kinds
        if self.verdict.error:
            return ["no-verdict"]
        kinds.append("false-pass" if self.verdict.passed else "false-fail")
        return [*kinds, "covered"] if self.verdict.covered else kinds


def find_mistakes(
    rows: Sequence[Row],
    code: Sequence[Verdict],
    final: Sequence[Verdict],
    fitting: Sequence[FittingRow],
    noted: dict[str, str],
) -> list[Mistake]:
    """Likely wrong labels, then the other mistakes with the covered ones first.

    `final` holds the judge's verdict where it gave one, and `noted` holds other reasons to
    suspect a label, by its row's place.
    """
    estimates = [
        FittingRow(row, verdict.score)
        for row, verdict, last in zip(rows, code, final, strict=True)
        if verdict.score is not None
        and verdict.doubt not in ("unread", "unfamiliar")
        and verdict.passed == last.passed
    ]
    suspicions = _by_scores([*estimates, *fitting]) | noted
    pairs = zip(rows, final, strict=True)
    wrong = sorted((pair for pair in pairs if pair[1].passed != pair[0].label), key=gravity)
    found = [Mistake(row, verdict, suspicions.get(row.where, "")) for row, verdict in wrong]
    found += [Mistake(row, None, why) for row, _ in fitting if (why := suspicions.get(row.where))]
    return sorted(found, key=lambda mistake: not mistake.suspicion)


def gravity(pair: tuple[Row, Verdict]) -> tuple[bool, bool, float]:
    """Sorts the worst mistakes first, and rows with no verdict last."""
    row, verdict = pair
    return bool(verdict.error), not verdict.covered, -abs((verdict.score or 0) - (row.label or 0))


def first_of(mistakes: Sequence[Mistake]) -> list[Mistake]:
    """As many as a page should hold, with some of every kind."""
    kept: list[Mistake] = []
    counts: Counter[str] = Counter()
    for mistake in mistakes:
        if len(kept) < _FIRST_OF_ALL or any(counts[k] < _FIRST_OF_EACH for k in mistake.kinds):
            kept.append(mistake)
            counts.update(mistake.kinds)
    return kept


def _by_scores(scored: Sequence[FittingRow]) -> dict[str, str]:
    """Why a label looks wrong, by its row's place. Only the code's scores are evidence."""
    found = {row.where: "The code is seldom wrong on such rows." for row in _contradicted(scored)}
    twins = {(content(row), row.label): row for row, _ in scored}
    for row, score in scored:
        if (twin := twins.get((content(row), round(score)))) and twin.label != row.label:
            found[row.where] = f"The same row has the opposite label at {twin.where}."
    return found


def _contradicted(scored: Sequence[FittingRow]) -> list[Row]:
    """The rows whose labels go most against a sure score. A score of 0 is a veto, not evidence."""
    suspects = []
    for low, high in ((0, 1 - _SURE), (_SURE, 1)):
        sure = [each for each in scored if low < each.score <= high]
        against = [each for each in sure if round(each.score) != each.row.label]
        if len(against) <= _MOST_SLIPS * len(sure):
            suspects += against
    suspects.sort(key=lambda each: -abs(each.score - 0.5))
    return [row for row, _ in suspects[:_MOST_SUSPECTS]]
