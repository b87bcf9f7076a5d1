"""Records from a grid of cells, in which the header may lie under a title."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import Vocabulary, simplify
from autopyverifier.rows._table import Placed, counted

HEADER_SEARCH = 30
"""How many lines from the top the header may be."""
SURE = 3

Line = tuple[str, Sequence[Any]]
"""A place to name in a message, and the cells there."""


def rate_header(cells: Sequence[Any], vocabulary: Vocabulary) -> int:
    """How much a line looks like the header, from -1 (blank) to `SURE`."""
    names = {simplify(str(cell)) for cell in cells} - {""}
    if names & vocabulary.outputs:
        return SURE if len(names) > 1 else 2
    return 2 if len(names & vocabulary.names) > 1 else min(len(names), 2) - 1


def read_grid(lines: Iterator[Line], vocabulary: Vocabulary) -> Iterator[Placed]:
    """The lines under the first. Empty ones and repeats of the header are not rows."""
    top, titles = next(lines)
    names = [str(title).strip().lstrip("\ufeff") for title in titles]
    for name in names:
        if names.count(name) > 1 and simplify(name) in vocabulary.names:
            raise InputError(f"{top}: two columns are named {name!r}. Rename one of them.")
    width = max((number for number, name in enumerate(names, 1) if name), default=0)
    names = [
        f"{name} (column {place + 1})" if name and name in names[:place] else name
        for place, name in enumerate(names)
    ]
    for where, cells in lines:
        record = dict(zip(names, cells, strict=False))
        record.pop("", None)
        if cells == titles or not _has_content(record.values()):
            continue
        if len(cells) < width or _has_content(cells[len(names) :]):
            raise InputError(
                f"{where}: this row has {counted(len(cells), 'cell')}, but the header has {width}. "
                "Put double quotes round any cell that holds the separator or a line break, "
                "and remove lines that are not rows."
            )
        yield where, record


def _has_content(cells: Iterable[Any]) -> bool:
    return any(type(cell) is not str or cell.strip() for cell in cells)
