"""`learn --by`: a verifier for each task of a mixed dev set."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from autopyverifier.errors import InputError
from autopyverifier.learning._rubrics import by_criterion
from autopyverifier.learning._settings import Settings
from autopyverifier.rows import Labelled, Row, cell, check_learnable, counted
from autopyverifier.verifier import Verifier, folder_names, load, refuse_overwrite, task_name

Notify = Callable[[str], None]


def learn_tasks(
    labelled: Labelled,
    by: str,
    settings: Settings,
    learn_one: Callable[[Labelled, Settings], Verifier],
    notify: Notify,
) -> Verifier:
    """Every task is checked before any is learned. `learn_one` saves each in its own folder."""
    tasks = _divide(labelled, by)
    folders = {
        task: settings.out and settings.out / name for task, name in folder_names(tasks).items()
    }
    for task, own in tasks.items():
        _check(task, by, own, notify)
        if (folder := folders[task]) and not settings.force:
            refuse_overwrite(folder)
    verifiers = {}
    for task, own in tasks.items():
        notify(f"Task {task}: {counted(len(own.rows), 'row')}.")
        verifiers[task] = learn_one(own, replace(settings, out=folders[task]))
    mixed = load(verifiers, by=by)
    if settings.out is not None:
        mixed.save(settings.out, force=settings.force)
    return mixed


def _divide(labelled: Labelled, by: str) -> dict[str, Labelled]:
    tasks: dict[str, list[Row]] = defaultdict(list)
    for row in labelled.rows:
        tasks[task_name(cell(row.record, by))].append(row)
    if list(tasks) == [""]:
        known = ", ".join(map(repr, labelled.rows[0].record))
        raise InputError(f"No row has a task in {by!r}. Give --by one of the columns: {known}.")
    if "" in tasks:
        raise InputError(f"{tasks[''][0].where} has no {by!r}: give every row its task.")
    return {
        task: by_criterion(replace(labelled, rows=tasks[task], unlabelled=0))
        for task in sorted(tasks)
    }


def _check(task: str, by: str, own: Labelled, notify: Notify) -> None:
    try:
        check_learnable(own, lambda message: notify(f"Task {task}: {message}"))
    except InputError as error:
        raise InputError(f"For the task {task!r} in {by!r}: {error}") from None
