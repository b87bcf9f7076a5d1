"""Records from JSON lines, from a JSON array, and from indented objects one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._exports import logged_rows
from autopyverifier.rows._table import Placed
from autopyverifier.rows._values import (
    DECODER,
    MAX_DEPTH,
    MAX_ROW_CHARS,
    TOO_DEEP,
    TOO_LARGE,
    TOO_MANY_DIGITS,
    Copier,
)

BLANK = " \t\r\n\ufeff\x1a"  # Joined files have marks inside; DOS tools end a file with Ctrl-Z.
_BETWEEN_ROWS = re.compile(rf"[{BLANK},\[\]]*")


def read_json_lines(lines: Iterable[str], name: str) -> Iterator[Placed]:
    for number, line in enumerate(lines, 1):
        where = f"{name}:{number}"
        if len(line) > MAX_ROW_CHARS:
            raise InputError(f"{where}: {TOO_LARGE}")
        if text := line.strip(BLANK):
            try:
                value = DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{where}: {_fault(error)}") from None
            yield from _records(value, text, where)


def read_json_document(lines: Iterable[str], name: str) -> Iterator[Placed]:
    """Objects are parsed one at a time, so that each has its line."""
    text = "".join(lines).rstrip()
    line = 1
    start = end = rows = open_arrays = 0
    while gap := _BETWEEN_ROWS.match(text, end):
        open_arrays += gap[0].count("[") - gap[0].count("]")
        if gap.end() == len(text):
            break
        breaks = text.count("\n", start, gap.end())
        start = gap.end()
        line += breaks
        rows += 1
        where = f"{name}:{line}"
        if rows > 1 and not breaks:
            where += f" (row {rows})"
        try:
            value, end = DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}:{getattr(error, 'lineno', line)}: {_fault(error)}") from None
        yield from _records(value, text[start:end], where)
    if open_arrays:
        raise InputError(f"{name}:{line}: the array never ends. Check whether it was cut short.")


def _records(value: Any, text: str, where: str) -> Iterator[Placed]:
    """The record that `text` spells, or those inside it if it is a whole log."""
    if type(value) is not dict:
        raise InputError(f'{where}: a row must be a JSON object, such as {{"output": "..."}}.')
    if (logged := logged_rows(value)) is not None:
        for number, row in enumerate(logged, 1):
            yield from _records(row, json.dumps(row), f"{where} (row {number})")
        return
    if len(text) > MAX_ROW_CHARS or text.count("{") + text.count("[") > MAX_DEPTH:
        try:
            Copier().copy(value, depth=-1)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    if value:
        yield where, value


def _fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 15, 0) : error.pos + 15]
        return f"not valid JSON near {near!r} ({error.msg}). Mend this row or remove it."
    return TOO_DEEP if isinstance(error, RecursionError) else TOO_MANY_DIGITS
