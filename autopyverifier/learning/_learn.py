"""The one entry point for learning."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import AnyJudge, open_judge, with_columns_of
from autopyverifier.learning._judging import add_calibration
from autopyverifier.learning._rubrics import by_criterion
from autopyverifier.learning._settings import Notify, Settings
from autopyverifier.learning._steps import learn_from
from autopyverifier.learning._tasks import learn_tasks
from autopyverifier.propose.model import SearchSettings, unfinished
from autopyverifier.rows import (
    Columns,
    Labelled,
    Rubric,
    check_learnable,
    find_devset,
    read_labelled,
    read_task,
)
from autopyverifier.rows._rubric import PASS_MARK
from autopyverifier.search._running import Progress
from autopyverifier.trust import Limits
from autopyverifier.verifier import Verifier, claim_folder
from autopyverifier.verifier._folder import read_card

_log = logging.getLogger("autopyverifier")


def learn(
    rows: Any,
    task: str | PathLike[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    checks: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    builtin: bool = True,
    allow_exec: bool = False,
    extract: str | None = None,
    model: str | Mapping[str, str] | None = None,
    ask: bool = False,
    budget: int = 5,
    base_url: str | None = None,
    max_tokens: int | None = None,
    context_size: int = 64_000,
    judge: AnyJudge | None = None,
    by: str | None = None,
    rubric: str | PathLike[str] | Sequence[Any] | None = None,
    pass_mark: float = PASS_MARK,
    max_checks: int = 6,
    max_error: float = 0.10,
    max_pass_error: float | None = None,
    max_fail_error: float | None = None,
    seed: int = 0,
    columns: Mapping[str, str | None] | None = None,
    context: str | Iterable[str] = (),
    positive: str | Sequence[str] | None = None,
    encoding: str | None = None,
    notify: Notify = _log.warning,
    progress: Progress = None,
) -> Verifier:
    """Learn a verifier from labelled outputs.

    Args:
        rows: a file, a folder with `dev.jsonl` and `task.md`, a list of dicts, a DataFrame or a
            `datasets.Dataset`.
        task: what a good output is, in words or in a file.
        out: a folder to save the result in. A model's search resumes from its journal there.
        force: overwrite an edited or better script in `out`, and set aside a search on other data.
        checks: your own check files, or folders of them.
        builtin: whether the built-in proposer writes checks too.
        allow_exec: let checks run the code in an output against tests in the context.
        extract: the model that fills the fields which a bundle in the paper's format requires.
        model: a model that writes checks too, or one for each of `seed`, `critic` and `refiner`.
        ask: write each prompt to `out/prompt.md`, and read its reply from `out/reply.md`.
        budget: the most critic-and-refiner steps after the seeds.
        base_url: an OpenAI-compatible server. By default, `OPENAI_BASE_URL`.
        max_tokens: make no call that would take the search past this many tokens.
        context_size: the tokens that a prompt and its reply must fit in.
        judge: any judge, as for `Hybrid`. It is calibrated on held-out rows, and a hybrid then
            asks it only where it helped.
        by: a column that names each row's task. Each task gets a verifier of its own.
        rubric: one rubric for all rows, as a list or a JSON file. Rows with the columns `rubric`
            and `met` need none.
        pass_mark: the weighted share of a rubric that a row must meet to pass.
        max_checks: the most checks that the verifier may use.
        max_error: the share of covered passes, and of covered fails, that may be wrong.
        max_pass_error: that share for covered passes alone. The pass mark follows it.
        max_fail_error: the same for covered fails.
        seed: the same rows and seed give the same verifier.
        columns: the column of any field that is not found by name, such as `{"output": "text"}`.
        context: further columns that checks may see.
        positive: the labels that mean a good output.
        encoding: of a text file, if it is not found by itself.
        notify: receives messages for the user. By default they go to the `autopyverifier` logger.
        progress: receives the work done and the work in all, as checks run.

    Raises:
        RunError: `ask` is waiting for a reply, or the model failed. After a failure, the best
            verifier so far has been saved in `out`, and is the error's `verifier`.
    """
    described = None
    if isinstance(rows, str | PathLike) and rows != "-":
        rows, described = find_devset(rows)
    models = {"refiner": model} if isinstance(model, str) else dict(model or {})
    settings = Settings(
        task=(described or "").strip() if task is None else read_task(task),
        checks=(checks,) if isinstance(checks, str | PathLike) else tuple(checks),
        builtin=builtin,
        max_checks=max_checks,
        limits=Limits.of(max_error, max_pass_error, max_fail_error),
        seed=seed,
        search=SearchSettings(models, ask, budget, base_url, max_tokens, context_size),
        out=None if out is None else Path(out),
        force=force,
        allow_exec=allow_exec,
        extract=extract,
    )
    opinions = None if judge is None else open_judge(judge, settings.task)
    uses = [by, *(opinions.uses if opinions else ())]
    asked = named_columns(columns or {}, context, positive, encoding)
    shared = None if rubric is None else Rubric.read(rubric, pass_mark)
    labelled = read_labelled(rows, asked, notify=notify, uses=uses, rubric=shared)
    if found := labelled.rubric:
        settings = replace(settings, rubric=replace(found, pass_mark=pass_mark))
    if opinions:
        with_columns_of(opinions, labelled.rows)

    def learn_one(labelled: Labelled, settings: Settings) -> Verifier:
        """The verifier is saved before the judge is asked, so a failing judge loses nothing."""
        verifier, interruption = learn_from(labelled, settings, notify, progress)
        if settings.out:
            if not force:
                _refuse_worse(verifier.card, settings.out, interruption)
            verifier.save(settings.out, force=force)
        if interruption:
            raise unfinished(interruption, verifier, settings.out) from interruption
        if opinions:
            add_calibration(verifier, opinions, labelled.rows, settings.out, notify)
        return verifier

    with claim_folder(settings.out, force=force, by=by):
        if by is not None:
            return learn_tasks(labelled, by, settings, learn_one, notify)
        labelled = by_criterion(labelled)
        check_learnable(labelled, notify)
        return learn_one(labelled, settings)


def _refuse_worse(new: Mapping[str, Any], out: Path, interruption: RunError | None) -> None:
    """Checks that a model or the user wrote cost work, which a worse verifier must not undo."""
    old = read_card(out)
    had, has = ({check["origin"] for check in card.get("checks", ())} for card in (old, new))
    replies = [card.get("search", {}).get("replies", 0) for card in (old, new)]
    goes_on = 0 < replies[0] <= replies[1]
    if not (("model" in had and not goes_on) or "file" in had - has):
        return
    for before, after in zip(_macro_f1s(old), _macro_f1s(new), strict=True):
        if after < before:
            raise InputError(
                f"{out} holds a better verifier (macro-F1 {before:.3f} against {after:.3f}), with "
                "checks that this run lacks, so it is kept. Give the same --model, --ask or "
                "--checks as before, choose another folder, or pass --force (force=True in Python)."
            ) from interruption


def _macro_f1s(card: Mapping[str, Any]) -> tuple[float, float]:
    return (card["held_out"]["macro_f1"] or {"value": 0})["value"], card["cross_validated_macro_f1"]


def named_columns(
    named: Mapping[str, str | None],
    context: str | Iterable[str],
    positive: str | Sequence[str] | None,
    encoding: str | None = None,
) -> Columns:
    """The request that the keywords of `learn` make."""
    apart = ("context", "positive", "encoding")
    known = [field.name for field in fields(Columns) if field.name not in apart]
    if unknown := sorted(named.keys() - known):
        raise InputError(f"columns has the key {unknown[0]!r}: use one of {', '.join(known)}.")
    extra = (context,) if isinstance(context, str) else tuple(context)
    return Columns(**named, context=extra, positive=positive, encoding=encoding)
