"""What every reader hands on: records with their places, and how far to trust their types."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from autopyverifier.errors import InputError

Notify = Callable[[str], None]
Record = dict[str, Any]
Placed = tuple[str, Record]
"""A record, after the place to name in a message."""

LOOKAHEAD = 200
"""How many records may be held back to settle a doubt about a column."""


def ignore(message: str) -> None:
    """The default `notify`."""


def some(items: Iterable[object], limit: int = 5) -> str:
    """A list that is short enough for a message."""
    texts = [str(item) for item in items]
    shown = ", ".join(texts[:limit])
    left = len(texts) - limit
    return f"{shown} and {left:,} more" if left > 0 else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Records:
    """One pass over records, with a bounded view of those to come."""

    def __init__(self, records: Iterable[Placed]) -> None:
        self._records = iter(records)
        self._held: deque[Placed] = deque()
        self._error: InputError | None = None

    def __iter__(self) -> Iterator[Placed]:
        held = self._held
        while held:
            yield held.popleft()
        for placed in self._records:
            yield placed
            while held:
                yield held.popleft()
        if self._error:
            raise self._error

    def ahead(self) -> Iterator[Record]:
        """The next records, read only as far as the caller looks.

        A broken record ends the view. Its error waits until the rows before it are handed out.
        """
        for _, record in self._held:
            yield record
        try:
            for placed in islice(self._records, LOOKAHEAD - len(self._held)):
                self._held.append(placed)
                yield placed[1]
        except InputError as error:
            self._error = error


@dataclass(frozen=True, slots=True)
class Table:
    """An open source of records."""

    name: str
    records: Records
    kind: Literal["json", "objects", "frame", "sheet", "text"]
    """What the values are.

    json: plain and within the limits. objects: any Python value. frame: the same, and text may
    hold JSON. sheet: text, numbers and bools, as a spreadsheet chose. text: nothing but text.
    """
    live: bool = False
    """Whether the next record may be long in coming, as on a pipe."""
    may_use_decimal_comma: bool = False
    preferred: dict[str, str] = field(default_factory=dict)
    """The column of each field, where the tool that wrote the file settles it."""
    widen: Callable[[Record], Record] = dict
    """What has been done to each record, to give it a column for each dotted path in use."""
