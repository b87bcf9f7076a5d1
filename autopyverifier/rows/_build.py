"""Make a Row from a record, once the columns are known."""

import json
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._cells import Cells, parse_structure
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
        self.use(columns, keys)

    def use(self, columns: Columns, keys: Sequence[str]) -> None:
        self._columns = columns = replace(columns, label=None)
        self._fields = [("reference", columns.reference)] if columns.reference else []
        self._fields += [(name, find(name, keys) or name) for name in columns.context]
        self._shown = {key for _, key in self._fields}
        self._used = list(dict.fromkeys(find(name, keys) or name for name in named(columns)))

    def build(self, number: int, where: str, record: Record) -> Row:
        columns = self._columns
        try:
            values: dict[Any, Any] = record if self._kind == "json" else self._as_json(record)
            if columns.output not in values:
                raise InputError(
                    f"this row has no {columns.output!r}, only {some(map(repr, record), 10)}. "
                    f"Add it, or choose another column with {flag('output')}."
                )
            context = self._context(values)
            query, output = to_text(values.get(columns.query)), values[columns.output]
            doubt = ""
            if type(output) is not str:
                if number == 1:
                    _refuse_columns(record, output)
                doubt, output = not_a_message(output), to_text(output)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        row_id = _as_name(values.get(columns.id))
        row_id = number if row_id == "" else row_id
        group = str(_as_name(values.get(columns.group))) or default_group(query, number)
        return Row(query, output, context, None, row_id, group, where, record, doubt)

    def _as_json(self, record: Record) -> dict[Any, Any]:
        """The columns in use, with the values that they would have in JSONL."""
        columns, cells, copy = self._columns, self._cells, Copier().copy
        parse, plain = self._kind != "objects", self._kind in ("text", "sheet")
        if plain:
            cells.mend_line_ends(record)
        values: dict[Any, Any] = {
            key: record[key] if plain else copy(record[key]) for key in self._used if key in record
        }
        if not parse:
            return values
        for key, cell in values.items():
            if key in (columns.query, columns.output):
                values[key] = cells.text(cell)
            elif key in self._shown:
                values[key] = cells.value(key, cell, numbers=key != columns.reference)
            elif key in (columns.id, columns.group):
                values[key] = cells.identifier(key, cell)
        return values

    def _context(self, values: dict[Any, Any]) -> dict[str, Any]:
        metadata = values.get(self._columns.metadata)
        context = {} if metadata is None else self._metadata(metadata)
        for name, key in self._fields:
            value = values.get(key)
            if value is None:
                continue
            if context.get(name, value) != value:
                raise InputError(
                    f"the context key {name!r} has two sources: the column {key!r}, and another "
                    "or the metadata. Rename or remove one of them."
                )
            context[name] = value
        return unwrapped(context)

    def _metadata(self, value: Any) -> dict[str, Any]:
        fields = value
        if type(value) is str:
            fields = {} if value.strip() in ("", "null") else parse_structure(value)
        if type(fields) is not dict:
            raise InputError(
                f"the metadata column {self._columns.metadata!r} must hold a JSON object, not "
                f"{value!r:.40}. Mend it, or pass the column whole with "
                f"--context {self._columns.metadata}."
            )
        return {key: item for key, item in fields.items() if item is not None}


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
    if value is None or type(value) in (str, int):
        return "" if value is None else value
    if type(value) is float and value.is_integer():
        return int(value)
    return json.dumps(value, ensure_ascii=False)
