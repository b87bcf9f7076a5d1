"""One verifier for each task of a mixed run, chosen by a column."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row, Rubric, cell
from autopyverifier.verifier import _folder
from autopyverifier.verifier._folder import TASKS, refuse_single
from autopyverifier.verifier._verdict import Verdict
from autopyverifier.verifier._verifier import Verifier

FORMAT = 1

_BATCH = 1024


class Mixed(Verifier):
    """Routes each row by its column `by`. It has no script, and its card holds the tasks' cards."""

    by: str

    def __init__(self, tasks: Mapping[str, Verifier], by: str, folder: Path | None = None) -> None:
        self._tasks, self.by = dict(tasks), by
        cards = {name: verifier.card for name, verifier in self.tasks.items()}
        described = {card.get("task", "") for card in cards.values()}
        shared = described.pop() if len(described) == 1 else ""
        super().__init__(
            "",
            {"by": by, "task": shared, "tasks": cards},
            path=None if folder is None else folder / TASKS,
            allow_exec=any(verifier.allow_exec for verifier in self.tasks.values()),
        )

    @property
    def tasks(self) -> Mapping[str, Verifier]:
        return self._tasks

    def with_tasks(self, tasks: Mapping[str, Verifier]) -> Verifier:
        return Mixed({**self.tasks, **tasks}, self.by, self.path and self.path.parent)

    @property
    def typed_card(self) -> None:
        return None

    @property
    def stale(self) -> bool:
        return any(verifier.stale for verifier in self.tasks.values())

    @property
    def columns(self) -> Columns:
        """The tasks were learned from one file, so they share its columns."""
        return max(self.tasks.values(), key=lambda verifier: bool(verifier.card)).columns

    @property
    def rubric(self) -> Rubric | None:
        """The one that all tasks share, if they do."""
        first, *others = (verifier.rubric for verifier in self.tasks.values())
        return first if others.count(first) == len(others) else None

    @property
    def needs(self) -> tuple[str, ...]:
        """The context fields that every task needs."""
        first, *others = (verifier.needs for verifier in self.tasks.values())
        return tuple(field for field in first if all(field in needs for needs in others))

    def task_of(self, row: Row) -> str:
        """The task that the row's column names, or else its context."""
        value = cell(row.record, self.by)
        if value is None:
            value = row.context.get(self.by)
        return find_task(value, self.by, self.tasks, row.where)

    def folder_of(self, task: str, folder: Path) -> Path:
        loaded_from = self.tasks[task].path
        if loaded_from and self.path == folder / TASKS:
            return loaded_from.parent
        return folder / folder_names(self.tasks)[task]

    def verify_row(self, row: Row) -> Verdict:
        """The context may name the task, which its checks do not see."""
        verifier = self.tasks[self.task_of(row)]
        if self.by in row.context and self.by not in verifier.columns.context:
            row = replace(row, context={k: v for k, v in row.context.items() if k != self.by})
        return verifier.verify_row(row)

    def stream(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Verdict]]:
        """Judge rows in order, a batch at a time. The rows before a faulty one get verdicts."""
        batch: list[Row] = []
        try:
            for row in rows:
                self.task_of(row)
                batch.append(row)
                if len(batch) == _BATCH:
                    full, batch = batch, []
                    yield from self._verify_batch(full)
        except InputError:
            yield from self._verify_batch(batch)
            raise
        yield from self._verify_batch(batch)

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write an ordinary verifier folder for each task, and `tasks.json` to list them."""
        folder = Path(folder)
        refuse_single(folder)
        names = {}
        for task, verifier in self.tasks.items():
            place = self.folder_of(task, folder)
            verifier.save(place, force=force)
            names[task] = Path(os.path.relpath(place, folder)).as_posix()
        listing = {"format": FORMAT, "by": self.by, "tasks": names}
        _folder.write_atomically({folder / TASKS: _folder.as_json(listing)})

    def close(self) -> None:
        for verifier in self.tasks.values():
            verifier.close()

    def __enter__(self) -> Self:
        """A task's workers wait for its first row."""
        return self

    def _verify_batch(self, batch: Sequence[Row]) -> Iterator[tuple[Row, Verdict]]:
        shares = self.divide(batch).items()
        checked = {task: iter(list(self.tasks[task].stream(rows))) for task, rows in shares}
        return (next(checked[self.task_of(row)]) for row in batch)


def task_name(value: Any) -> str:
    """A cell as a task's name, which is empty if the cell is. Tables turn 7 into 7.0."""
    if isinstance(value, float):
        return str(value).removesuffix(".0").replace("nan", "")
    return "" if value is None else str(value).strip()


def find_task(value: Any, by: str, tasks: Collection[str], where: str = "") -> str:
    """The task that a cell names. An unknown one is an error, never a guess."""
    name = task_name(value)
    if name in tasks:
        return name
    fault = f"has the unknown task {name!r} in {by!r}" if name else f"has no {by!r}"
    raise InputError(
        f"{where or 'The row'} {fault}. There is a verifier for each of "
        f"{', '.join(map(repr, tasks))}: name one of them there, or learn one for this task."
    )


def folder_names(tasks: Iterable[str]) -> dict[str, str]:
    """A folder for each task, safe and distinct on any file system."""
    names: dict[str, str] = {}
    for task in sorted(tasks):
        stem = re.sub(r"[^\w-]+", "_", task)[:60]
        name, number = stem, 1
        while name.casefold() in map(str.casefold, names.values()):
            number += 1
            name = f"{stem}-{number}"
        names[task] = name
    return names


def is_mixed(path: Path) -> bool:
    return (path / TASKS).is_file() and not (path / _folder.SCRIPT).exists()


def load_mixed(folder: Path, load_task: Callable[[Path], Verifier], by: str | None) -> Mixed:
    """Open a folder that `learn --by` wrote."""
    fix = "run `learn --by` again"
    listing = _folder.read_json(folder / TASKS, FORMAT, fix)
    match listing:
        case {"by": str(column), "tasks": dict(names)} if names:
            tasks = {task: load_task(folder / str(name)) for task, name in names.items()}
            return Mixed(tasks, by or column, folder)
    raise InputError(f"{folder / TASKS} is damaged: restore it, or {fix}.")
