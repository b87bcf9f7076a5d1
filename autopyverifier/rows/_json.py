"""Records from JSON lines, from a JSON array, and from indented objects one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._decode import split_lines
from autopyverifier.rows._table import Placed
from autopyverifier.rows._values import MAX_DEPTH, MAX_ROW_CHARS, TOO_DEEP, TOO_LARGE, is_too_deep

# Python and pandas write NaN for a missing value, though JSON has no such word.
DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_BLANK = " \t\r\n\ufeff\x1a"  # Joined files have marks inside; DOS tools end a file with Ctrl-Z.
_NOT_BLANK = re.compile(f"[^{_BLANK}]")
_LONGEST_TOKEN = len("\\ud83d\\ude00")


def read_json_lines(pieces: Iterable[str], name: str) -> Iterator[Placed]:
    parse = DECODER.raw_decode
    for number, line in enumerate(split_lines(pieces, name), 1):
        text = line.strip(_BLANK)
        if not text:
            continue
        where = f"{name}:{number}"
        try:
            record, end = parse(text)
            if end < len(text):
                raise json.JSONDecodeError("Text follows the object", text, end)
        except (ValueError, RecursionError) as error:
            fix = "Each line must be one whole JSON object: mend this one or remove it."
            raise _broken(where, error, fix) from None
        if type(record) is not dict or text.count("{") + text.count("[") > MAX_DEPTH:
            _check(record, where)
        if record:
            yield where, record


def read_json_document(pieces: Iterable[str], name: str) -> Iterator[Placed]:
    """Arrays of objects, or bare objects, laid out in any way and read one object at a time."""
    text = _Cursor(pieces, name)
    while first := text.peek():
        if first != "[":
            yield from text.record()
            continue
        text.step()
        while text.peek() != "]":
            yield from text.record()
            if text.peek() == ",":
                text.step()
            elif text.peek() != "]":
                raise InputError(
                    f"{text.where}: expected a comma or ] after a row. "
                    "Add it, or check whether the file was cut short."
                )
        text.step()


class _Cursor:
    """A place in a stream of JSON text, which holds little more than one row."""

    def __init__(self, pieces: Iterable[str], name: str) -> None:
        self._pieces = iter(pieces)
        self._name = name
        self._text = ""
        self._at = 0
        self._line = 1
        self._rows = 0
        self._last_line = 0

    @property
    def where(self) -> str:
        return f"{self._name}:{self._line}"

    def peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        while not (found := _NOT_BLANK.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found.group()

    def step(self) -> None:
        self._at += 1

    def record(self) -> Iterator[Placed]:
        self.peek()
        self._rows += 1
        where = self.where + (f" (row {self._rows})" if self._line == self._last_line else "")
        self._last_line = self._line
        record, end = self._parse(where)
        if end - self._at > MAX_ROW_CHARS:
            raise InputError(f"{where}: {TOO_LARGE}")
        brackets = self._text.count("{", self._at, end) + self._text.count("[", self._at, end)
        if type(record) is not dict or brackets > MAX_DEPTH:
            _check(record, where)
        self._move(end)
        if record:
            yield where, record

    def _parse(self, where: str) -> tuple[Any, int]:
        fix = "Mend the row, or check whether the file was cut short."
        while True:
            try:
                return DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                near_end = len(self._text) - error.pos <= _LONGEST_TOKEN
                unfinished = near_end or error.msg.startswith("Unterminated")
                if unfinished and len(self._text) - self._at > MAX_ROW_CHARS:
                    raise InputError(f"{where}: {TOO_LARGE}") from None
                if not (unfinished and self._read_more()):
                    lines = self._text.count("\n", self._at, error.pos)
                    place = f"{self._name}:{self._line + lines}" if lines else where
                    raise _broken(place, error, fix) from None
            except (ValueError, RecursionError) as error:
                raise _broken(where, error, fix) from None

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Add a piece; to a long row add half as much again, so that it is parsed few times."""
        rest = self._text[self._at :]
        wanted = len(rest) // 2 if len(rest) > 500_000 else 1
        more = []
        for piece in self._pieces:
            more.append(piece)
            wanted -= len(piece)
            if wanted <= 0:
                break
        if not any(more):
            return False
        self._text, self._at = "".join([rest, *more]), 0
        return True


def _check(record: object, where: str) -> None:
    if not isinstance(record, dict):
        raise InputError(
            f"{where}: a row must be a JSON object, such as "
            f'{{"query": "...", "output": "..."}}, but this is a {type(record).__name__}.'
        )
    if is_too_deep(record):
        raise InputError(f"{where}: {TOO_DEEP}")


def _broken(where: str, error: Exception, fix: str) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"{where}: {TOO_DEEP}")
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 15, 0) : error.pos + 15]
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return InputError(f"{where}: not valid JSON ({cause}, near {near!r}). {fix}")
    return InputError(f"{where}: a number has too many digits. Put it in quotes.")
