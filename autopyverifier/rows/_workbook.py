"""Records from a spreadsheet."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

from autopyverifier.errors import InputError, missing_extra
from autopyverifier.rows._cells import Percentage
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._grid import HEADER_SEARCH, rate_header, read_grid
from autopyverifier.rows._table import Notify, Placed, some

_CELL_LIMIT = 32_767


def read_workbook(
    data: bytes, name: str, vocabulary: Vocabulary, notify: Notify
) -> Iterator[Placed]:
    """The rows of the first sheet that has the likeliest header."""
    sheets = _load(data, name)
    ratings = {
        (title, index): rate_header(cells, vocabulary)
        for title, grid in sheets.items()
        for index, cells in enumerate(grid[:HEADER_SEARCH])
    }
    if not ratings:
        return
    title, start = max(ratings, key=ratings.__getitem__)
    if len(sheets) > 1 or start:
        notify(f"{name}: reading the sheet {title!r}, from the header on line {start + 1}.")
    width = max(map(len, sheets[title]))
    lines = [
        (f"{name}:{number}", cells + [""] * (width - len(cells)))
        for number, cells in enumerate(sheets[title], 1)
    ]
    if full := [where for where, cells in lines if _CELL_LIMIT in map(len, map(str, cells))]:
        notify(
            f"Warning: cells have {_CELL_LIMIT:,} characters, the most that a spreadsheet holds, "
            f"and were probably cut short ({some(full)}). Use JSONL for long outputs."
        )
    yield from read_grid(iter(lines[start:]), vocabulary)


def _load(data: bytes, name: str) -> dict[str, list[list[Any]]]:
    try:
        import openpyxl  # type: ignore[import-untyped]
    except ImportError:
        raise missing_extra("tables", f"Reading the spreadsheet {name}") from None
    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # About features that it would not save.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs store a wrong size.
                if sheet.sheet_state == "visible":
                    sheets[sheet.title] = [list(map(_value, cells)) for cells in sheet.iter_rows()]
    except Exception as error:  # Its errors are those of zip files, XML and its own.
        raise InputError(
            f"{name} cannot be read as a spreadsheet ({error}). "
            "Save it again as xlsx with no password, or unpack it if it is an archive."
        ) from None
    return sheets


def _value(cell: Any) -> Any:
    from openpyxl.utils.escape import unescape  # type: ignore[import-untyped]

    value = cell.value
    if value is None or cell.data_type == "e":  # An error, such as #N/A.
        return ""
    if cell.data_type == "n" and cell.number_format.endswith("%"):
        return Percentage(value)
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) <= 2**53 else value
    if cell.is_date:
        return str(value).removesuffix(" 00:00:00")
    return unescape(value) if isinstance(value, str) else value
