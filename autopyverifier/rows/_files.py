"""Open a file or standard input, and tell its format from its first bytes."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import tee
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._decode import CHUNK, Bytes, read_lines
from autopyverifier.rows._delimited import read_delimited
from autopyverifier.rows._frames import read_inspect_log, read_parquet
from autopyverifier.rows._json import BLANK, read_json_document, read_json_lines
from autopyverifier.rows._table import Notify, Table
from autopyverifier.rows._workbook import read_workbook

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\{\s*(["\'}]|$)|\[\s*([{\[\]]|$)')


def open_file(path: str, vocabulary: Vocabulary, notify: Notify, encoding: str | None) -> Table:
    """The records of a file, or of standard input for `-`. Its name is only a hint."""
    file = Path(path).expanduser()
    name = "stdin" if path == "-" else file.name
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the data file in it.")
    with _reading(path):
        source = _standard_input() if path == "-" else file.open("rb", buffering=-1)
        live = path == "-" or not source.seekable()
        data: Bytes = gzip.GzipFile(fileobj=source) if source.peek().startswith(_GZIP) else source
        head = data.peek(4)
        if head.startswith(_PARQUET):  # Its index is at its end, so it cannot stream from a pipe.
            whole = io.BytesIO(data.read()) if live or data is not source else source
            return Table(name, read_parquet(whole, name), "frame")
        if head.startswith(_WORKBOOKS):
            with source:
                if file.suffix == ".eval":
                    return Table(name, read_inspect_log(file), "json")
                return Table(name, read_workbook(data.read(), name, vocabulary, notify), "sheet")

    def text() -> Iterator[str]:
        with _reading(name), source:
            yield from read_lines(data, name, notify, encoding, once=not source.seekable())

    lines, ahead = tee(text())
    first = next(filter(None, (line.strip(BLANK) for line in ahead)), "")
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if not _JSON_START.match(first) and suffix not in (".json", ".jsonl", ".ndjson"):
        return read_delimited(lines, name, vocabulary, notify, live=live)
    if first.startswith("{") and first.endswith("}") and suffix != ".json":
        return Table(name, read_json_lines(lines, name), "json", live)
    return Table(name, read_json_document(lines, name), "json")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be read ({error}). Was it cut short?") from None


def _standard_input() -> io.BufferedReader:
    if sys.stdin is None:
        raise InputError("Standard input is closed. Pipe rows in, or name a file.")
    try:
        # A thread that waits on `sys.stdin` itself holds a lock that stops Python from exiting.
        return io.BufferedReader(io.FileIO(os.dup(sys.stdin.fileno())), CHUNK)
    except io.UnsupportedOperation:  # A program has put a stream of its own there.
        content = getattr(sys.stdin, "buffer", sys.stdin).read()
        data = content.encode() if isinstance(content, str) else content
        return io.BufferedReader(io.BytesIO(data))
