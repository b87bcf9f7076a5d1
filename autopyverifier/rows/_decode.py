"""Bytes to text, in a stream, whatever the program that saved them."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from autopyverifier.errors import InputError
from autopyverifier.rows._table import Notify
from autopyverifier.rows._values import MAX_ROW_CHARS, TOO_LARGE

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Begins like the mark of UTF-16, so it comes first.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def decode(chunks: Iterable[bytes], name: str, notify: Notify) -> Iterator[str]:
    """Text in pieces. The first chunk must hold the first four bytes.

    A file with no byte-order mark is UTF-8, unless its first non-ASCII text shows otherwise.
    """
    chunks = iter(chunks)
    head = next(chunks, b"")
    encoding = _encoding(head)
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    settled = encoding != "utf-8"
    line = 1
    for chunk in chain([head], chunks, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding, "replace")
            place = line + before.count("\n")
            if settled or _is_mostly_utf8(error.object):
                yield before
                raise InputError(
                    f"{name}:{place}: this line is not valid {error.encoding.upper()}, unlike "
                    "others in the file. Mend the line, or save the whole file again as UTF-8."
                ) from None
            if _is_another_script(error.object):
                raise InputError(
                    f"{name}:{place}: this is neither UTF-8 nor a Western encoding, and its code "
                    'page cannot be told. Save the file again as UTF-8 (in Excel, "CSV UTF-8").'
                ) from None
            notify(
                f"{name}:{place} is not UTF-8, so the file is read as Windows-1252. "
                "If it is in another encoding, save it again as UTF-8."
            )
            decoder = codecs.getincrementaldecoder("cp1252")("replace")
            text = decoder.decode(error.object)
        settled = settled or not text.isascii()
        line += text.count("\n")
        yield text


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else "utf-8"


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    invalid = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - invalid >= invalid


def _is_another_script(data: bytes) -> bool:
    """Western text has an accent here and there. Cyrillic or Chinese has whole words of them."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", data)]
    return 2 * sum(run for run in runs if run > 3) > sum(runs)


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Lines with their endings. Only LF, CRLF and CR end one: U+2028 is text."""
    unfinished: list[str] = []
    size = count = 0
    for piece in pieces:
        end = max(piece.rfind("\n"), piece.rfind("\r", 0, -1)) + 1  # A last CR may be half a CRLF.
        if end:
            lines = io.StringIO("".join([*unfinished, piece[:end]]), newline="").readlines()
            if len(lines[0]) > MAX_ROW_CHARS:
                raise InputError(f"{name}:{count + 1}: {TOO_LARGE}")
            count += len(lines)
            unfinished, size = [], 0
            yield from lines
        unfinished.append(piece[end:])
        size += len(piece) - end
        if size > MAX_ROW_CHARS:
            raise InputError(f"{name}:{count + 1}: {TOO_LARGE}")
    yield from io.StringIO("".join(unfinished), newline="")
