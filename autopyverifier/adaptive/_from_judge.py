"""What `distill` and relearning share: learning from a judge, and telling if it has changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Self

from autopyverifier.judge import Judgement
from autopyverifier.learning import Settings, learn_from
from autopyverifier.rows import Columns, Row, Rubric, check_learnable, read_labelled
from autopyverifier.verifier import Verdict, Verifier

Notify = Callable[[str], None]

RECHECKED = 30
"""The stored verdicts that are asked for again, where a judge's source cannot vouch for them."""


class Unlearned(Verifier):
    """Stands where no verifier has been learned yet, so that every row goes to the judge."""

    stale = False

    def __init__(self, rubric: Rubric | None = None, task: str = "") -> None:
        super().__init__("", {"task": task, "rubric": rubric and asdict(rubric)})

    def __enter__(self) -> Self:
        return self

    def verify_row(self, row: Row) -> Verdict:
        return Verdict(None, None, False, "No verifier has been learned yet.", doubt="unread")

    def stream(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Verdict]]:
        return ((row, self.verify_row(row)) for row in rows)


def learn_verifier(
    rows: list[Row], held_out: list[Row], columns: Columns, settings: Settings, notify: Notify
) -> Verifier:
    """Take the steps of `learn`. `rows` may be picked for their scores, but `held_out` is random.

    Raises:
        InputError: there are too few rows, or too few of one label.
    """
    # The card keeps the user's own columns, so that the verifier reads their files.
    labelled = replace(read_labelled(rows), columns=columns)
    check_learnable(labelled)
    certifying = read_labelled(held_out).rows
    verifier, interruption = learn_from(labelled, settings, notify, held_out=certifying)
    if interruption:
        notify(f"The model stopped writing checks, and the best so far are used: {interruption}")
    return verifier


def under_promise(code: Verdict, *, is_kept: bool) -> Verdict:
    """The code's verdict on a row that was not judged. Spot checks vouch for it, not the card."""
    if code.score is None:
        return code
    return code._replace(covered=is_kept, doubt=None if is_kept else code.doubt or "unsure")


def has_changed(stored: Sequence[bool | None], ask: Callable[[], Iterable[Judgement]]) -> bool:
    """Whether the judge now differs from its stored verdicts far more than it does from itself."""

    def differences(first: Sequence[bool | None], second: Sequence[bool | None]) -> int:
        return sum({*pair} == {True, False} for pair in zip(first, second, strict=True))

    now = [judgement.passed for judgement in ask()]
    if not differences(stored, now):
        return False
    again = [judgement.passed for judgement in ask()]
    noise = differences(now, again)
    return differences(stored, now) > min(3 * noise, noise + 4)
