"""A spreadsheet of rows to label, in which no text turns into a formula, a date or a number."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from autopyverifier.errors import InputError
from autopyverifier.labelling._book import Book, fields
from autopyverifier.rows import KEY, SOURCE, counted
from autopyverifier.verifier import write_atomically

SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv")

# The columns in order, with their widths. How a row was chosen is a hint, so it lies far right.
_WIDTHS = {"id": 14, "query": 50, "reference": 30, "output": 70, "label": 8, "metadata": 40}
_WIDTHS |= {"group": 14, KEY: 22, SOURCE: 14}
_CELL_LIMIT = 32_767
_XLSX_PARTS = {
    "[Content_Types].xml": "types.xml",
    "_rels/.rels": "package.rels",
    "xl/workbook.xml": "workbook.xml",
    "xl/_rels/workbook.xml.rels": "workbook.rels",
    "xl/styles.xml": "styles.xml",
    "xl/worksheets/sheet1.xml": "sheet.xml",
}
_NEEDS_XLSX_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SAFE_NUMBER = re.compile(r"-?(0|[1-9]\d{0,9})(\.\d{0,3}[1-9])?")
_FORMULA = re.compile(r"\s*[=+\-@']")
_CONVERTIBLE = re.compile(
    r"""
    (?=.*\d) .{1,24}    # Short, with a digit: 007, 1/2, 1.50, 5%, May 3 or 1e5.
    | true | false
    """,
    re.VERBOSE | re.IGNORECASE,
)


def write_sheet(
    path: Path, book: Book, offers: Sequence[tuple[str, str]], notify: Callable[[str], None]
) -> None:
    """The sheet shows neither a verdict nor a judge's label, which would sway the person."""
    records = []
    for key, source in sorted(offers):  # By key, so that the picks do not come first.
        records.append(fields(book.data[key]) | {"label": "", KEY: key, SOURCE: source})
    names = [name for name in _WIDTHS if any(name in record for record in records)]
    grid = [names]
    for record in records:
        grid.append([_text(record.get(name, "")) for name in names])
    if path.suffix.lower() == ".xlsx":
        content = _xlsx(grid, notify)
    else:
        content = _delimited(grid, "\t" if path.suffix.lower() == ".tsv" else ",")
    try:
        write_atomically({path: content})
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}).") from None


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def _delimited(grid: list[list[str]], separator: str) -> bytes:
    """CSV has no types. An apostrophe before a cell keeps it text, and is taken off on reading."""
    names, *lines = grid
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(names)
    for cells in lines:
        writer.writerow(map(_marked, names, cells))
    return text.getvalue().encode("utf-8-sig")


def _marked(name: str, cell: str) -> str:
    if _SAFE_NUMBER.fullmatch(cell):
        return cell
    is_content = name in ("query", "reference", "output")
    if _FORMULA.match(cell) or (is_content and _CONVERTIBLE.fullmatch(cell)):
        return f"'{cell}"
    return cell


def _xlsx(grid: list[list[str]], notify: Callable[[str], None]) -> bytes:
    if cut := sum(len(cell) > _CELL_LIMIT for cells in grid for cell in cells):
        notify(
            f"Warning: {counted(cut, 'cell')} had to be cut to {_CELL_LIMIT:,} characters. "
            "`label --merge` puts the labels on the whole rows."
        )
    cells = [list(map(_escaped, line)) for line in grid]
    widths = [_WIDTHS[name] for name in grid[0]]
    templates = Environment(loader=PackageLoader(__package__, "xlsx"), autoescape=True)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for part, template in _XLSX_PARTS.items():
            archive.writestr(
                part, templates.get_template(template).render(grid=cells, widths=widths)
            )
    return data.getvalue()


def _escaped(cell: str) -> str:
    """XML cannot hold control characters, so xlsx writes them as `_x001B_`."""
    text = cell[:_CELL_LIMIT]
    return _NEEDS_XLSX_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
