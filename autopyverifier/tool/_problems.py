"""Find the problem that a model's call is about, so that its reference stays on our side."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row, read_rows
from autopyverifier.rows._stream import open_source
from autopyverifier.rows._table import Table
from autopyverifier.tool._feedback import refusal
from autopyverifier.tool._tool import OUTPUT, VerifierTool, bind, schema
from autopyverifier.verifier import Verifier

_UNWRITTEN = "(not written yet)"
_QUERY = {"type": "string", "description": "The problem, word for word."}
_ID = {"type": "string", "description": "The problem's id. Give this or the query."}


def read_problems(
    data: str, columns: Columns, learned: Columns, notify: Callable[[str], None]
) -> list[Row]:
    """Rows that need no output column, since the model has yet to write the outputs."""
    table = open_source(data, columns, learned, notify)
    assert isinstance(table, Table)
    records = [{**record, _UNWRITTEN: ""} for _, record in table.records]
    if not records:
        raise InputError(f"{data} has no rows: add the problems that may be checked.")
    return list(read_rows(records, replace(columns, output=_UNWRITTEN), learned=learned))


class Problems:
    """A `VerifierTool` for each problem. Without rows, any query is one, with no context."""

    def __init__(self, verifier: Verifier, rows: Iterable[Row] | None, max_calls: int) -> None:
        self.verifier = verifier
        self._max_calls = max_calls
        self._is_open = rows is None
        self._known: dict[tuple[str, str], dict[str, Row]] = {}
        self._tools: dict[str, VerifierTool] = {}
        self._lock = threading.Lock()
        if rows is None and verifier.needs:
            raise InputError(
                f"The verifier needs {', '.join(map(repr, verifier.needs))}, which a model must "
                "not supply. Name a file of problems that has it, after the verifier."
            )
        for row in rows or ():
            try:
                bind(verifier, row.query, row.context)
            except InputError as error:
                raise InputError(f"Problem {row.id}: {error} Add it to the file.") from None
            for key in (("id", str(row.id)), ("query", _squeeze(row.query))):
                self._known.setdefault(key, {})[_identity(row)] = row

    @property
    def parameters(self) -> dict[str, Any]:
        if self._is_open:
            return schema({"query": _QUERY, "output": OUTPUT}, ["query", "output"])
        return schema({"id": _ID, "query": _QUERY, "output": OUTPUT}, ["output"])

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Answer one call. Rows that pose the same problem share one allowance of calls."""
        try:
            row = self._find(arguments)
            with self._lock:
                new = VerifierTool(self.verifier, row.query, row.context, max_calls=self._max_calls)
                tool = self._tools.setdefault(_identity(row), new)
        except InputError as error:
            return refusal(str(error))
        return tool.check(arguments.get("output"))

    def _find(self, arguments: Mapping[str, Any]) -> Row:
        by_id = not self._is_open and arguments.get("id") not in (None, "")
        field = "id" if by_id else "query"
        value = str(arguments["id"]) if by_id else arguments.get("query")
        if not isinstance(value, str):
            raise InputError(
                f"Say which problem this is, with `query`{' or `id`' * bool(self._known)}."
            )
        if self._is_open:
            return Row(value, "")
        matches = list(self._known.get((field, value if by_id else _squeeze(value)), {}).values())
        if len(matches) != 1:
            count = "Several problems have" if matches else "No problem has"
            other = "query" if by_id else "id"
            raise InputError(f"{count} that {field}. Copy it exactly, or give only the {other}.")
        return matches[0]


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _identity(row: Row) -> str:
    return json.dumps([_squeeze(row.query), row.context], sort_keys=True)
