"""Records from CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._decode import split_lines
from autopyverifier.rows._grid import HEADER_SEARCH, SURE, rate_header, read_grid
from autopyverifier.rows._row import KEY
from autopyverifier.rows._table import Notify, Records, Table
from autopyverifier.rows._values import MAX_ROW_CHARS, TOO_LARGE

_SEPARATORS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=.', re.IGNORECASE)


def read_delimited(
    pieces: Iterable[str], name: str, vocabulary: Vocabulary, notify: Notify, *, live: bool
) -> Table:
    # The limit is the whole process's, and its default is too low for a transcript.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    lines = split_lines(pieces, name)
    top, start, separator = _find_header(lines, vocabulary)
    if not top:
        return Table(name, Records([]), "text")
    if any("\0" in line for line in top[: start + 1]):
        raise InputError(f"{name} is not text. Give JSONL, JSON, CSV, TSV, Parquet or xlsx.")
    if any(
        line.strip(_SEPARATORS + ' "\r\n') and not _EXCEL_HINT.match(line) for line in top[:start]
    ):
        notify(f"{name}: the header is on line {start + 1}. The lines above it are not rows.")
    padded = top[start].count(separator + " ") == top[start].count(separator) > 0
    rows = _parse(chain(top[start:], lines), name, start, separator, padded)
    if KEY in top[start]:  # `label --pick` marks text that a spreadsheet would change.
        rows = ((where, [cell.removeprefix("'") for cell in cells]) for where, cells in rows)
    records = Records(read_grid(next(rows), rows, vocabulary))
    return Table(name, records, "text", live, may_use_decimal_comma=separator != ",")


def _find_header(lines: Iterator[str], vocabulary: Vocabulary) -> tuple[list[str], int, str]:
    """The lines that were read, the header's place among them, and its separator.

    Only the header shows the separator: the cells are prose and code, full of every candidate.
    """
    top: list[str] = []
    best, start, separator = -1, 0, ","
    for line in islice(lines, HEADER_SEARCH):
        top.append(line)
        if not line.strip():
            continue
        splits = {mark: _split(line, mark) for mark in _SEPARATORS}
        ratings = {
            mark: (rate_header(cells, vocabulary), len(cells)) for mark, cells in splits.items()
        }
        mark = max(ratings, key=ratings.__getitem__)
        if ratings[mark][0] > best:
            best, start, separator = ratings[mark][0], len(top) - 1, mark
        if best == SURE:
            break
    return (top if best >= 0 else []), start, separator


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _parse(
    lines: Iterable[str], name: str, skipped: int, separator: str, padded: bool
) -> Iterator[tuple[str, list[str]]]:
    where, size = f"{name}:{skipped + 1}", 0

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line)
            if size > MAX_ROW_CHARS:
                raise InputError(f"{where}: {TOO_LARGE} If it is short, close its open quote.")
            if line != "\x1a":  # DOS tools end a file with Ctrl-Z.
                yield line

    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=padded, strict=True)
    try:
        for next_row, cells in enumerate(reader, skipped + 2):
            yield where, cells
            line = skipped + reader.line_num + 1
            where, size = f"{name}:{line}", 0
            if line != next_row:  # A cell has held a line break.
                where += f" (spreadsheet row {next_row})"
    except csv.Error as error:
        raise InputError(
            f"{where}: the quotes in this row do not match ({error}). A cell that holds a double "
            'quote must be wrapped in double quotes, with each one inside it written as "".'
        ) from None
