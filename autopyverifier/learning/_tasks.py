"""`learn --by`: a verifier for each task of a mixed dev set."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from autopyverifier.errors import InputError
from autopyverifier.learning._rubrics import by_criterion
from autopyverifier.learning._settings import Notify, Settings
from autopyverifier.rows import Labelled, Row, cell, check_learnable, counted
from autopyverifier.verifier import Verifier, folder_names, load, refuse_overwrite, task_name


def learn_tasks(
    labelled: Labelled,
    by: str,
    settings: Settings,
    learn_one: Callable[[Labelled, Settings], Verifier],
    notify: Notify,
) -> Verifier:
    """Every task is checked before any is learned. `learn_one` saves each in its own folder."""
    rows = _divide(labelled.rows, by)
    names, tasks = folder_names(sorted(rows)), {}
    for task in sorted(rows):
        own = by_criterion(replace(labelled, rows=rows[task], unlabelled=0))
        _check(task, by, own, notify)
        out = settings.out and settings.out / names[task]
        if out and not settings.force:
            refuse_overwrite(out)
        tasks[task] = own, replace(settings, out=out)
    verifiers = {}
    for task, (own, own_settings) in tasks.items():
        notify(f"Task {task}: {counted(len(own.rows), 'row')}.")
        verifiers[task] = learn_one(own, own_settings)
    mixed = load(verifiers, by=by)
    if settings.out:
        mixed.save(settings.out, force=settings.force)
    return mixed


def _divide(rows: Sequence[Row], by: str) -> dict[str, list[Row]]:
    tasks = defaultdict(list)
    for row in rows:
        tasks[task_name(cell(row.record, by))].append(row)
    if list(tasks) == [""]:
        known = ", ".join(map(repr, rows[0].record))
        raise InputError(f"No row has a task in {by!r}. Give --by one of the columns: {known}.")
    if "" in tasks:
        raise InputError(f"{tasks[''][0].where} has no {by!r}: give every row its task.")
    return tasks


def _check(task: str, by: str, own: Labelled, notify: Notify) -> None:
    try:
        check_learnable(own, lambda message: notify(f"Task {task}: {message}"))
    except InputError as error:
        raise InputError(f"For the task {task!r} in {by!r}: {error}") from None
