"""Rows from any source, one at a time."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from io import IOBase
from itertools import chain, islice
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._build import RowBuilder
from autopyverifier.rows._columns import describe, find, flag, named, resolve, simplify, vocabulary
from autopyverifier.rows._exports import follow_paths
from autopyverifier.rows._files import open_file
from autopyverifier.rows._frames import as_record, open_objects
from autopyverifier.rows._row import Columns, Row
from autopyverifier.rows._table import Notify, Record, Table, ignore

AUTOMATIC = Columns()
READY_MADE = Columns(query="query", output="output")
"""The columns reported for a source that already holds `Row` objects."""


@dataclass
class RowStream:
    """One pass over rows. `columns` gains a column if a later row is the first to have it."""

    rows: Iterable[Row]
    columns: Columns

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)


class RowReader:
    """Makes a row of each dict that has the keys of `sample`. Threads may share it."""

    def __init__(
        self,
        sample: Mapping[str, Any],
        columns: Columns = AUTOMATIC,
        learned: Columns | None = None,
    ) -> None:
        learned = learned or AUTOMATIC
        table = follow_paths(open_objects([sample]), columns, learned, (), ignore)
        keys = _first_keys(table, columns, learned)
        self.columns = resolve(keys, columns, learned, table)
        self._widen = table.widen
        self._builder = RowBuilder(table, self.columns, keys, ignore)

    def __call__(self, record: Mapping[str, Any], number: int = 1) -> Row:
        return self._builder.build(number, f"row {number}", self._widen(as_record(record)))


def read_rows(
    source: Any,
    columns: Columns = AUTOMATIC,
    *,
    learned: Columns | None = None,
    notify: Notify = ignore,
    uses: Sequence[str | None] = (),
) -> RowStream:
    """Stream rows from a path, `-`, an iterable of dicts or of rows, a DataFrame or a Dataset.

    `columns` holds the user's flags, and `learned` the columns that a verifier was learned from,
    which are preferred where the data has them. `uses` names those that the caller takes from each
    row's record, so that they are not reported as unused. Labels are not read. The first row is
    read at once, so that a wrong path or flag fails here and not in the middle of other work.
    """
    learned = learned or AUTOMATIC
    table = open_source(source, columns, learned, notify, uses)
    if not isinstance(table, Table):
        return RowStream(iter(table), READY_MADE)
    keys = _first_keys(table, columns, learned)
    if not keys:
        for where, _ in table.records:  # A broken first record raises here.
            raise InputError(f"{where} is empty. A row needs at least an output.")
        return RowStream([], columns)
    chosen = resolve(keys, columns, learned, table)
    announce(chosen, keys, learned, table.name, notify, uses)
    known = vocabulary(columns, learned).names

    def rows() -> Iterator[Row]:
        builder = RowBuilder(table, chosen, keys, notify)
        seen: Record = {}
        for number, (where, record) in enumerate(table.records, 1):
            if not record.keys() <= seen.keys():
                seen = record
                if new := [key for key in record if key not in keys and simplify(key) in known]:
                    keys.extend(new)
                    stream.columns = resolve(keys, stream.columns, learned, table)
                    notify(f"Columns from {where} on: {describe(stream.columns, new, uses)}")
                    builder = RowBuilder(table, stream.columns, keys, notify)
            yield builder.build(number, where, record)

    stream = RowStream(rows(), chosen)
    return stream


def open_source(
    source: Any, columns: Columns, learned: Columns, notify: Notify, uses: Sequence[str | None] = ()
) -> Table | Iterable[Row]:
    """A table of records, unless the source holds rows already."""
    if isinstance(source, str | os.PathLike):
        table = open_file(os.fspath(source), vocabulary(columns, learned), notify, columns.encoding)
        return follow_paths(table, columns, learned, uses, notify)
    first = []
    if isinstance(source, Iterator | RowStream) and not isinstance(source, IOBase):
        first = list(islice(source, 1))
        source = chain(first, source)
    elif isinstance(source, Sequence):
        first = list(islice(source, 1))
    if first and isinstance(first[0], Row):
        return source  # type: ignore[no-any-return]
    return follow_paths(open_objects(source), columns, learned, uses, notify)


def announce(
    chosen: Columns,
    keys: Sequence[str],
    learned: Columns,
    source: str,
    notify: Notify,
    uses: Sequence[str | None],
) -> None:
    """Say which columns were chosen, and which of the expected ones are missing."""
    notify(f"Columns of {source}: {describe(chosen, keys, uses)}")
    if chosen.query is None:
        notify(
            f"{source} has no query column, so checks see an empty query. "
            f"If it has one, name it with {flag('query')}."
        )
    absent = [f"context from {name!r}" for name in learned.context if name not in chosen.context]
    for field in ("reference", "metadata"):
        if (name := getattr(learned, field)) and not getattr(chosen, field):
            absent.append(f"the {field} column {name!r} (--{field}-column)")
    for what in absent:
        notify(f"Warning: the verifier was learned with {what}, which was not found in {source}.")


def _first_keys(table: Table, columns: Columns, learned: Columns) -> list[str]:
    """The keys of the first record, and of the next ones while an expected column is missing."""
    wanted = named(replace(columns, label=None))
    if not table.live:
        wanted += named(replace(learned, label=None))
    keys: Record = {}
    for record in table.ahead():
        keys |= record
        if keys and all(find(name, list(keys)) for name in wanted):
            break
    return list(keys)
