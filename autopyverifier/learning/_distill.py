"""From unlabelled rows and a judge to a verifier, and a verdict for every row."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.hybrid import AnyJudge, open_judge, with_columns_of
from autopyverifier.learning._diagnosis import diagnose, outcome
from autopyverifier.learning._from_judge import judge_name
from autopyverifier.learning._learn import _columns
from autopyverifier.learning._lessons import Draft, Lessons
from autopyverifier.learning._paid import Paid
from autopyverifier.learning._settings import Settings
from autopyverifier.propose.model import SearchSettings
from autopyverifier.rows import Row, find_devset, read_rows, read_task
from autopyverifier.trust._pool_plan import make_plan
from autopyverifier.trust._spot_checks import Targets
from autopyverifier.verifier import Verdict, Verifier, refuse_overwrite

STATE = "distill"

_log = logging.getLogger("autopyverifier")


@dataclass(frozen=True)
class Distilled:
    """What `distill` made, and what it can promise."""

    verdicts: list[Verdict] = field(repr=False)
    """One for each row, in order. The code's are `covered` if the targets were reached."""
    verifier: Verifier | None
    """None if the judge's verdicts were too few, or all alike, to learn from."""
    calls: int
    """The calls that this run made to the judge."""
    reused: int
    """The calls that an earlier run in `out` had paid for."""
    precision: float
    recall: float
    """With 90% confidence, the verdicts reach both of these, against the judge."""
    reached: bool
    """Whether those are the targets or better. Only `max_calls` or a failing judge prevents it."""
    notes: tuple[str, ...]
    """What held it back, if anything did, and then the outcome."""
    rows: Sequence[Row] = field(repr=False)
    """As they were read."""


def distill(
    rows: Any,
    judge: AnyJudge,
    *,
    out: str | PathLike[str],
    task: str | PathLike[str] | None = None,
    precision: float = 0.95,
    recall: float = 0.95,
    max_calls: int | None = None,
    model: str | None = None,
    base_url: str | None = None,
    checks: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    allow_exec: bool = False,
    seed: int = 0,
    force: bool = False,
    columns: Mapping[str, str | None] | None = None,
    context: str | Iterable[str] = (),
    notify: Callable[[str], None] = _log.warning,
    progress: Callable[[int, int | None], None] | None = None,
) -> Distilled:
    """Give every row a verdict, asking the judge about as few as the targets allow.

    Args:
        rows: a file, a list of dicts, a DataFrame or a Dataset. Labels are not read.
        judge: a `Judge`, a model's name, or a function of (query, output, context).
        out: the verifier's folder. The judge's verdicts are kept there, and a run resumes.
        precision: the share of passes that the judge would pass.
        recall: the share of the rows that the judge would pass which do pass.
        max_calls: the most calls to the judge, counting those that are reused from `out`.
        model: a model that writes checks too, at `base_url`.
        progress: receives the calls so far, and a forecast of them all once there is one.

    The other arguments are those of `learn`.

    Raises:
        RunError: the judge keeps failing. Its verdicts so far are kept.
    """
    targets, out = Targets(precision, recall), Path(out)
    if max_calls is not None and (not isinstance(max_calls, int) or max_calls < 1):
        raise InputError(f"max_calls is {max_calls!r}: give a whole number from 1 up.")
    if not force:
        refuse_overwrite(out)
    rows, task = _with_task(rows, task)
    opinions = open_judge(judge, task)
    settings = Settings(
        task=task,
        checks=(checks,) if isinstance(checks, str | PathLike) else tuple(checks),
        seed=seed,
        search=SearchSettings({"refiner": model} if model else {}, base_url=base_url),
        allow_exec=allow_exec,
        labelled_by=judge_name(opinions),
    )
    wanted = _columns(columns or {}, context, None)
    source = read_rows(rows, wanted, notify=notify, uses=opinions.uses)
    pool = list(with_columns_of(opinions, source))
    if not pool:
        raise InputError("There are no rows to distill.")
    path = out / STATE / "verdicts.sqlite3"
    with closing(Paid(pool, opinions, path, max_calls, progress)) as paid:
        lessons = Lessons(paid, source.columns, settings, targets, out / STATE, notify)
        return _distill(paid, lessons, targets, out, notify)


def _distill(
    paid: Paid, lessons: Lessons, targets: Targets, out: Path, notify: Callable[[str], None]
) -> Distilled:
    # Learn from a random few, and then from the least sure, for as long as that saves calls.
    draft = lessons.learn()
    notes = diagnose(draft, paid, targets)
    for note in notes:
        notify(note)

    # Certify: spot-check the code's verdicts, and judge the least sure until the rest will do.
    plan = make_plan(draft.code, paid.heard, targets, paid.budget - len(lessons.set_aside))
    paid.expect(plan.calls)
    paid.ask(lessons.set_aside)
    while paid.budget and len(places := plan.next_rows(paid.heard, lessons.coins)):
        paid.ask(places)

    # Export.
    verifier = lessons.export(draft, out)
    precision, recall = plan.promise(paid.heard, lessons.coins)
    reached = targets.are_met_by(precision, recall)
    notes.append(outcome(paid, precision, recall, reached))
    notify(notes[-1])
    return Distilled(
        verdicts=_final_verdicts(draft, paid, reached),
        verifier=verifier,
        calls=paid.calls,
        reused=paid.reused,
        precision=precision,
        recall=recall,
        reached=reached,
        notes=tuple(notes),
        rows=paid.rows,
    )


def _final_verdicts(draft: Draft, paid: Paid, reached: bool) -> list[Verdict]:
    verdicts = []
    for place, code in enumerate(draft.verdicts):
        judged = paid.verdict(place)
        is_covered = reached and not code.error
        verdicts.append(code._replace(covered=is_covered) if judged is None else judged)
    return verdicts


def _with_task(rows: Any, task: str | PathLike[str] | None) -> tuple[Any, str]:
    described = None
    if isinstance(rows, str | PathLike) and rows != "-":
        rows, described = find_devset(rows)
    return rows, (described or "").strip() if task is None else read_task(task)
