"""Records from CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._grid import HEADER_SEARCH, SURE, Line, rate_header, read_grid
from autopyverifier.rows._row import KEY
from autopyverifier.rows._table import Notify, Table
from autopyverifier.rows._values import MAX_ROW_CHARS, TOO_LARGE

_SEPARATORS = "\t;|,"  # A comma is the likeliest to be part of a column's name, so it comes last.
_SNIFFED = 2000


def read_delimited(
    lines: Iterator[str], name: str, vocabulary: Vocabulary, notify: Notify, *, live: bool
) -> Table:
    # The limit is the whole process's, and its default is too low for a transcript.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    top, ratings = [], []
    for line in islice(lines, HEADER_SEARCH):
        top.append(line)
        ratings.append(rate_header(re.split(f'["{_SEPARATORS}]', line), vocabulary))
        if ratings[-1] == SURE:
            break
    if max(ratings, default=-1) < 0:
        return Table(name, iter([]), "text")
    start = ratings.index(max(ratings))
    if "\0" in "".join(top[: start + 1]):
        raise InputError(f"{name} is not text. Give JSONL, JSON, CSV, TSV, Parquet or xlsx.")
    if max(ratings[:start], default=-1) >= 0:
        notify(f"{name}: the header is on line {start + 1}. The lines above it are not rows.")
    dialect = _dialect(top[start])
    rows = _parse(chain(top[start:], lines), name, start, dialect)
    if KEY in top[start]:  # `label --pick` marks text that a spreadsheet would change.
        rows = ((where, [cell.removeprefix("'") for cell in cells]) for where, cells in rows)
    records = read_grid(rows, vocabulary)
    return Table(name, records, "text", live, may_use_decimal_comma=dialect.delimiter != ",")


def _dialect(header: str) -> type[csv.Dialect]:
    """Only the header shows the separator: the cells are prose and code, full of them all."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(header.strip("\r\n")[:_SNIFFED], _SEPARATORS)
    except csv.Error:  # There is only one column.
        return csv.excel


def _parse(
    lines: Iterable[str], name: str, skipped: int, dialect: type[csv.Dialect]
) -> Iterator[Line]:
    where, size = f"{name}:{skipped + 1}", 0

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line)
            if size > MAX_ROW_CHARS:
                raise InputError(f"{where}: {TOO_LARGE} If it is short, close its open quote.")
            if line != "\x1a":  # DOS tools end a file with Ctrl-Z.
                yield line

    reader = csv.reader(measured(), dialect, quotechar='"', doublequote=True, strict=True)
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
