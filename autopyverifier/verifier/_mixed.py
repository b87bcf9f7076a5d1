"""One verifier for each task of a mixed run, chosen by a column."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from autopyverifier.errors import InputError
from autopyverifier.rows import Row, cell
from autopyverifier.verifier._folder import TASKS, as_json, refuse_single, write_atomically
from autopyverifier.verifier._verdict import Verdict
from autopyverifier.verifier._verifier import Verifier

FORMAT = 1

_BATCH = 1024


class Mixed(Verifier):
    """Routes each row by its column `by`. It has no script, and its card holds the tasks' cards.

    Its task, rubric and needs are what all tasks share.
    """

    by: str

    def __init__(self, tasks: Mapping[str, Verifier], by: str, path: Path | None = None) -> None:
        self._tasks, self.by = dict(tasks), by
        parts = list(tasks.values())
        cards = {name: part.card for name, part in tasks.items()}
        task = _shared([part.card.get("task") for part in parts]) or ""
        super().__init__("", {"by": by, "task": task, "tasks": cards}, path=path)
        self.allow_exec = any(part.allow_exec for part in parts)
        self.stale = any(part.stale for part in parts)
        self.rubric = _shared([part.rubric for part in parts])
        self.needs = tuple(n for n in parts[0].needs if all(n in part.needs for part in parts))
        self.columns = max(parts, key=lambda part: bool(part.card)).columns
        self.typed_card = None

    @property
    def tasks(self) -> Mapping[str, Verifier]:
        return self._tasks

    def with_tasks(self, tasks: Mapping[str, Verifier]) -> Verifier:
        return Mixed({**self.tasks, **tasks}, self.by, self.path)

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
        if self.by not in verifier.columns.context:
            row = replace(row, context={k: v for k, v in row.context.items() if k != self.by})
        return verifier.verify_row(row)

    def _stream(self, rows: Iterator[Row]) -> Iterator[tuple[Row, Verdict]]:
        while batch := list(islice(rows, _BATCH)):
            shares = self.divide(batch).items()
            checked = {task: iter(list(self.tasks[task].stream(own))) for task, own in shares}
            yield from (next(checked[self.task_of(row)]) for row in batch)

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
        write_atomically({folder / TASKS: as_json(listing)})

    def close(self) -> None:
        for verifier in self.tasks.values():
            verifier.close()

    def __enter__(self) -> Self:
        """A task's workers wait for its first row."""
        return self


def _shared(values: list[Any]) -> Any:
    return values[0] if values.count(values[0]) == len(values) else None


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
