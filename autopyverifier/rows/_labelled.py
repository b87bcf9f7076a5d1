"""Read a whole labelled set, and report what is odd about it."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._build import OWN_GROUP, RowBuilder, digest
from autopyverifier.rows._columns import not_found, resolve
from autopyverifier.rows._labels import read_labels
from autopyverifier.rows._row import SOURCE, Columns, Row
from autopyverifier.rows._stream import AUTOMATIC, READY_MADE, announce, open_source
from autopyverifier.rows._table import Notify, Records, Table, counted, ignore, some


@dataclass(frozen=True, slots=True)
class Labelled:
    """Rows with their labels, in file order, and a count of those left out for having none."""

    rows: list[Row]
    columns: Columns
    unlabelled: int = 0
    name: str = "the data"


def read_labelled(
    source: Any,
    columns: Columns = AUTOMATIC,
    *,
    learned: Columns | None = None,
    notify: Notify = ignore,
    uses: Sequence[str | None] = (),
) -> Labelled:
    """Read every row with its label. The arguments are those of `read_rows`.

    Rows with no label are left out and reported. Repeated rows and ids are kept and reported.
    """
    whole = read_partly_labelled(source, columns, learned=learned, notify=notify, uses=uses)
    chosen = whole.columns
    if chosen.label is None:
        raise not_found("label", whole.rows[0].record, whole.name)
    kept = [row for row in whole.rows if row.label is not None]
    if not kept:
        raise InputError(
            f"No row of {whole.name} has a label in the column {chosen.label!r}. "
            "Write 1 for each good output and 0 for each bad one."
        )
    if missing := [row.where for row in whole.rows if row.label is None]:
        notify(f"Left out {counted(len(missing), 'unlabelled row')}: {some(missing)}.")
    if chosen.query and kept[0].record:
        _report_empty_queries(kept, chosen.query, notify)
    _report_repeats(kept, notify)
    return Labelled(_name_own_groups(kept, chosen, notify), chosen, len(missing), whole.name)


def read_partly_labelled(
    source: Any,
    columns: Columns = AUTOMATIC,
    *,
    learned: Columns | None = None,
    notify: Notify = ignore,
    uses: Sequence[str | None] = (),
) -> Labelled:
    """Every row. Its label is None if its cell is empty, or if there is no column of labels."""
    learned = learned or AUTOMATIC
    table = open_source(source, columns, learned, notify, uses)
    if isinstance(table, Table):
        name = table.name
        rows, chosen = _read_table(table, columns, learned, notify, uses)
        cells = [(row.where, row.record.get(chosen.label or "")) for row in rows]
    else:
        name, chosen = "the data", replace(READY_MADE, label="label")
        rows = [_complete(row, number) for number, row in enumerate(table, 1)]
        cells = [(row.where, row.label) for row in rows]
    if chosen.label is None:
        return Labelled(rows, chosen, name=name)
    inherited = learned.positive if chosen.label == learned.label else None
    labels, positive = read_labels(cells, columns.positive, inherited, notify)
    rows = [replace(row, label=label) for row, label in zip(rows, labels, strict=True)]
    return Labelled(rows, replace(chosen, positive=positive), name=name)


def judge_record(rows: Sequence[Row]) -> dict[str, int]:
    """How a judge's labels fared. Empty without any. Only random checks show its rate of error."""
    judged = [row for row in rows if row.judge_label is not None]
    checked = [row for row in judged if row.record[SOURCE] == "random"]
    counts = {
        "judged": len(judged),
        "overruled": sum(row.label != row.judge_label for row in judged),
        "checked": len(checked),
        "wrong": sum(row.label != row.judge_label for row in checked),
    }
    return counts if judged else {}


def _read_table(
    table: Table, columns: Columns, learned: Columns, notify: Notify, uses: Sequence[str | None]
) -> tuple[list[Row], Columns]:
    records = list(table.records)
    if not records:
        raise InputError(f"{table.name} has no rows. Each needs an output and a label.")
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    chosen = resolve(keys, columns, learned, table.preferred, table.name, labels=True)
    announce(chosen, keys, learned, table.name, notify, uses)
    table = replace(table, records=Records(records), live=False)
    build = RowBuilder(table, chosen, keys, notify).build
    return [build(number, *placed) for number, placed in enumerate(table.records, 1)], chosen


def _complete(row: Row, number: int) -> Row:
    """Give a ready-made row the defaults that a row from a file gets."""
    return replace(
        row,
        id=number if row.id == "" else row.id,
        group=row.group or (digest(row.query) if row.query else f"{OWN_GROUP}{number}"),
        where=row.where or f"row {number}",
    )


def content(row: Row) -> str:
    """A digest of what checks see of a row, whatever the order of its keys."""
    return digest(json.dumps(row.arguments, sort_keys=True, default=str))


def _name_own_groups(rows: Sequence[Row], columns: Columns, notify: Notify) -> list[Row]:
    """Name one-row groups by content, not position, so that file order cannot move the split."""
    one_group = {row.group for row in rows} == {digest(rows[0].query)}
    one_query = one_group and len(rows) > 1 and not columns.group
    if one_query:
        notify("Every row has the same query, so each row is its own group.")
    seen: Counter[str] = Counter()
    named = []
    for row in rows:
        if one_query or row.group.startswith(OWN_GROUP):
            key = f"{content(row)}-{row.label}"
            seen[key] += 1
            row = replace(row, group=f"{OWN_GROUP}{key}-{seen[key]}")
        named.append(row)
    return named


def _report_empty_queries(rows: Sequence[Row], column: str, notify: Notify) -> None:
    """These come of merged cells, or of joining files that name the column differently."""
    if empty := [row.where for row in rows if not row.query]:
        notify(
            f"Warning: {column!r} is empty in {counted(len(empty), 'row')} ({some(empty)}), "
            "so checks see no query there."
        )


def _report_repeats(rows: Sequence[Row], notify: Notify) -> None:
    if same_id := _repeats(rows, lambda row: str(row.id)):
        examples = some((f"{each[0].id!r} at {_places(each)}" for each in same_id), limit=3)
        notify(f"Warning: {counted(len(same_id), 'duplicate id')}: {examples}. All rows are kept.")
    repeats = _repeats(rows, content)
    if conflicts := [each for each in repeats if len({row.label for row in each}) > 1]:
        notify(
            f"Warning: conflicting labels on {counted(len(conflicts), 'set')} of identical rows: "
            f"{some(map(_places, conflicts), limit=3)}. All are kept, but no verifier can get "
            "them all right."
        )
    if copies := [each for each in repeats if len({row.label for row in each}) == 1]:
        notify(
            f"{counted(len(copies), 'set')} of identical rows: "
            f"{some(map(_places, copies), limit=3)}. All are kept."
        )


def _repeats(rows: Sequence[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[key(row)].append(row)
    return [each for each in found.values() if len(each) > 1]


def _places(rows: Sequence[Row]) -> str:
    return f"({some((row.where for row in rows), limit=4)})"
