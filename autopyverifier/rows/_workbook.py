"""Records from a spreadsheet."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

from autopyverifier.errors import InputError, missing_extra
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._grid import HEADER_SEARCH, rate_header, read_grid
from autopyverifier.rows._numbers import Percentage
from autopyverifier.rows._table import Notify, Placed, some

_CELL_LIMIT = 32_767


def read_workbook(
    data: bytes, name: str, vocabulary: Vocabulary, notify: Notify
) -> Iterator[Placed]:
    """The rows of the first sheet that has the likeliest header."""
    sheets = _load(data, name)
    candidates = [
        (rate_header(cells, vocabulary), title, index)
        for title, grid in sheets.items()
        for index, cells in enumerate(grid[:HEADER_SEARCH])
    ]
    if not candidates:
        return
    _, title, start = max(candidates, key=lambda candidate: candidate[0])
    if len(sheets) > 1:
        others = some(repr(other) for other in sheets if other != title)
        notify(f"{name}: reading the sheet {title!r}, and not {others}.")
    grid = [list(map(_as_typed, cells)) for cells in sheets[title]]
    for row, column in _percentages(data, name, title):
        grid[row][column] = Percentage(grid[row][column])
    if any(cell != "" for cells in grid[:start] for cell in cells):
        notify(f"{name}: the header is on line {start + 1}. The lines above it are not rows.")
    full = [
        f"{name}:{number}"
        for number, cells in enumerate(grid, 1)
        if any(isinstance(cell, str) and len(cell) == _CELL_LIMIT for cell in cells)
    ]
    if full:
        notify(
            f"Warning: cells have {_CELL_LIMIT:,} characters, the most that a spreadsheet holds, "
            f"and were probably cut short ({some(full)}). Use JSONL for long outputs."
        )
    numbered = enumerate(grid[start:], start + 1)
    lines = ((f"{name}:{number}", cells) for number, cells in numbered)
    yield from read_grid(next(lines), lines, vocabulary)


def _load(data: bytes, name: str) -> dict[str, list[list[Any]]]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise missing_extra("tables", f"Reading the spreadsheet {name}") from None
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a spreadsheet ({error}). "
            "Save it again as xlsx with no password, or unpack it if it is an archive."
        ) from None
    return {title: grid for title, grid in sheets.items() if grid}


def _percentages(data: bytes, name: str, title: str) -> Iterator[tuple[int, int]]:
    """The row and column of each number in an xlsx sheet that is shown as a percentage.

    calamine reads more formats than openpyxl does, but not how a number is shown.
    """
    if b"xl/styles.xml" not in data:
        return
    try:
        import openpyxl  # type: ignore[import-untyped]
    except ImportError:
        raise missing_extra("tables", f"Reading the spreadsheet {name}") from None
    with warnings.catch_warnings(action="ignore"):  # About features that it would not save again.
        sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)[title]
        sheet.reset_dimensions()
        cells = [cell for cells in sheet.iter_rows() for cell in cells]
    for cell in cells:
        if type(cell.value) in (int, float) and cell.number_format.endswith("%"):
            yield cell.row - 1, cell.column - 1


def _as_typed(cell: Any) -> Any:
    """A spreadsheet keeps every number as a float, so 7 comes back as 7.0."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
    return cell if isinstance(cell, str | int) else str(cell)
