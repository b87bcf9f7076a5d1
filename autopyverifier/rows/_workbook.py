"""Records from a spreadsheet."""

from collections.abc import Iterator
from typing import IO, Any

from autopyverifier.errors import InputError, missing_extra
from autopyverifier.rows._columns import Vocabulary
from autopyverifier.rows._grid import HEADER_SEARCH, rate_header, read_grid
from autopyverifier.rows._table import Notify, Placed, some

_CELL_LIMIT = 32_767


def read_workbook(
    file: IO[bytes], name: str, vocabulary: Vocabulary, notify: Notify
) -> Iterator[Placed]:
    """The rows of the first sheet that has the likeliest header."""
    sheets = _load(file, name)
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
    grid = sheets[title]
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
    lines = (
        (f"{name}:{number}", [_as_typed(cell) for cell in cells])
        for number, cells in enumerate(grid[start:], start + 1)
    )
    yield from read_grid(next(lines), lines, vocabulary)


def _load(file: IO[bytes], name: str) -> dict[str, list[list[Any]]]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise missing_extra("tables", f"Reading the spreadsheet {name}") from None
    try:
        book = CalamineWorkbook.from_filelike(file)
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


def _as_typed(cell: Any) -> Any:
    """A spreadsheet keeps every number as a float, so 7 comes back as 7.0."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
    return cell if isinstance(cell, str | int) else str(cell)
