"""Bytes to lines of text, in a stream."""

import gzip
import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from functools import partial

from autopyverifier.errors import InputError
from autopyverifier.rows._table import Notify
from autopyverifier.rows._values import MAX_ROW_CHARS

Bytes = io.BufferedReader | gzip.GzipFile

CHUNK = 1 << 16
# What editors and spreadsheets save. With every encoding to choose from, a lone "°" is Urdu.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 gb18030 big5 cp932 cp949 euc-jp cp874 "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257"
)
_FIX = 'name its encoding with --encoding, or save it again as UTF-8 (in Excel, "CSV UTF-8").'


def read_lines(
    data: Bytes, name: str, notify: Notify, encoding: str | None = None, *, once: bool = False
) -> Iterator[str]:
    """Lines with their endings. One that is longer than a row may be comes in pieces.

    Data that can be read only `once`, as from a pipe, must show its encoding in its first bytes.
    """
    if not encoding:
        encoding = _detect(data.peek(CHUNK) if once else _first_not_ascii(data))
        if not encoding.lower().startswith("utf"):
            notify(f"{name} is not UTF-8, so it is read as {encoding}. If that is wrong, {_FIX}")
    try:
        text = io.TextIOWrapper(data, encoding, "surrogateescape", newline="")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try one like cp1251.") from None
    number = 1
    try:
        for line in iter(partial(text.readline, MAX_ROW_CHARS + 1), ""):
            line.encode()  # This fails for a byte that could not be decoded.
            yield line
            number += 1
    except UnicodeError:
        raise InputError(f"{name}:{number}: this is not {encoding} text. Mend it, {_FIX}") from None


def _first_not_ascii(data: Bytes) -> bytes:
    start, found = data.tell(), data.read(CHUNK)
    while found and found.isascii() and not _is_wide(found):
        found = data.read(CHUNK)
    found += data.read(CHUNK)
    data.seek(start)
    return found


def _is_wide(data: bytes) -> bool:
    """UTF-16 and UTF-32 open with a mark, or spell a Latin letter with zeros."""
    return data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in data[:4]


def _detect(chunk: bytes) -> str:
    """Lines that are plain English, or differ only in numbers, would drown the few that tell."""
    lines = dict.fromkeys(re.sub(rb"[\d\0]", b"", chunk).splitlines())
    sample = chunk if _is_wide(chunk) else b" ".join(line for line in lines if not line.isascii())
    if not sample:
        return "utf-8"
    import chardet

    return chardet.detect(sample, include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"
