"""Figures for each kind of row, since a good total can hide a kind that is always wrong."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row
from autopyverifier.trust import measure
from autopyverifier.verifier import Verdict

_MOST_COLUMNS = 4
_FEW_VALUES = 12
_MOST_VALUES = 200

Slices = dict[Any, dict[str, Any]]


def slice_by(rows: Sequence[Row], verdicts: Sequence[Verdict], column: str) -> Slices:
    """The figures for each value of a column."""
    cells = _cells(rows)
    if column not in cells:
        raise InputError(
            f"There is no column {column!r} to slice by. There are: {', '.join(cells)}."
        )
    keys = [
        cell if isinstance(cell, str) else json.dumps(cell, default=str) for cell in cells[column]
    ]
    if len(set(keys)) > _MOST_VALUES:
        raise InputError(
            f"{column!r} has too many values: slice by one with at most {_MOST_VALUES}."
        )
    return _measure_by(rows, verdicts, keys)


def find_slices(rows: Sequence[Row], verdicts: Sequence[Verdict], columns: Columns) -> Slices:
    """Figures by each column that has a few values, and by the output's length."""
    taken = {columns.query, columns.output, columns.label, columns.id, columns.metadata}
    if "criterion" in rows[0].context:  # Criteria have a table of their own.
        taken |= {"part", "kind", "criterion"}
    names = [
        name
        for name, cells in _cells(rows).items()
        if name not in taken
        and all(isinstance(cell, str | int | None) for cell in cells)
        and 2 <= len(set(cells)) <= min(_FEW_VALUES, len(rows) // 5)
    ]
    found = {name: slice_by(rows, verdicts, name) for name in names[:_MOST_COLUMNS]}
    lengths = [len(row.output) for row in rows]
    edges = sorted(lengths)[:: -(len(rows) // 3 + 1)]
    bands = [min(edge for edge in edges if length <= edge) for length in lengths]
    by_length = _measure_by(rows, verdicts, bands).items()
    return found | {"output length": {f"up to {edge:,} characters": at for edge, at in by_length}}


def _measure_by(rows: Sequence[Row], verdicts: Sequence[Verdict], keys: list[Any]) -> Slices:
    pairs = defaultdict(list)
    for key, *pair in zip(keys, rows, verdicts, strict=True):
        pairs[key].append(pair)
    return {key: measure(*zip(*pairs[key], strict=True)) for key in sorted(pairs)}


def _cells(rows: Sequence[Row]) -> dict[str, list[Any]]:
    """Every column, of the record or of the context."""
    records = [{**row.context, **row.record} for row in rows]
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}
