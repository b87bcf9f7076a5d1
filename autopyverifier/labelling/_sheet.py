"""A spreadsheet of rows to label, in which no text turns into a formula, a date or a number."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.labelling._book import Book
from autopyverifier.labelling._files import fields, write
from autopyverifier.labelling._keys import as_cell
from autopyverifier.report import cut
from autopyverifier.rows import KEY, SOURCE

# The columns in order, with their widths. How a row was chosen is a hint, so it lies far right.
_WIDTHS = {"id": 14, "query": 50, "reference": 30, "output": 70, "label": 8, "metadata": 40}
_WIDTHS |= {"group": 14, KEY: 22, SOURCE: 14}
_CELL_LIMIT = 32_700
_NEEDS_XLSX_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SAFE_NUMBER = re.compile(r"-?(0|[1-9]\d{0,9})(\.\d{0,3}[1-9])?")
_FORMULA = re.compile(r"\s*[=+\-@']")
# Short, with a digit, such as 007, 1/2, 1.50, 5%, May 3 or 1e5; or a truth value.
_CONVERTIBLE = re.compile(r"(?=.*\d).{1,24}|true|false", re.IGNORECASE)


def write_sheet(path: Path, book: Book, offers: Sequence[tuple[str, str]]) -> None:
    """The sheet shows neither a verdict nor a judge's label, which would sway the person."""
    records = [
        fields(book.rows[key], book.columns) | {"label": "", KEY: key, SOURCE: source}
        for key, source in sorted(offers)  # By key, so that the picks do not come first.
    ]
    names = [name for name in _WIDTHS if any(name in record for record in records)]
    lines = [[as_cell(record.get(name, "")) for name in names] for record in records]
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write(path, _workbook(names, lines))
    else:
        write(path, _delimited(names, lines, "\t" if suffix == ".tsv" else ","))


def _delimited(names: list[str], lines: list[list[str]], separator: str) -> bytes:
    """CSV has no types. An apostrophe before a cell keeps it text, and is taken off on reading."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(names)
    writer.writerows(map(_marked, names, cells) for cells in lines)
    return text.getvalue().encode("utf-8-sig")


def _marked(name: str, cell: str) -> str:
    is_content = name in ("query", "reference", "output")
    would_change = _FORMULA.match(cell) or (is_content and _CONVERTIBLE.fullmatch(cell))
    return f"'{cell}" if would_change and not _SAFE_NUMBER.fullmatch(cell) else cell


def _workbook(names: list[str], lines: list[list[str]]) -> bytes:
    try:
        import openpyxl  # type: ignore[import-untyped]
    except ImportError:
        raise InputError(
            "For .xlsx, pip install 'autopyverifier[tables]'. Or write .csv."
        ) from None
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.freeze_panes = "A2"
    for cells in (names, *lines):
        sheet.append([_escaped(cell) for cell in cells])
    for name, column in zip(names, sheet.columns, strict=True):
        sheet.column_dimensions[column[0].column_letter].width = _WIDTHS[name]
        for cell in column:
            cell.data_type, cell.number_format = "s", "@"
            cell.alignment = openpyxl.styles.Alignment(vertical="top", wrap_text=True)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def _escaped(cell: str) -> str:
    """XML cannot hold control characters, so xlsx writes them as `_x001B_`."""
    text = _NEEDS_XLSX_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell)
    return cut(text, _CELL_LIMIT) if len(text) > _CELL_LIMIT else text
