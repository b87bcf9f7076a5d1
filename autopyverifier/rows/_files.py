"""Open a file or standard input, and tell its format from its first bytes."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._decode import CHUNK, decode
from autopyverifier.rows._delimited import read_delimited
from autopyverifier.rows._frames import read_inspect_log, read_parquet
from autopyverifier.rows._json import read_json_document, read_json_lines
from autopyverifier.rows._table import Notify, Records, Table
from autopyverifier.rows._workbook import read_workbook

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_LINES = (".jsonl", ".ndjson")
_JSON_START = re.compile(r'\{\s*(["\'}]|$)|\[\s*([{\[\]]|$)')
_UNREADABLE = (OSError, EOFError, zlib.error)


def open_file(path: str, vocabulary: Vocabulary, notify: Notify, encoding: str | None) -> Table:
    """The records of a file, or of standard input for `-`. Its name is only a hint."""
    file = Path(path).expanduser()
    name = "stdin" if path == "-" else file.name
    source = _standard_input() if path == "-" else _open(file)
    live = path == "-" or not source.seekable()
    data: io.BufferedReader | gzip.GzipFile = source
    try:
        if data.peek(4).startswith(_GZIP):
            data = gzip.GzipFile(fileobj=source)
        head = data.peek(4)
        if head.startswith(_PARQUET):  # Its index is at its end, so it cannot stream from a pipe.
            whole = io.BytesIO(data.read()) if live or data is not source else source
            return Table(name, Records(read_parquet(whole, name)), "frame")
        if head.startswith(_WORKBOOKS):
            with source:
                if file.suffix == ".eval":
                    return Table(name, Records(read_inspect_log(file)), "json")
                records = read_workbook(data.read(), name, vocabulary, notify)
            return Table(name, Records(records), "sheet")
    except _UNREADABLE as error:
        raise _unreadable(name, error) from None

    def text() -> Iterator[str]:
        try:
            with source:
                yield from decode(data, name, notify, encoding)
        except _UNREADABLE as error:
            raise _unreadable(name, error) from None

    start, pieces = _opening(text())
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if not _JSON_START.match(start) and suffix not in (".json", *_JSON_LINES):
        return read_delimited(pieces, name, vocabulary, notify, live=live)
    if _is_json_lines(start, suffix):
        return Table(name, Records(read_json_lines(pieces, name)), "json", live)
    return Table(name, Records(read_json_document(pieces, name)), "json")


def _is_json_lines(start: str, suffix: str) -> bool:
    line, ended, _ = start.partition("\n")
    if not line.startswith("{") or line.rstrip() == "{":
        return False
    if not ended:
        return suffix != ".json"
    return line.rstrip().endswith("}") or suffix in _JSON_LINES


def _open(file: Path) -> io.BufferedReader:
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the data file in it.")
    try:
        return file.open("rb", buffering=-1)
    except FileNotFoundError:
        raise InputError(f"{file} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None


def _standard_input() -> io.BufferedReader:
    if sys.stdin is None:
        raise InputError("Standard input is closed. Pipe rows in, or name a file.")
    try:
        # A thread that waits on `sys.stdin` itself holds a lock that stops Python from exiting.
        return os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    except io.UnsupportedOperation:  # A program has put a stream of its own there.
        content = getattr(sys.stdin, "buffer", sys.stdin).read()
        data = content.encode() if isinstance(content, str) else content
        return io.BufferedReader(io.BytesIO(data))


def _unreadable(name: str, error: Exception) -> InputError:
    return InputError(f"{name} cannot be read ({error}). Check whether it was cut short.")


def _opening(pieces: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Enough of the first line to tell the format, and all the pieces again."""
    seen = start = ""
    for piece in pieces:
        seen += piece
        start = seen.lstrip(" \t\r\n\ufeff")
        if "\n" in start or len(seen) > CHUNK:
            break
    return start, chain([seen], pieces)
