"""From unlabelled rows and a judge to a verifier, and a verdict for every row."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from autopyverifier.adaptive._diagnosis import diagnose, outcome
from autopyverifier.adaptive._from_judge import Notify, Unlearned, under_promise
from autopyverifier.adaptive._lessons import Lessons
from autopyverifier.adaptive._paid import Paid
from autopyverifier.adaptive._pool import Pool
from autopyverifier.errors import InputError
from autopyverifier.hybrid import (
    AnyJudge,
    Batch,
    Policy,
    Router,
    judge_name,
    open_judge,
    with_columns_of,
)
from autopyverifier.learning import Settings, named_columns
from autopyverifier.propose.model import SearchSettings
from autopyverifier.rows import Columns, Row, Rubric, find_devset, read_rows, read_task
from autopyverifier.trust import Targets
from autopyverifier.verifier import Verdict, Verifier, claim_folder, load, no_verdict
from autopyverifier.verifier._folder import read_card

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
    encoding: str | None = None,
    rubric: Any = None,
    pass_mark: float = 0.5,
    notify: Notify = _log.warning,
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
        rubric: one rubric for all rows. With it, or with a `rubric` column, each criterion is
            judged and counted as a row.
        progress: receives the calls so far, and a forecast of them all once there is one.

    The other arguments are those of `learn`.

    Raises:
        RunError: the judge keeps failing. Its verdicts so far are kept.
    """
    targets, out = Targets(precision, recall), Path(out)
    if max_calls is not None and (not isinstance(max_calls, int) or max_calls < 1):
        raise InputError(f"max_calls is {max_calls!r}: give a whole number from 1 up.")
    described = None
    if isinstance(rows, str | PathLike) and rows != "-":
        rows, described = find_devset(rows)
    task = (described or "").strip() if task is None else read_task(task)
    opinions = open_judge(judge, task)
    wanted = named_columns(columns or {}, context, None, encoding)
    source = read_rows(rows, wanted, notify=notify, uses=opinions.uses)
    rows = list(with_columns_of(opinions, source))
    if not rows:
        raise InputError("There are no rows to distill.")
    rubric = Rubric.found_in(rows) if rubric is None else Rubric.read(rubric)
    settings = Settings(
        task=task,
        checks=(checks,) if isinstance(checks, str | PathLike) else tuple(checks),
        seed=seed,
        search=SearchSettings({"refiner": model} if model else {}, base_url=base_url),
        allow_exec=allow_exec,
        labelled_by=judge_name(opinions.identity),
        rubric=rubric and replace(rubric, pass_mark=pass_mark),
    )
    learned = rubric.columns(source.columns, rows) if rubric else source.columns

    with claim_folder(out, force=force):
        if not force:
            _refuse_to_lose(out, settings)
        paid = Paid(opinions, out / STATE / "verdicts.sqlite3", progress)
        policy = _Distilling(paid, learned, settings, targets, max_calls or math.inf, out, notify)
        router = Router(Unlearned(settings.rubric), paid, {}).with_policy(policy)
        with closing(paid):
            verdicts = [case.verdict for case in router.decide(rows)]
    return replace(policy.result, verdicts=verdicts, rows=rows)


@dataclass
class _Distilling(Policy):
    """Learns the code from the judge, and then draws rows until the verdicts keep the promise."""

    paid: Paid
    columns: Columns
    settings: Settings
    targets: Targets
    max_calls: float
    out: Path
    notify: Notify

    def run(self, batch: Batch) -> None:
        paid = self.paid
        if paid.check_judge([case.row for case in batch.cases], self.max_calls):
            self.notify(
                "The judge has changed since its verdicts were stored, so it is asked anew."
            )

        # Learn from a random few, and then from the least sure, for as long as that saves calls.
        pool = Pool(batch, paid, self.targets, self.max_calls)
        lessons = Lessons(pool, self.columns, self.settings, self.out / STATE, self.notify)
        verifier = lessons.learn()
        if obstacle := diagnose(pool, has_verifier=verifier is not None):
            self.notify(obstacle)

        # Certify: spot-check the code's verdicts, and judge the least sure until the rest will do.
        plan = pool.plan(pool.budget)
        paid.expect(min(plan.calls, pool.budget))
        pool.judge(lessons.set_aside)
        while len(places := pool.affordable(plan.next_rows(lessons.coins))):
            pool.judge(places)
        precision, recall = plan.promise(lessons.coins)
        reached = self.targets.are_met_by(precision, recall)
        _settle_the_rest(pool, reached)

        if verifier:
            verifier.save(self.out, force=True)
            verifier = load(self.out, allow_exec=self.settings.allow_exec)
        summary = outcome(pool, precision, recall, reached)
        self.notify(summary)
        notes = (obstacle, summary) if obstacle else (summary,)
        calls = paid.calls + paid.rechecked
        self.result = Distilled(
            [], verifier, calls, paid.reused, precision, recall, reached, notes, ()
        )


def _settle_the_rest(pool: Pool, reached: bool) -> None:
    """A row that equals a judged one shares its verdict. The others get the code's."""
    key = pool.batch.calls.memory.key
    judged = {key(case.row): case.verdict for case in pool.cases if case.judged is not None}
    for case in pool.cases:
        code = under_promise(case.code, is_kept=reached)
        if code.score is None and not code.error:
            code = no_verdict("No verifier was learned, and no judge call was left.")
        case.verdict = judged.get(key(case.row), code)


def _refuse_to_lose(out: Path, settings: Settings) -> None:
    """Only a verifier that this run could make again is replaced without `force`."""
    card = read_card(out)
    has_own_checks = any(check["origin"] != "built-in" for check in card.get("checks", ()))
    can_write_them = settings.checks or settings.search.is_wanted or settings.allow_exec
    if card and (not (out / STATE).exists() or (has_own_checks and not can_write_them)):
        raise InputError(
            f"{out} holds a verifier that this run could not make again. Choose another folder, "
            "or pass --force (force=True in Python) to replace it."
        )
