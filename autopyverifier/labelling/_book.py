"""The rows to label, and the labels so far. Its file is a dev set that `learn` reads."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.labelling._files import (
    OWN_COLUMNS,
    SHEET_SUFFIXES,
    fields,
    source_of,
    stated_source,
    write,
)
from autopyverifier.labelling._keys import keys_of, match
from autopyverifier.rows import (
    JUDGE_LABEL,
    KEY,
    SOURCE,
    Columns,
    Labelled,
    Row,
    read_partly_labelled,
    spare_columns,
)

_FORMAT = 1
_MOST_SKIPPED = 5
"""After a longer gap in the random order, a random label is from a sample of other data."""


class Book:
    def __init__(
        self, data: Labelled, judged: Sequence[int | None] | None, notify: Callable[[str], None]
    ) -> None:
        """`judged` holds a judge's label for each row, if a column of them was named."""
        self.columns = data.columns
        keys = list(keys_of(data.rows))
        self.rows = dict(zip(keys, data.rows, strict=True))
        """The data, by key."""
        self.random_order = sorted(self.rows, key=lambda key: hashlib.sha256(key.encode()).digest())
        self.lines: dict[str, Row] = {}
        """The file of labels, oldest first. Each row's `record` is its line."""
        self._saved = b""
        rows = data.rows
        if judged is None and all(source_of(row) == "given" for row in rows):
            notify("Every row has a label already. They count as a judge's, which yours overrule.")
            judged = [row.label for row in rows]
            rows = [replace(row, label=None) for row in rows]
        opinions = judged or [row.judge_label for row in rows]
        for key, row, opinion in zip(keys, rows, opinions, strict=True):
            line = _line(key, row, self.columns, opinion)
            if row.label is not None:
                self.lines[key] = _labelled(line, row.label, source_of(row))
            elif opinion is not None:
                self.lines[key] = _labelled(line, opinion, "judge")

    def source(self, key: str) -> str:
        return source_of(self.lines.get(key))

    def is_open(self, key: str) -> bool:
        """Whether no person has labelled the row."""
        return self.source(key) in ("", "judge")

    def counts(self) -> Counter[str]:
        """How many labels each source gave. Relearning asks from its own thread."""
        return Counter(map(source_of, self.lines.copy().values()))

    def give(self, key: str, label: int | None, source: str) -> None:
        line = self.lines.pop(key, None) or _line(key, self.rows[key], self.columns)
        self.lines[key] = _labelled(line, label, source)

    def withdraw(self, key: str) -> None:
        line = self.lines.pop(key, None)
        if line and line.judge_label is not None:
            self.lines[key] = _labelled(line, line.judge_label, "judge")

    def merge(self, other: Labelled) -> int:
        """Take in a filled sheet, an earlier file of labels or a dev set. Returns how many."""
        if other.columns.label is None:
            raise InputError(f"{other.name} has no label column: name it with --label-column.")
        pairs = zip(match(other.rows, self.rows), other.rows, strict=True)
        labelled = [(key, row) for key, row in pairs if row.label is not None]
        strays = [row for key, row in labelled if key not in self.rows]
        has_our_columns = other.rows[0].record.keys() & {KEY, SOURCE}
        is_pick = has_our_columns or len(strays) < len(labelled)
        # A sheet's cells are not whole rows, so its labels only go on rows of the data.
        if strays and is_pick and other.name.lower().endswith(SHEET_SUFFIXES):
            raise InputError(
                f"Nothing was merged, as the data lacks {strays[0].where}. Give the data that it "
                "was picked from, and keep its row_key column. Merge new rows as .jsonl."
            )
        clashes = []
        for key, row in labelled:
            known, source = self.lines.get(key), stated_source(row)
            if source == "judge" and self.source(key):
                continue
            if known is None or self.is_open(key):
                columns = self.columns if key in self.rows else other.columns
                line = known or _line(key, self.rows.get(key, row), columns, row.judge_label)
                self.lines[key] = replace(_labelled(line, row.label, source), where=row.where)
            elif known.label != row.label:
                clashes.append(f"{row.where} and {known.where}")
        if clashes:
            raise InputError(
                "Nothing was merged, as these rows would be both good and bad. Correct or clear "
                "the wrong label of each pair:\n  " + "\n  ".join(clashes)
            )
        return len(labelled)

    @contextmanager
    def changing(self, path: Path) -> Iterator[None]:
        """Take in what the file holds, which a person may have edited, and save it afterwards."""
        stored = path.read_bytes() if path.is_file() else b""
        if stored.strip() and stored != self._saved:
            self._resume(path)
        before = dict(self.lines)
        try:
            yield
            content = "".join(json.dumps(line.record) + "\n" for line in self._as_drawn()).encode()
            write(path, content)
        except InputError:
            self.lines = before
            raise
        self._saved = content

    def _resume(self, path: Path) -> None:
        """Every line stays as it was written, but for columns that the data has gained."""
        stored = read_partly_labelled(path, learned=OWN_COLUMNS).rows
        if str(stored[0].record.get("label_format", _FORMAT)) != str(_FORMAT):
            raise InputError(f"{path} was written by a newer version: upgrade autopyverifier.")
        from_data = {} if self._saved else dict(self.lines)
        lines: dict[str, Row] = {}
        for key, line in zip(match(stored, self.rows), stored, strict=True):
            known = from_data.pop(key, line)
            while key in lines:  # A copy of an earlier line.
                key += "+"
            if source_of(line) == "judge" and line.label != line.judge_label:
                line = _labelled(line, line.label, "picked")  # A person has corrected it.
            elif source_of(line) == "judge":
                line = _labelled(line, known.label, source_of(known))
            if key in self.rows:
                row = self.rows[key]
                record = {**_line(key, row, self.columns).record, **line.record}
                if record[KEY] != key:
                    record |= fields(row, self.columns) | {KEY: key}
                line = replace(line, record=record | {JUDGE_LABEL: known.judge_label})
            lines[key] = line
        self.lines = from_data | lines

    def _as_drawn(self) -> list[Row]:
        """A picked row counts as random once the random order has passed it.

        That order would have offered it too. Without it, the random rows would be a sample of only
        what the picks had left.
        """
        lines = dict(self.lines)
        waiting = []
        skipped = 0
        for key in self.random_order:
            if self.source(key) == "picked":
                waiting.append(key)
            elif self.source(key) == "random":
                lines |= {key: _labelled(lines[key], lines[key].label, "random") for key in waiting}
                waiting, skipped = [], 0
            elif self.is_open(key):
                skipped += 1
            if skipped > _MOST_SKIPPED:
                break
        return list(lines.values())


def _line(key: str, row: Row, columns: Columns, judge_label: int | None = None) -> Row:
    """The row as the file holds it, with no label yet."""
    own = {"label": None, SOURCE: "", JUDGE_LABEL: judge_label, KEY: key, "label_format": _FORMAT}
    return replace(row, record=spare_columns(columns, row.record) | fields(row, columns) | own)


def _labelled(line: Row, label: int | None, source: str) -> Row:
    return replace(line, label=label, record={**line.record, "label": label, SOURCE: source})
