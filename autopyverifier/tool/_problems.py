"""Find the problem that a model's call is about, so that its reference stays on our side."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import Row
from autopyverifier.tool._tool import VerifierTool, describe, refusal
from autopyverifier.verifier import Verifier


class Problems:
    """A `VerifierTool` for each problem. Without rows, any query is one, with no context."""

    def __init__(self, verifier: Verifier, rows: Iterable[Row] | None, max_calls: int) -> None:
        if rows is None and verifier.needs:
            raise InputError(
                f"The verifier needs {', '.join(verifier.needs)}, which a model must not supply. "
                "Name a file of problems that has it, after the verifier."
            )
        self._verifier, self._max_calls = verifier, max_calls
        # One required argument: of two optional ones, a model may give neither.
        self._argument, meaning = "problem", "The problem's id, or else its text, word for word."
        if rows is None:
            self._argument, meaning = "query", "The problem, word for word."
        self.definition = describe(verifier, {self._argument: meaning})
        self._tools: dict[str, VerifierTool] = {}
        self._named: dict[str, set[VerifierTool]] = defaultdict(set)
        for row in rows or ():
            for name in (row.id, row.query):
                self._named[_squeeze(name)].add(self._tool(row))

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        name = arguments.get(self._argument)
        if not isinstance(name, str | int):
            return refusal(f"Say which problem this is, with `{self._argument}`.")
        tools = self._named.get(_squeeze(name))
        if self._argument == "query":
            tools = {self._tool(Row(str(name), ""))}
        if not tools:
            return refusal("No problem has that id or text. Copy one of them exactly.")
        tool, *others = tools
        if others:
            return refusal("Several problems match. Give the other of its id and its text.")
        return tool.check(arguments.get("output"))

    def _tool(self, row: Row) -> VerifierTool:
        """Rows that pose the same problem share one allowance of calls."""
        try:
            tool = VerifierTool(self._verifier, row.query, row.context, max_calls=self._max_calls)
        except InputError as error:
            raise InputError(f"Problem {row.id}: {error}") from None
        problem = json.dumps([_squeeze(row.query), row.context], sort_keys=True)
        return self._tools.setdefault(problem, tool)


def _squeeze(name: str | int) -> str:
    return " ".join(str(name).split())
