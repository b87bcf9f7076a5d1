"""Give back to table cells the structure that saving them as text took away.

Most cells speak for themselves. Where one does not, as with `[1, 2]`, which is a list or an
interval, the rest of its column decides.
"""

import ast
import json
import re
import warnings
from collections.abc import Callable
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._table import Notify, Record, Table
from autopyverifier.rows._values import DECODER, TOO_DEEP, Copier

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_SHAREGPT_ROLES = ("system", "human", "gpt", "function_call", "observation")
_BARE_LF = re.compile(r"(?<!\r)\n")
_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_NUMPY_STRINGS = re.compile(rf"\[(?:{_QUOTED})(?:\s+(?:{_QUOTED}))++\]")
_MAX_LITERAL = 2_000_000  # Python's parser takes some hundred bytes for each character.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class Percentage(float):
    """A fraction that its sheet shows as a percentage."""

    def as_shown(self) -> str:
        return f"{self * 100:.12g}%"


def parse_structure(text: str) -> Any:
    """The list or dict that `text` spells, in JSON or as pandas writes it, or else None."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = DECODER.decode(text)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError:
        value = _parse_literal(text) if len(text) < _MAX_LITERAL else None
    return Copier().copy(value)


def _parse_literal(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # LaTeX is full of unknown escapes.
            if _NUMPY_STRINGS.fullmatch(text):  # Python would join ['a' 'b'] into ['ab'].
                return list(map(ast.literal_eval, re.findall(_QUOTED, text)))
            value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    exact = "".join(repr(value).split()) == "".join(text.split())
    return value if exact and isinstance(value, list | dict) else None


def text_or_messages(cell: Any) -> Any:
    """A query or an output: chat messages are parsed, and other JSON stays as it is."""
    if isinstance(cell, Percentage):
        return cell.as_shown()
    if type(cell) is not str or not ("role" in cell or "from" in cell):
        return cell
    try:
        value = parse_structure(cell)
    except InputError:
        return cell
    return value if all(map(_is_message, value if type(value) is list else [value])) else cell


class Cells:
    """Reads the cells of one table, and remembers what each column has turned out to hold."""

    _keeps_crlf: bool | None = None

    def __init__(self, table: Table, notify: Notify) -> None:
        self._table = table
        self._notify = notify
        self._in_doubt: set[str] = set()
        self._uniform: dict[Any, bool] = {}
        self.untyped = table.kind in ("text", "sheet")

    def mend_line_ends(self, record: Record) -> None:
        """Undo a conversion to CRLF that reached inside cells. A bare LF shows there was none."""
        if self._keeps_crlf or _has_bare_lf(record):
            self._keeps_crlf = True
            return
        for key, cell in record.items():
            if "\r\n" in str(cell):
                if self._keeps_crlf is None:
                    self._keeps_crlf = any(map(_has_bare_lf, self._table.ahead(wait=False)))
                if not self._keeps_crlf:
                    record[key] = cell.replace("\r\n", "\n")

    def identifier(self, key: str, cell: Any) -> Any:
        """An id or a group: a number if the column is of whole numbers, which may end in .0."""
        if not self.untyped or type(cell) is not str:
            return cell
        cell = cell.strip()
        whole = cell and self._all(key, cell, _is_whole, wait=False)
        return int(cell.removesuffix(".0")) if whole else cell

    def value(self, key: str, cell: Any, *, numbers: bool) -> Any:
        """A reference or a context field. With `numbers`, text may be a number or a bool."""
        if cell is None or (cell == "" and self.untyped):
            return None
        if isinstance(cell, Percentage):
            return float(cell) if numbers else cell.as_shown()
        if self._table.kind == "sheet" and not self._all(key, cell, _is_typed):
            cell = cell if type(cell) is str else json.dumps(cell)
        if type(cell) is not str:
            return cell
        if self._has_decimal_commas(key, cell):
            cell = re.sub(r"[.\s']", "", cell).replace(",", ".")
            return json.loads(cell) if numbers and _NUMBER.fullmatch(cell) else cell
        if numbers and self._table.kind == "text" and self._all(key, cell, _is_scalar):
            return json.loads(cell.lower())
        value = parse_structure(cell)
        is_plainly_json = value and '"' in cell and _is_json(cell)
        if is_plainly_json or self._all(key, cell, _is_encoded):
            return DECODER.decode(cell) if value is None else value
        return cell

    def _has_decimal_commas(self, key: str, cell: str) -> bool:
        """Whether the column is of numbers, and some can only be read with a decimal comma."""
        if not (self._table.may_use_decimal_comma and self._all(key, cell, _fits_comma)):
            return False
        if not self._all(key, cell, _fits_point):
            return True
        if "," in cell and key not in self._in_doubt:
            self._in_doubt.add(key)
            self._notify(
                f"Warning: {self._table.name} has {cell} in the column {key!r}, which is read as "
                f"{cell.replace(',', '')}. If the comma marks decimals, write it as a point."
            )
        return False

    def _all(self, key: str, cell: Any, test: Callable[[Any], Any], *, wait: bool = True) -> bool:
        """Whether `test` holds for this cell and for its column, as far as that can be seen."""
        holds = self._uniform.get((key, test), True) and test(cell)
        if holds and (key, test) not in self._uniform:
            others = (record.get(key) for record in self._table.ahead(wait=wait))
            holds = all(test(other) for other in others if other is not None and str(other))
        self._uniform[key, test] = holds
        return holds


def _has_bare_lf(record: Record) -> bool:
    return any("\n" in cell and _BARE_LF.search(cell) for cell in map(str, record.values()))


def _is_message(value: Any) -> bool:
    match value:
        case {"role": role, "content": _} | {"role": role, "tool_calls": _}:
            return role in _ROLES
        case {"from": role, "value": _}:
            return role in _SHAREGPT_ROLES
    return False


def _fits_comma(cell: Any) -> object:
    """1234,5 or 1.234,5 or 1 234 %."""
    return re.fullmatch(r"-?(\d+|[1-9]\d{0,2}([.\s']\d{3})+)(,\d+)?(\s?%)?", str(cell).strip())


def _fits_point(cell: Any) -> object:
    """1234.5 or 1,234.5."""
    return re.fullmatch(r"-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?(\s?%)?", str(cell).strip())


def _is_whole(cell: Any) -> object:
    return re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(\.0)?", str(cell).strip())


def _is_typed(cell: Any) -> bool:
    return type(cell) is not str


def _is_scalar(cell: Any) -> bool:
    """A bool, or a number that would be written in just this way: not 007, and not 1.50."""
    text = str(cell).lower()
    return str(json.loads(text)) == text if _NUMBER.fullmatch(text) else text in ("true", "false")


def _is_encoded(cell: Any) -> bool:
    """Whether a cell looks as if a program had serialised it."""
    if _is_typed(cell):
        return False
    if cell == "null" or cell.startswith('"'):
        return _is_json(cell)
    try:
        return parse_structure(cell) is not None
    except InputError:  # Too deep: its own row will say so.
        return True


def _is_json(cell: str) -> bool:
    try:
        DECODER.decode(cell)
    except ValueError:
        return False
    return True
