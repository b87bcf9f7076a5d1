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

Slices = dict[str, dict[str, Any]]


def slice_by(rows: Sequence[Row], verdicts: Sequence[Verdict], column: str) -> dict[str, Any]:
    """The figures for each value of a column."""
    if column not in _columns(rows):
        known = ", ".join(_columns(rows))
        raise InputError(f"There is no column {column!r} to slice by. There are: {known}.")
    values = _values(rows, column)
    keys = [value if isinstance(value, str) else json.dumps(value, default=str) for value in values]
    if (count := len(set(keys))) > _MOST_VALUES:
        raise InputError(
            f"{column!r} has {count:,} values: slice by a column with at most {_MOST_VALUES}."
        )
    return dict(sorted(_measure_by(rows, verdicts, keys).items()))


def find_slices(rows: Sequence[Row], verdicts: Sequence[Verdict], columns: Columns) -> Slices:
    """Figures by each column that has a few values, and by the output's length."""
    taken = {columns.query, columns.output, columns.label, columns.id, columns.metadata}
    if "criterion" in rows[0].context:  # Criteria have a table of their own.
        taken |= {"part", "kind", "criterion"}
    names = [name for name in _columns(rows) if name not in taken and _is_category(rows, name)]
    found = {name: slice_by(rows, verdicts, name) for name in names[:_MOST_COLUMNS]}
    lengths = sorted(len(row.output) for row in rows)
    edges = [lengths[len(rows) // 3], lengths[2 * len(rows) // 3], lengths[-1]]
    bands = [next(edge for edge in edges if len(row.output) <= edge) for row in rows]
    by_length = sorted(_measure_by(rows, verdicts, bands).items())
    return found | {"output length": {f"up to {edge:,} characters": at for edge, at in by_length}}


def _measure_by(
    rows: Sequence[Row], verdicts: Sequence[Verdict], keys: Sequence[Any]
) -> dict[Any, Any]:
    pairs = defaultdict(list)
    for key, row, verdict in zip(keys, rows, verdicts, strict=True):
        pairs[key].append((row, verdict))
    return {key: measure(*zip(*pairs[key], strict=True)) for key in pairs}


def _columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in (*row.record, *row.context)))


def _values(rows: Sequence[Row], column: str) -> list[Any]:
    return [row.record.get(column, row.context.get(column)) for row in rows]


def _is_category(rows: Sequence[Row], column: str) -> bool:
    values = _values(rows, column)
    is_plain = all(isinstance(value, str | int | None) for value in values)
    return is_plain and 2 <= len(set(values)) <= min(_FEW_VALUES, len(values) // 5)
