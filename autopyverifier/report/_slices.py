"""Figures for each kind of row, since a good total can hide a kind that is always wrong."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from autopyverifier.rows import Columns, Row
from autopyverifier.trust import measure
from autopyverifier.verifier import Verdict

_MAX_COLUMNS = 4
_MAX_VALUES = 12

Slices = dict[str, dict[str, Any]]


def find_slices(rows: Sequence[Row], verdicts: Sequence[Verdict], columns: Columns) -> Slices:
    """Figures by each column that has a few values, and by the output's length."""
    fields = {columns.query, columns.output, columns.label, columns.id, columns.metadata}
    cells = [{**row.context, **row.record} for row in rows]
    others = {name for cell in cells for name in cell} - fields
    found: Slices = {}
    for name in sorted(others, key=str):
        values = [cell.get(name) for cell in cells]
        if len(found) < _MAX_COLUMNS and _is_category(values):
            keys = ["(none)" if value is None else str(value) for value in values]
            found[str(name)] = measure_by(rows, verdicts, keys)
    return found | {"output length, in characters": _by_length(rows, verdicts)}


def measure_by(
    rows: Sequence[Row], verdicts: Sequence[Verdict], keys: Sequence[str]
) -> dict[str, Any]:
    """The figures of the rows that have each key."""
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return {
        key: measure([rows[at] for at in places[key]], [verdicts[at] for at in places[key]])
        for key in sorted(places)
    }


def _is_category(values: Sequence[Any]) -> bool:
    if not all(isinstance(value, str | int | None) for value in values):
        return False
    return 2 <= len(set(values)) <= min(_MAX_VALUES, len(values) // 5)


def _by_length(rows: Sequence[Row], verdicts: Sequence[Verdict]) -> dict[str, Any]:
    lengths = sorted(len(row.output) for row in rows)
    low = lengths[len(rows) // 3]
    high = lengths[2 * len(rows) // 3]
    short, long = f"under {low:,}", f"over {high:,}"
    middling = f"{low:,} to {high:,}"

    def band(row: Row) -> str:
        if len(row.output) < low:
            return short
        return long if len(row.output) > high else middling

    figures = measure_by(rows, verdicts, list(map(band, rows)))
    return {name: figures[name] for name in (short, middling, long) if name in figures}
