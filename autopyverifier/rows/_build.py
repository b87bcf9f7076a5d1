"""Make a Row from a record, once the columns are known."""

import json
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._cells import Cells, parse_structure, text_or_messages
from autopyverifier.rows._columns import find, flag, named
from autopyverifier.rows._row import Columns, Row
from autopyverifier.rows._table import Notify, Record, Table, some
from autopyverifier.rows._values import Copier, not_a_message, to_text, unwrapped

OWN_GROUP = "(alone) "
"""Begins the group of a row that has no group and no query."""


def digest(text: str) -> str:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


def content(row: Row) -> str:
    """A digest of what checks see of a row, whatever the order of its keys."""
    return digest(json.dumps(row.arguments, sort_keys=True, default=str))


def default_group(query: str, number: int) -> str:
    return digest(query) if query else f"{OWN_GROUP}{number}"


class RowBuilder:
    """`build` runs once for every row of a stream, so the usual case takes few steps."""

    def __init__(self, table: Table, columns: Columns, keys: Sequence[str], notify: Notify) -> None:
        self._kind = table.kind
        self._cells = Cells(table, notify)
        self._columns = columns
        self._shown = [("reference", columns.reference)]
        self._shown += [(name, find(name, keys)) for name in columns.context]
        self._shown_keys = {key for _, key in self._shown}
        self._used: set[Any] = {find(name, keys) for name in named(replace(columns, label=None))}

    def build(self, number: int, where: str, record: Record) -> Row:
        columns = self._columns
        try:
            if columns.output not in record:
                raise InputError(
                    f"this row has no {columns.output!r}, only {some(map(repr, record), 10)}. "
                    f"Add it, or choose another column with {flag('output')}."
                )
            values: dict[Any, Any] = record if self._kind == "json" else self._as_json(record)
            output, doubt = values[columns.output], ""
            if type(output) is not str:
                if number == 1:
                    _refuse_columns(record, output)
                doubt, output = not_a_message(output), to_text(output)
            query, context = to_text(values.get(columns.query)), self._context(values)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        row_id = _as_name(values.get(columns.id))
        group = str(_as_name(values.get(columns.group))) or default_group(query, number)
        row_id = number if row_id == "" else row_id
        return Row(query, output, context, None, row_id, group, where, record, doubt)

    def _as_json(self, record: dict[Any, Any]) -> dict[Any, Any]:
        """The columns in use, with the values that they would have in JSONL."""
        columns, cells, copy = self._columns, self._cells, Copier().copy
        if cells.untyped:
            cells.mend_line_ends(record)
        values = {}
        for key in self._used & record.keys():
            cell = record[key] if cells.untyped else copy(record[key])
            if self._kind == "objects":
                values[key] = cell
            elif key in (columns.query, columns.output):
                values[key] = text_or_messages(cell)
            elif key in self._shown_keys:
                values[key] = cells.value(key, cell, numbers=key != columns.reference)
            else:
                values[key] = cells.identifier(key, cell)
        return values

    def _context(self, values: dict[Any, Any]) -> dict[str, Any]:
        metadata = values.get(self._columns.metadata)
        if type(metadata) is str:
            metadata = {} if metadata.strip() in ("", "null") else parse_structure(metadata)
        elif metadata is None:
            metadata = {}
        if type(metadata) is not dict:
            raise InputError(
                "the metadata column must hold a JSON object. Mend it, or pass the column whole "
                f"with --context {self._columns.metadata}."
            )
        shown = [(name, values.get(key)) for name, key in self._shown]
        context: dict[str, Any] = {}
        for name, value in [*metadata.items(), *shown]:
            if value is not None and context.setdefault(name, value) != value:
                raise InputError(
                    f"the context key {name!r} has two sources that differ. Rename or remove one."
                )
        return unwrapped(context)


def _refuse_columns(record: Record, output: Any) -> None:
    """A table that was saved column by column would otherwise pass for one strange row."""
    if len(record) < 2 or not isinstance(output, list | dict) or len(output) < 2:
        return
    same = all(type(each) is type(output) and len(each) == len(output) for each in record.values())
    if same and all(type(k) is str and (type(output) is list or k.isdigit()) for k in output):
        raise InputError(
            "this object holds whole columns, not one row. Save an object for each "
            'row; in pandas, with to_json(path, orient="records", lines=True).'
        )


def _as_name(value: Any) -> str | int:
    """An id or a group. Tables turn 7 into 7.0."""
    if type(value) is float and value.is_integer():
        return int(value)
    if type(value) in (str, int):
        return value  # type: ignore[no-any-return]
    return "" if value is None else json.dumps(value, ensure_ascii=False)
