"""Bytes to lines of text, in a stream."""

import codecs
import io
import math
from collections.abc import Iterable, Iterator
from itertools import chain

from autopyverifier.errors import InputError
from autopyverifier.rows._table import Notify
from autopyverifier.rows._values import MAX_ROW_CHARS, TOO_LARGE

CHUNK = 1 << 16
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_SAVE_AGAIN = 'save the file again as UTF-8 (in Excel, "CSV UTF-8").'


def decode(data: io.BufferedIOBase, name: str, notify: Notify) -> Iterator[str]:
    """Text in pieces, as it arrives. The first piece that is not ASCII shows the encoding."""
    chunks = iter(lambda: data.read1(CHUNK), b"")
    line = 1
    for sample in chunks:
        if not sample.isascii() or b"\0" in sample[:4]:
            break
        line += sample.count(b"\n")
        yield sample.decode()
    else:
        return
    while not sample[-2:].isascii() and (more := data.read1(4)):  # Finish the last character.
        sample += more
    encoding = _encoding(sample, name)
    if encoding == "cp1252":
        notify(f"{name} is not UTF-8, so it is read as Windows-1252. If it is not, {_SAVE_AGAIN}")
    try:
        for text in codecs.iterdecode(chain([sample], chunks), encoding):
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        yield before
        line += before.count("\n")
        raise InputError(
            f"{name}:{line}: this line is not in the encoding of those before it. "
            f"Mend it, or {_SAVE_AGAIN}"
        ) from None


def _encoding(sample: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # Almost any bytes are valid UTF-16, so without a mark it needs the zeros of a Latin letter.
    is_wide = b"\0" in sample[:4]
    encodings = _WIDE if is_wide else _ENCODINGS
    # No threshold: the default refuses LaTeX, and even 1 refuses a terminal's control codes.
    matches = from_bytes(sample, cp_isolation=encodings, threshold=math.inf)
    found = [match.encoding for match in matches]
    if not found:
        raise InputError(f"{name} is not text in an encoding that can be read: {_SAVE_AGAIN}")
    # The ranking can prefer "Â¢" to "¢", but bytes are not valid UTF-8 by chance.
    return "utf_8_sig" if "utf_8" in found else found[0]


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
