"""Read a whole labelled set, and report what is odd about it."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._build import OWN_GROUP, RowBuilder, content, default_group, digest
from autopyverifier.rows._columns import resolve, unclear
from autopyverifier.rows._labels import read_labels
from autopyverifier.rows._row import SOURCE, Columns, Row
from autopyverifier.rows._rubric import MET, Rubric
from autopyverifier.rows._stream import AUTOMATIC, READY_MADE, announce, open_source
from autopyverifier.rows._table import Notify, Table, counted, ignore, some

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Labelled:
    """Rows with their labels, in file order, and a count of those left out for having none."""

    rows: list[Row]
    columns: Columns
    unlabelled: int = 0
    name: str = "the data"
    rubric: Rubric | None = None


def read_labelled(
    source: Any, columns: Columns = AUTOMATIC, *, notify: Notify = ignore, **options: Any
) -> Labelled:
    """Read every row with its label. The arguments are those of `read_partly_labelled`.

    Rows with no label are left out and reported. Repeated rows and ids are kept and reported.
    """
    whole = read_partly_labelled(source, columns, notify=notify, **options)
    chosen = whole.columns
    if chosen.label is None:
        raise unclear(
            whole.name, "has no label column by a usual name", "label", whole.rows[0].record
        )
    kept = [row for row in whole.rows if row.label is not None]
    if not kept:
        raise InputError(
            f"No row of {whole.name} has a label in the column {chosen.label!r}. "
            "Write 1 for each good output and 0 for each bad one."
        )
    if missing := [row.where for row in whole.rows if row.label is None]:
        notify(f"Left out {counted(len(missing), 'unlabelled row')}: {some(missing)}.")
    # These come of merged cells, or of joining files that name the column differently.
    if chosen.query and (empty := [row.where for row in kept if row.record and not row.query]):
        rows = counted(len(empty), "row")
        notify(f"Warning: {chosen.query!r} is empty in {rows} ({some(empty)}).")
    _report_repeats(kept, notify)
    return replace(whole, rows=_name_own_groups(kept, chosen, notify), unlabelled=len(missing))


def read_partly_labelled(
    source: Any,
    columns: Columns = AUTOMATIC,
    *,
    learned: Columns | None = None,
    notify: Notify = ignore,
    uses: Sequence[str | None] = (),
    rubric: Rubric | None = None,
) -> Labelled:
    """Every row, as `read_rows` gives it, with its label, or None if it has none."""
    learned = learned or AUTOMATIC
    table = open_source(source, columns, learned, notify, uses)
    if isinstance(table, Table):
        name, records = table.name, list(table.records)
        if not records:
            raise InputError(f"{name} has no rows. Each needs an output and a label.")
        keys = list({key: None for _, record in records for key in record})
        chosen = resolve(keys, columns, learned, table, labels=True)
        table = replace(table, source=iter(records), live=False)
        build = RowBuilder(table, chosen, keys, notify).build
        rows = [build(number, *placed) for number, placed in enumerate(table.records, 1)]
        cells = [(row.where, row.record.get(chosen.label or "")) for row in rows]
    else:
        name, chosen, keys = "the data", replace(READY_MADE, label="label"), []
        rows = [_complete(row, number) for number, row in enumerate(table, 1)]
        cells = [(row.where, row.label) for row in rows]
    may_have_rubric = (columns.label or learned.label) in (None, MET)
    rubric = (rubric or Rubric.labelled_in(rows)) if may_have_rubric else None
    if rubric:
        chosen = rubric.columns(chosen, rows)
    if keys:
        announce(chosen, keys, learned, name, notify, uses)
    if rubric:
        rows = list(map(rubric.label, rows))
    elif chosen.label is not None:
        inherited = learned.positive if chosen.label == learned.label else None
        labels, positive = read_labels(cells, columns.positive, inherited, notify)
        rows = [replace(row, label=label) for row, label in zip(rows, labels, strict=True)]
        chosen = replace(chosen, positive=positive)
    return Labelled(rows, chosen, name=name, rubric=rubric)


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


def _complete(row: Row, number: int) -> Row:
    """Give a ready-made row the defaults that a row from a file gets."""
    return replace(
        row,
        id=number if row.id == "" else row.id,
        group=row.group or default_group(row.query, number),
        where=row.where or f"row {number}",
    )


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


def _report_repeats(rows: Sequence[Row], notify: Notify) -> None:
    sets = defaultdict(list)
    for row in rows:
        sets["rows with one id", str(row.id)].append(row)
        sets["identical rows", content(row)].append(row)
    counts: Counter[str] = Counter()
    for (what, _), each in sets.items():
        if len(each) > 1:
            if what == "identical rows" and len({row.label for row in each}) > 1:
                what += " with conflicting labels"
            counts[what] += 1
            _log.info("%s: %s", what.capitalize(), some(row.where for row in each))
    if counts:
        kinds = some(f"{counted(count, 'set')} of {what}" for what, count in counts.items())
        notify(f"Kept {kinds}. --verbose lists them.")
