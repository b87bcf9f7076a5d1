"""Records from a grid of cells, in which the header may lie under a title."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import Vocabulary, simplify
from autopyverifier.rows._table import Placed, counted

HEADER_SEARCH = 30
"""How many lines from the top the header may be."""

SURE = 3


def rate_header(cells: Sequence[Any], vocabulary: Vocabulary) -> int:
    """How much a line looks like the header, from 0 (blank) to `SURE`."""
    names = {simplify(str(cell)) for cell in cells if str(cell).strip()}
    known = names & vocabulary.names
    if known & vocabulary.outputs and len(names) > 1:
        return SURE
    if known & vocabulary.outputs or len(known) > 1:
        return 2
    return 1 if len(names) > 1 else 0


def read_grid(
    header: tuple[str, Sequence[Any]],
    lines: Iterable[tuple[str, Sequence[Any]]],
    vocabulary: Vocabulary,
) -> Iterator[Placed]:
    """The lines under a header. Empty lines and repeats of the header are not rows."""
    top, titles = header
    names = _names(titles, top, vocabulary)
    width = max((n for n, title in enumerate(titles, 1) if str(title).strip()), default=0)
    for where, cells in lines:
        if cells == titles or not _has_content(cells):
            continue
        if len(cells) < width or (len(cells) > len(names) and _has_content(cells[len(names) :])):
            raise InputError(
                f"{where}: this row has {counted(len(cells), 'cell')}, but the header has {width}. "
                "Put double quotes round any cell that holds the separator or a line break, "
                "and remove lines that are not rows."
            )
        record = dict(zip(names, cells, strict=False))
        record.pop("", None)
        if not _has_content(record.values()):
            continue
        yield where, record


def _has_content(cells: Iterable[Any]) -> bool:
    return any(type(cell) is not str or cell.strip() for cell in cells)


def _names(titles: Sequence[Any], where: str, vocabulary: Vocabulary) -> list[str]:
    """A name for each column. One with no title has an empty name, and is not read."""
    names: list[str] = []
    for number, title in enumerate(titles, 1):
        name = str(title).strip().lstrip("\ufeff")
        if name and name in names:
            if simplify(name) in vocabulary.names:
                raise InputError(f"{where}: two columns are named {name!r}. Rename one of them.")
            name = f"{name} (column {number})"
        names.append(name)
    return names
