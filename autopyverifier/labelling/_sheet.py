"""A spreadsheet of rows to label, in which no text turns into a formula, a date or a number."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from autopyverifier.errors import InputError, missing_extra
from autopyverifier.labelling._files import OWN_COLUMNS, SHEET_SUFFIXES, fields, is_ours, write
from autopyverifier.labelling._keys import as_cell, match
from autopyverifier.labelling._picking import Picker
from autopyverifier.report import cut
from autopyverifier.rows import KEY, SOURCE, Row, counted, read_rows

# How a row was chosen is a hint, so it lies far right.
_COLUMNS = ("id", "query", "reference", "output", "label", "metadata", "group", KEY, SOURCE)
_WIDTHS = {"query": 50, "reference": 30, "output": 70, "metadata": 40}
_CELL_LIMIT = 32_700
_NEEDS_XLSX_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SAFE_NUMBER = re.compile(r"-?(0|[1-9]\d{0,9})(\.\d{0,3}[1-9])?")
_FORMULA = re.compile(r"\s*[=+\-@']")
# Short, with a digit, such as 007, 1/2, 1.50, 5%, May 3 or 1e5; or a truth value.
_CONVERTIBLE = re.compile(r"(?=.*\d).{1,24}|true|false", re.IGNORECASE)


def write_sheet(
    path: Path, picker: Picker, size: int, data: Path, notify: Callable[[str], None]
) -> None:
    """Pick rows that no sheet or file of labels nearby has, and write them for a person to label.

    The sheet shows neither a verdict nor a judge's label, which would sway that person.
    """
    book = picker.book
    skipped = set(_handed_out(book.rows, path, data, notify))
    offers = sorted(islice(picker.offers(skipped), size))  # By key, so that no pick comes first.
    if not offers:
        raise InputError("Every row is labelled or in a sheet already, so none is left to pick.")
    records = [
        fields(book.rows[key], book.columns) | {"label": "", KEY: key, SOURCE: source}
        for key, source in offers
    ]
    names = [name for name in _COLUMNS if any(name in record for record in records)]
    lines = [names, *([as_cell(record.get(name, "")) for name in names] for record in records)]
    suffix = path.suffix.lower()
    write(path, _workbook(lines) if suffix == ".xlsx" else _delimited(lines, suffix))
    notify(
        f"{path} has {counted(len(offers), 'row')}. In its label column, write good or bad, or 1 "
        "or 0. Then, with the same column flags:\n"
        f"  autopyverifier label {data} --merge {path} --out labels.jsonl"
    )


def _handed_out(
    rows: dict[str, Row], sheet: Path, data: Path, notify: Callable[[str], None]
) -> Iterator[str]:
    """The keys in the sheets and files of labels nearby, but for a judge's labels."""
    folders = (Path(), sheet.parent, data.parent)
    for path in {each.resolve() for at in folders for each in at.glob("*")} - {data.resolve()}:
        if path.suffix.lower() in (*SHEET_SUFFIXES, ".jsonl") and path.is_file() and is_ours(path):
            lines = read_rows(path, learned=OWN_COLUMNS)
            given = [line for line in lines if line.record.get(SOURCE) != "judge"]
            if keys := rows.keys() & match(given, rows):
                notify(f"Left out the {counted(len(keys), 'row')} of {path}.")
                yield from keys


def _delimited(lines: list[list[str]], suffix: str) -> bytes:
    """CSV has no types. An apostrophe before a cell keeps it text, and is taken off on reading."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
    writer.writerows(map(_marked, lines[0], cells) for cells in lines)
    return text.getvalue().encode("utf-8-sig")


def _marked(name: str, cell: str) -> str:
    is_content = name in ("query", "reference", "output")
    would_change = _FORMULA.match(cell) or (is_content and _CONVERTIBLE.fullmatch(cell))
    return f"'{cell}" if would_change and not _SAFE_NUMBER.fullmatch(cell) else cell


def _workbook(lines: list[list[str]]) -> bytes:
    try:
        import openpyxl  # type: ignore[import-untyped]
    except ImportError:
        raise missing_extra("tables", "Writing .xlsx") from None
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.freeze_panes = "A2"
    for cells in lines:
        sheet.append(list(map(_escaped, cells)))
    for column in sheet.columns:
        sheet.column_dimensions[column[0].column_letter].width = _WIDTHS.get(column[0].value, 14)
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
