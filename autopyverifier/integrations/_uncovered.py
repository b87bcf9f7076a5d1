"""Keep the rows that the verifier could not vouch for, in a file that `learn` reads."""

import json
import logging
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.integrations._rollouts import named_cell
from autopyverifier.rows import Columns, Row, content
from autopyverifier.verifier import Verdict

logger = logging.getLogger("autopyverifier")

MAX_BYTES = 100_000_000
"""More than anyone will label, and too little to fill a training job's disk."""


class UncoveredLog:
    """Appends JSON lines with the dev set's column names, so that the two can be joined."""

    def __init__(self, path: Path, columns: Columns, by: str | None) -> None:
        self._path, self._columns, self._by = path.absolute(), columns, by
        self._written: set[str] = set()
        self._is_open = True
        try:
            self._append(b"")
        except OSError as error:
            raise InputError(f"{error}: name another uncovered_file.") from None

    def add(self, row: Row, verdict: Verdict) -> None:
        """A row that this process has written is not repeated. A fault never stops the run."""
        name = content(row)
        if self._is_open and name not in self._written:
            self._written.add(name)
            try:
                self._append(json.dumps(self._record(name, row, verdict)).encode() + b"\n")
            except OSError as error:
                self._is_open = False
                logger.warning("Uncovered rows are not being added to %s: %s.", self._path, error)

    def _append(self, line: bytes) -> None:
        """One unbuffered append for each line, so that processes do not interleave."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            if line and file.tell() >= MAX_BYTES:
                raise OSError(f"it has reached {MAX_BYTES:,} bytes, so move it away")
            file.write(line)

    def _record(self, name: str, row: Row, verdict: Verdict) -> dict[str, Any]:
        columns, rest = self._columns, dict(row.context)
        record: dict[str, Any] = {
            columns.id or "id": name,
            columns.label or "label": None,
            columns.query or "query": row.query,
            columns.output or "output": row.output,
        }
        if self._by:
            record[self._by] = named_cell(row.record, self._by)
        if "reference" in rest:
            record[columns.reference or "reference"] = rest.pop("reference")
        record.update({key: rest.pop(key) for key in columns.context if key in rest})
        if rest:
            record[columns.metadata or "metadata"] = rest
        return {**record, "autopyverifier": verdict.as_dict()}
