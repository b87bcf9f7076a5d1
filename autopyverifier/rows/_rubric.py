"""A row with a rubric is one row for each of its criteria."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._cells import parse_structure
from autopyverifier.rows._labels import read_labels
from autopyverifier.rows._row import Columns, Row
from autopyverifier.rows._table import ignore
from autopyverifier.toolkit._rubrics import Item, full_marks, kind_of, read_rubric, weigh

MET = "met"
PASS_MARK = 0.5
_NAMES = ("rubric", "rubrics")


@dataclass(frozen=True)
class Rubric:
    """Where a verifier's criteria come from, and what share of them passes."""

    criteria: list[Item] | None = None
    """The one rubric for all rows. Without it, each row brings its own."""
    pass_mark: float = PASS_MARK

    def __post_init__(self) -> None:
        if not 0 <= self.pass_mark <= 1:
            raise InputError(f"pass_mark is {self.pass_mark!r}: give a share from 0 to 1.")

    @classmethod
    def read(cls, source: Any, pass_mark: float = PASS_MARK) -> "Rubric":
        """One rubric for all rows, from a list or a JSON file of one."""
        try:
            is_file = isinstance(source, str | PathLike)
            listed = Path(source).read_text(encoding="utf-8-sig") if is_file else source
            return cls(read_rubric(listed), pass_mark)
        except (OSError, ValueError) as error:
            raise InputError(f"The rubric {source!s:.80} cannot be read: {error}.") from None

    @classmethod
    def found_in(cls, rows: Sequence[Row]) -> "Rubric | None":
        """Whether the rows bring lists of criteria."""
        return cls() if any(isinstance(_own(row), list) for row in rows) else None

    @classmethod
    def labelled_in(cls, rows: Sequence[Row]) -> "Rubric | None":
        """Whether they also bring a label for each criterion."""
        return cls.found_in([row for row in rows if MET in row.record])

    def columns(self, columns: Columns, rows: Sequence[Row]) -> Columns:
        """The columns to read from now on."""
        own = [name for name in _NAMES if name in rows[0].record and not self.criteria]
        context = tuple(dict.fromkeys([*columns.context, *own]))
        return replace(columns, label=MET, positive=None, context=context)

    def items(self, row: Row) -> list[Item]:
        """The row's criteria, each with its weight."""
        try:
            return self.criteria or read_rubric(_own(row))
        except ValueError as error:
            raise InputError(f"{row.where or 'The row'}: {error}.") from None

    def split(self, row: Row) -> list[Row]:
        """A row for each criterion. One that is for a criterion already stays as it is."""
        if "part" in row.record and "criterion" in row.context:
            return [row]
        shared = {key: value for key, value in row.context.items() if key not in _NAMES}
        items, parts = self.items(row), []
        labels = self._met(row, items) if row.label is not None else [None] * len(items)
        for place, item in enumerate(items):
            criterion, weight = item["criterion"], item["weight"] / full_marks(items)
            about = {"part": place, "kind": kind_of(criterion), "criterion_weight": weight}
            part = replace(
                row,
                context={**shared, "criterion": criterion},
                label=labels[place],
                id=f"{row.id}/{place + 1}",
                where=f"{row.where}, criterion {place + 1}",
                record={**row.record, **about},
            )
            parts.append(part)
        return parts

    def label(self, row: Row) -> Row:
        """The row with its rubric in its context, and as its label whether it passes by `met`.

        A criterion without a label counts against the row.
        """
        items = self.items(row)
        labels = self._met(row, items)
        pairs = zip(items, labels, strict=True)
        met = [item["weight"] < 0 if label is None else label == 1 for item, label in pairs]
        passed = int(weigh(items, met, self.pass_mark)[0])
        context = row.context if self.criteria else {**row.context, "rubric": _own(row)}
        return replace(row, context=context, label=None if set(labels) == {None} else passed)

    def _met(self, row: Row, items: list[Item]) -> list[int | None]:
        """The labels in `met`, or else in each criterion's own column."""
        if MET in row.record or not self.criteria:
            cells = _parsed(row.record.get(MET)) or [None] * len(items)
        else:
            cells = [_in_column(row, item) for item in items]
        if not isinstance(cells, list) or len(cells) != len(items):
            raise InputError(
                f"{row.where}: {MET!r} is {cells!r:.60}. Give a list of {len(items)} labels, one "
                "for each criterion in the rubric's order."
            )
        return read_labels([(row.where, cell) for cell in cells], None, None, ignore)[0]


def _in_column(row: Row, item: Item) -> Any:
    for key in ("column", "name", "id", "title", "criterion"):
        if item.get(key) in row.record:
            return row.record[item[key]]
    raise InputError(
        f"{row.where} has no labels for {item['criterion']!r}. Name their column in the rubric, "
        f'as {{"criterion": ..., "column": NAME}}, or list all of a row\'s labels in {MET!r}.'
    )


def _own(row: Row) -> Any:
    cells = (_parsed(place.get(name)) for place in (row.context, row.record) for name in _NAMES)
    return next(filter(None, cells), None)


def _parsed(cell: Any) -> Any:
    """A table holds a list as text, and a DataFrame as an array, or as NaN if it is missing."""
    if isinstance(cell, float) and math.isnan(cell):
        return None
    if isinstance(cell, str):
        return parse_structure(cell) or cell.strip()
    return cell.tolist() if hasattr(cell, "tolist") else cell
