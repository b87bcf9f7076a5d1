"""Bytes to lines of text, in a stream."""

import codecs
import io
from collections.abc import Iterable, Iterator

from autopyverifier.errors import InputError
from autopyverifier.rows._table import Notify
from autopyverifier.rows._values import MAX_ROW_CHARS, TOO_LARGE

CHUNK = 1 << 16
# What editors and spreadsheets save. With every encoding to choose from, a lone "°" is Urdu.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 gb18030 big5 cp932 cp949 euc-jp cp874 "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257"
)
_FIX = 'name its encoding with --encoding, or save it again as UTF-8 (in Excel, "CSV UTF-8").'


def decode(
    data: io.BufferedIOBase, name: str, notify: Notify, encoding: str | None = None
) -> Iterator[str]:
    """Text in pieces, as it arrives. The first piece that is not ASCII shows the encoding."""
    decoder = _decoder(encoding) if encoding else None
    line = 1
    try:
        while chunk := data.read1(CHUNK):
            if decoder is None and not _is_plain(chunk):
                decoder = _decoder(_detect(chunk, name, notify))
            text = decoder.decode(chunk) if decoder else chunk.decode()
            line += text.count("\n")
            yield text
        if decoder:
            yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        yield before
        line += before.count("\n")
        raise InputError(
            f"{name}:{line}: this line is not {error.encoding} text. Mend it, {_FIX}"
        ) from None


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def _detect(chunk: bytes, name: str, notify: Notify) -> str:
    import chardet

    sample = b"".join(line for line in chunk.splitlines(keepends=True) if not _is_plain(line))
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"
    if not encoding.lower().startswith("utf"):
        notify(f"{name} is not UTF-8, so it is read as {encoding}. If that is wrong, {_FIX}")
    return encoding


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # Codecs such as hex are not for text.
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try one like cp1251.") from None
    return codecs.getincrementaldecoder(encoding)()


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
