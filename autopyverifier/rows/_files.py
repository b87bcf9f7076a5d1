"""Open a file or standard input, and tell its format from its first bytes."""

import re
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._decode import decode
from autopyverifier.rows._delimited import read_delimited
from autopyverifier.rows._frames import read_parquet
from autopyverifier.rows._json import read_json_document, read_json_lines
from autopyverifier.rows._table import Notify, Placed, Records, Table
from autopyverifier.rows._workbook import read_workbook

_CHUNK = 1 << 16
_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_LINES = (".jsonl", ".ndjson")
_JSON_START = re.compile(r'\{\s*(["\'}]|$)|\[\s*([{\[\]]|$)')


def open_file(path: str, vocabulary: Vocabulary, notify: Notify) -> Table:
    """The records of a file, or of standard input for `-`. Its name is only a hint."""
    if path == "-":
        return _open(_read_stdin(), None, "stdin", vocabulary, notify)
    file = Path(path).expanduser()
    return _open(_read_file(file), file, file.name, vocabulary, notify)


def _open(
    chunks: Iterator[bytes], file: Path | None, name: str, vocabulary: Vocabulary, notify: Notify
) -> Table:
    head, chunks = _head(chunks)
    if file and not file.is_file():
        file = None
    live = file is None
    if head.startswith(_GZIP):
        head, chunks = _head(_unzip(chunks, name))
        file = None
    if head.startswith((_PARQUET, *_WORKBOOKS)):
        parquet = head.startswith(_PARQUET)

        def records() -> Iterator[Placed]:
            with _seekable(file, chunks) as data:
                if parquet:
                    yield from read_parquet(data, name)
                else:
                    yield from read_workbook(data, name, vocabulary, notify)

        return Table(name, Records(records()), "frame" if parquet else "sheet")
    start, pieces = _opening(decode(chunks, name, notify))
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if not _JSON_START.match(start) and suffix not in (".json", *_JSON_LINES):
        return Table(name, Records(read_delimited(pieces, name, vocabulary, notify)), "text", live)
    read = read_json_lines if _is_json_lines(start, suffix) else read_json_document
    return Table(name, Records(read(pieces, name)), "json", live)


def _is_json_lines(start: str, suffix: str) -> bool:
    line, ended, _ = start.partition("\n")
    if not line.startswith("{") or line.rstrip() == "{":
        return False
    return not ended or line.rstrip().endswith("}") or suffix in _JSON_LINES


def _read_file(file: Path) -> Iterator[bytes]:
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the data file in it.")
    try:
        with file.open("rb", buffering=0) as data:
            while chunk := data.read(_CHUNK):
                yield chunk
    except FileNotFoundError:
        raise InputError(f"{file} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None


def _read_stdin() -> Iterator[bytes]:
    """Whatever has arrived, without waiting for a full chunk."""
    if sys.stdin is None:
        raise InputError("Standard input is closed. Pipe rows in, or name a file.")
    if not hasattr(sys.stdin, "buffer"):
        yield from (line.encode("utf-8", "surrogatepass") for line in sys.stdin)
        return
    # The raw stream holds no lock, so a thread that waits on it cannot stop Python from exiting.
    data = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    while chunk := data.read(_CHUNK):
        yield chunk


def _head(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """At least the first four bytes, and all the chunks again."""
    head = b""
    while len(head) < 4 and (chunk := next(chunks, b"")):
        head += chunk
    return head, chain([head], chunks)


def _opening(pieces: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Enough of the first line to tell the format, and all the pieces again."""
    seen = start = ""
    for piece in pieces:
        seen += piece
        start = seen.lstrip(" \t\r\n\ufeff")
        if "\n" in start or (_JSON_START.match(start) and start[0] == "[") or len(seen) > _CHUNK:
            break
    return start, chain([seen], pieces)


def _unzip(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    member = zlib.decompressobj(wbits=31)
    try:
        for chunk in chunks:
            while chunk:
                if member.eof:
                    member = zlib.decompressobj(wbits=31)
                if data := member.decompress(chunk, _CHUNK):
                    yield data
                chunk = member.unused_data if member.eof else member.unconsumed_tail
    except zlib.error as error:
        raise InputError(f"{name} cannot be unpacked ({error}). Compress it again.") from None
    if not member.eof:
        raise InputError(f"{name} was cut short. Copy or compress it again.")


@contextmanager
def _seekable(file: Path | None, chunks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """Parquet and xlsx keep their index at the end, so a pipe is first copied to disk."""
    with file.open("rb") if file else tempfile.TemporaryFile() as data:
        if not file:
            data.writelines(chunks)
            data.seek(0)
        yield data
