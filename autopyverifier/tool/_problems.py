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
# One required argument: of two optional ones, a model may give neither.
_PROBLEM = {"type": "string", "description": "The problem's id, or else its text, word for word."}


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
        self._known: dict[str, dict[str, Row]] = {}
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
            for key in map(_squeeze, (str(row.id), row.query)):
                self._known.setdefault(key, {})[_identity(row)] = row

    @property
    def parameters(self) -> dict[str, Any]:
        if self._is_open:
            return schema({"query": _QUERY, "output": OUTPUT}, ["query", "output"])
        return schema({"problem": _PROBLEM, "output": OUTPUT}, ["problem", "output"])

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
        if self._is_open:
            if not isinstance(query := arguments.get("query"), str):
                raise InputError("Say which problem this is, with `query`.")
            return Row(query, "")
        if not isinstance(problem := arguments.get("problem"), str | int):
            raise InputError("Say which problem this is, with `problem`.")
        matches = list(self._known.get(_squeeze(str(problem)), {}).values())
        if not matches:
            raise InputError("No problem has that id or text. Copy one of them exactly.")
        if len(matches) > 1:
            raise InputError("Several problems match. Give the other of its id and its text.")
        return matches[0]


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _identity(row: Row) -> str:
    return json.dumps([_squeeze(row.query), row.context], sort_keys=True)
