"""The rows behind the figures: which mistakes to show, and how to slice the rest."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from autopyverifier.rows import Columns, Row
from autopyverifier.trust import measure
from autopyverifier.verifier import Verdict

MAX_MISTAKES = 150
_MAX_UNSCORED = 20
_SURE = 0.9
_MAX_COLUMNS = 4
_MAX_VALUES = 12

Slices = dict[str, dict[str, Any]]


class Mistake(NamedTuple):
    place: int
    """The row's position."""
    kind: str
    """`false pass`, `false fail` or `no verdict`."""
    doubt: str
    """Why its label may be wrong. Empty if nothing suggests so."""


def rank_mistakes(rows: Sequence[Row], verdicts: Sequence[Verdict]) -> list[Mistake]:
    """Likely wrong labels, then the other mistakes from the surest down, then rows not scored."""
    twins: dict[tuple[str, str, bool], Row] = {}
    for row in rows:
        twins.setdefault((row.query, row.output, row.label == 1), row)
    ranked, unscored = [], []
    for place, (row, verdict) in enumerate(zip(rows, verdicts, strict=True)):
        good = row.label == 1
        if verdict.score is None:
            unscored.append(Mistake(place, "no verdict", ""))
        elif verdict.passed != good:
            gap, twin = abs(verdict.score - good), twins.get((row.query, row.output, not good))
            contradicted = twin is not None and twin.context == row.context
            doubt = "The verifier is at least 90% sure of the opposite." * (gap >= _SURE)
            if twin and contradicted:
                doubt = f"Row {twin.id} is the same, and has the opposite label."
            kind = "false fail" if good else "false pass"
            ranked.append((not contradicted, -gap, Mistake(place, kind, doubt)))
    unscored = unscored[:_MAX_UNSCORED]
    return [mistake for *_, mistake in sorted(ranked)[: MAX_MISTAKES - len(unscored)]] + unscored


def find_slices(rows: Sequence[Row], verdicts: Sequence[Verdict], columns: Columns) -> Slices:
    """Figures by each column that has a few values, and by the output's length."""
    fields = {columns.query, columns.output, columns.label, columns.id, columns.metadata}
    cells: list[Mapping[str, Any]] = [{**row.context, **row.record} for row in rows]
    keys: dict[str, list[str]] = {}
    for name in sorted({key for cell in cells for key in cell} - fields, key=str):
        values = [cell.get(name) for cell in cells]
        if len(keys) < _MAX_COLUMNS and _is_category(values):
            keys[str(name)] = ["(none)" if value is None else str(value) for value in values]
    found = {name: _measure(rows, verdicts, of, sorted(set(of))) for name, of in keys.items()}
    lengths = sorted(len(row.output) for row in rows)
    low, high = lengths[len(rows) // 3], lengths[2 * len(rows) // 3]
    bands = [f"under {low:,}", f"{low:,} to {high:,}", f"over {high:,}"]
    band = [bands[(len(row.output) >= low) + (len(row.output) > high)] for row in rows]
    return found | {"output length, in characters": _measure(rows, verdicts, band, bands)}


def _is_category(values: Sequence[Any]) -> bool:
    plain = all(isinstance(value, str | int | None) for value in values)
    return plain and 2 <= len(set(values)) <= min(_MAX_VALUES, len(values) // 5)


def _measure(
    rows: Sequence[Row], verdicts: Sequence[Verdict], keys: Sequence[str], order: Sequence[str]
) -> dict[str, Any]:
    members = {name: [at for at, key in enumerate(keys) if key == name] for name in order}
    return {
        name: measure([rows[at] for at in places], [verdicts[at] for at in places])
        for name, places in members.items()
        if places
    }
