"""A row's verdict from the verdicts on its criteria."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from autopyverifier.rows import Row
from autopyverifier.rows._rubric import Rubric
from autopyverifier.toolkit._rubrics import whole_verdict
from autopyverifier.verifier._verdict import Verdict

if TYPE_CHECKING:
    from autopyverifier.verifier._verifier import Verifier


def rubric_of(verifier: "Verifier") -> Rubric | None:
    """None unless it was learned on rubrics."""
    stored = verifier.card.get("rubric")
    return Rubric(stored["criteria"], stored["pass_mark"]) if stored else None


def combine(rubric: Rubric, row: Row, parts: Sequence[Verdict]) -> Verdict:
    """The verdict on a row, from those on `rubric.split(row)`, whoever gave them."""
    return Verdict(**whole_verdict(rubric.items(row), parts, rubric.pass_mark))
