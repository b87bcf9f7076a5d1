"""Read and write the files that `label` keeps: sheets, and files of labels."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import KEY, SOURCE, Columns, Labelled, Row, read_partly_labelled, read_rows
from autopyverifier.verifier import write_atomically

SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv")
OWN_COLUMNS = Columns(output="output", label="label")


def source_of(row: Row | None) -> str:
    """`judge`, `given` with the data, or how it was offered: `picked` or `random`. Or empty."""
    if row is None or row.label is None:
        return ""
    return str(row.record.get(SOURCE) or "given")


def stated_source(row: Row) -> str:
    """The same from a file that people have edited. If it is lost, the label must not certify."""
    cells = {name.lower().replace(" ", "_"): cell for name, cell in row.record.items()}
    source = str(cells.get(SOURCE)).strip().lower()
    if source in ("judge", "given", "random"):
        return source
    return "picked" if cells.keys() & {KEY, SOURCE} else "given"


def fields(row: Row, columns: Columns) -> dict[str, Any]:
    """The row under the usual column names, so that no command needs a flag to read it."""
    context = dict(row.context)
    record: dict[str, Any] = {"id": row.id, "query": row.query, "output": row.output}
    if "reference" in context:
        record["reference"] = context.pop("reference")
    if context:
        record["metadata"] = context
    if columns.group and row.record.get(columns.group) not in (None, ""):
        record["group"] = row.group
    return record


def is_ours(path: Path) -> bool:
    """Whether `label` wrote this sheet or file of labels."""
    with suppress(InputError):
        for row in read_rows(path, learned=OWN_COLUMNS):
            return KEY in row.record
    return False


def read_with_flags(path: Path, flags: Columns, notify: Callable[[str], None]) -> Labelled:
    """A file to merge. The flags are the data's too, so each counts only where the file fits it."""
    usual = replace(
        flags, output=flags.output or "output", label=flags.label or "label", positive=None
    )
    first = Columns(positive=flags.positive, encoding=flags.encoding)
    second = replace(first, positive=None)
    if is_ours(path):  # It is in UTF-8 and 1 is good there, whatever holds in the data.
        first, second = Columns(), first
    try:
        return read_partly_labelled(path, first, learned=usual, notify=notify)
    except InputError:
        return read_partly_labelled(path, second, learned=usual, notify=notify)


def write(path: Path, content: bytes) -> None:
    try:
        write_atomically({path: content})
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}).") from None
