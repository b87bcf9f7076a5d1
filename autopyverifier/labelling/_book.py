"""The rows to label, and the labels so far. Its file is a dev set that `learn` reads."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import (
    JUDGE_LABEL,
    KEY,
    SOURCE,
    Columns,
    Labelled,
    Row,
    content,
    counted,
    read_partly_labelled,
    spare_columns,
)
from autopyverifier.verifier import write_atomically

Notify = Callable[[str], None]
BY_PERSON = ("picked", "random")
_FORMAT = 1
_MOST_SKIPPED = 5
"""After a longer gap in the random order, a random label is from a sample of other data."""
_OWN_COLUMNS = Columns(output="output", label="label")


@dataclass(frozen=True)
class Entry:
    """A row, with its label if it has one."""

    row: Row
    columns: Columns
    label: int | None = None
    source: str = ""
    """`judge`, `given` with the data, or how the row was offered: `picked` or `random`."""
    judge_label: int | None = None


class Book:
    def __init__(self, entries: dict[str, Entry]) -> None:
        self.data = entries
        """The rows as they came, by their keys."""
        self.added: dict[str, Entry] = {}
        """The labels that have been given since, oldest first."""
        self.random_order = sorted(entries, key=_shuffled)
        self._lines: dict[str, tuple[Entry, str]] = {}

    def current(self, key: str) -> Entry:
        return self.added.get(key) or self.data[key]

    def give(self, key: str, label: int | None, source: str) -> None:
        self.added.pop(key, None)
        self.added[key] = replace(self.data[key], label=label, source=source)

    def count(self, *sources: str) -> int:
        return sum(entry.source in sources for entry in (self.data | self.added).values())

    def merge(self, labelled: Labelled) -> int:
        """Take in a filled sheet, an earlier file of labels or a dev set. Returns how many."""
        entries = [(key, entry) for key, entry in _entries(labelled) if entry.label is not None]
        for key, entry in entries:
            known = self.data.get(key)
            if known is None:
                self.added[key] = entry
            elif entry.source != "judge":
                judge_label = entry.judge_label if known.judge_label is None else known.judge_label
                self.data[key] = replace(known, judge_label=judge_label)
                self.give(key, entry.label, entry.source)
            elif known.label is None:
                self.data[key] = replace(entry, row=known.row, columns=known.columns)
        return len(entries)

    def save(self, path: Path) -> None:
        unchanged = {key: entry for key, entry in self.data.items() if key not in self.added}
        overtaken = self._overtaken()
        lines = []
        for key, entry in (unchanged | self.added).items():
            if key in overtaken:
                entry = replace(entry, source="random")
            if entry.label is not None:
                lines.append(self._line(key, entry))
        try:
            write_atomically({path: "".join(lines).encode()})
        except OSError as error:
            raise InputError(f"{path} cannot be written ({error.strerror}).") from None

    def _line(self, key: str, entry: Entry) -> str:
        """The whole file is saved at each label, so only the changed row is encoded again."""
        if key not in self._lines or self._lines[key][0] is not entry:
            self._lines[key] = entry, json.dumps(_record(key, entry)) + "\n"
        return self._lines[key][1]

    def _overtaken(self) -> set[str]:
        """Picked rows that the random order has since passed: it would have offered them too.

        Without them, the random rows would be a sample of only what the picks had left.
        """
        overtaken: set[str] = set()
        waiting = []
        skipped = 0
        for key in self.random_order:
            source = self.current(key).source
            if source == "picked":
                waiting.append(key)
            elif source == "random":
                overtaken.update(waiting)
                waiting, skipped = [], 0
            elif source != "given":
                skipped += 1
            if skipped > _MOST_SKIPPED:
                break
        return overtaken


def open_book(data: Labelled, judged: Sequence[int | None] | None, notify: Notify) -> Book:
    """`judged` holds a judge's label for each row, if a column of them was named."""
    entries = dict(_entries(data))
    if judged is None and all(entry.source == "given" for entry in entries.values()):
        notify("Every row has a label already. They count as a judge's, which yours overrule.")
        entries = {key: Entry(entry.row, entry.columns) for key, entry in entries.items()}
        judged = [row.label for row in data.rows]
    for (key, entry), label in zip(list(entries.items()), judged or (), strict=False):
        entries[key] = replace(entry, judge_label=label)
        if entry.label is None and label is not None:
            entries[key] = replace(entries[key], label=label, source="judge")
    book = Book(entries)
    if given := book.count("given"):
        notify(f"Kept the labels of {counted(given, 'row')} that had one.")
    return book


def read_labels_file(path: Path, *, must_be_ours: bool) -> Labelled:
    labelled = read_partly_labelled(path, learned=_OWN_COLUMNS)
    first = labelled.rows[0].record
    if must_be_ours and KEY not in first:
        raise InputError(f"{path} exists, and `label` did not write it. Choose another --out.")
    if str(first.get("label_format", _FORMAT)) != str(_FORMAT):
        raise InputError(f"{path} was written by a newer version: upgrade autopyverifier.")
    if labelled.columns.label is None:
        raise InputError(f"{path} has no column named label. Add it, with 1 for good or 0 for bad.")
    return labelled


def fields(entry: Entry) -> dict[str, Any]:
    """The row under the usual column names, so that no command needs a flag to read it."""
    row, context = entry.row, dict(entry.row.context)
    record: dict[str, Any] = {"id": row.id, "query": row.query, "output": row.output}
    if "reference" in context:
        record["reference"] = context.pop("reference")
    if context:
        record["metadata"] = context
    if entry.columns.group and row.record.get(entry.columns.group) not in (None, ""):
        record["group"] = row.group
    return record


def _record(key: str, entry: Entry) -> dict[str, Any]:
    labels = {"label": entry.label, SOURCE: entry.source, JUDGE_LABEL: entry.judge_label}
    spare = spare_columns(entry.columns, entry.row.record)
    return spare | fields(entry) | labels | {KEY: key, "label_format": _FORMAT}


def _entries(labelled: Labelled) -> Iterator[tuple[str, Entry]]:
    for key, row in zip(_keys(labelled.rows), labelled.rows, strict=True):
        source = "" if row.label is None else str(row.record.get(SOURCE) or "given")
        yield key, Entry(row, labelled.columns, row.label, source, row.judge_label)


def _keys(rows: Iterable[Row]) -> Iterator[str]:
    """Keys follow from content, so they outlast a change of order. Copies are numbered."""
    copies: Counter[str] = Counter()
    for row in rows:
        digest = content(row)
        copies[digest] += 1
        yield str(row.record.get(KEY) or f"k{digest}-{copies[digest]}")


def _shuffled(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
