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
    texts = list(map(str, items))
    more = f" and {len(texts) - limit:,} more" if texts[limit:] else ""
    return ", ".join(texts[:limit]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class Table:
    """One pass over a source's records, with a bounded view of those to come."""

    name: str
    source: Iterator[Placed]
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

    def __post_init__(self) -> None:
        self._held: deque[Placed] = deque()
        self._error: InputError | None = None

    @property
    def records(self) -> Iterator[Placed]:
        while placed := self._held.popleft() if self._held else next(self.source, None):
            yield placed
        if self._error:
            raise self._error

    def ahead(self, *, wait: bool = True) -> Iterator[Record]:
        """The next records, read only as far as the caller looks.

        A broken record ends the view. Its error waits until the rows before it are handed out.
        """
        for _, record in self._held:
            yield record
        if self.live and not wait:
            return
        try:
            for placed in islice(self.source, LOOKAHEAD - len(self._held)):
                self._held.append(placed)
                yield placed[1]
        except InputError as error:
            self._error = error
