"""Every reply that a search has paid for, written down the moment it arrives.

A reply is filed under its step, not under its prompt. So a search resumes even if a new release
words its prompts differently. Prompts quote the rows, and are not kept.
"""

import hashlib
import itertools
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.llm import Usage
from autopyverifier.rows import Row
from autopyverifier.verifier import FORMAT, read_text, write_atomically

FOLDER = "search/replies"


@dataclass(frozen=True)
class Exchange:
    """One prompt's answer."""

    step: int
    role: str
    """`seed`, `critic`, `refiner` or `repair`. A second sample is `seed-2`."""
    model: str
    parent: str
    """The key of the node that was under review."""
    shown: Sequence[int]
    """The fitting rows that the prompt showed."""
    is_brief: bool
    reply: str | None = None
    """`None` while a prompt waits for a person."""
    usage: Usage = field(default_factory=Usage)


def fingerprint(rows: Sequence[Row], task: str, seed: int) -> str:
    """Changes if replies were written for another task, or may have seen other rows."""
    content = [task, seed, *([*row.arguments, row.label] for row in rows)]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


class Exchanges:
    """The replies so far. Without an `out` folder, they last as long as this object."""

    def __init__(
        self, out: Path | None, data: str, force: bool, notify: Callable[[str], None]
    ) -> None:
        self._out, self._data = out, data
        self._all: dict[tuple[int, str], Exchange] = {}
        if out is not None:
            self._load(out / FOLDER, force, notify)

    @property
    def answered(self) -> list[Exchange]:
        return [exchange for exchange in self._all.values() if exchange.reply is not None]

    @property
    def usage(self) -> Usage:
        return sum((exchange.usage for exchange in self.answered), Usage())

    def get(self, step: int, role: str) -> Exchange | None:
        return self._all.get((step, role))

    def put(self, exchange: Exchange) -> None:
        self._all[exchange.step, exchange.role] = exchange
        if self._out is not None:
            name, content = self._file(exchange)
            write_atomically({self._out / name: content})

    def files(self) -> dict[str, bytes]:
        return dict(map(self._file, self.answered))

    def _file(self, exchange: Exchange) -> tuple[str, bytes]:
        record = {"format": FORMAT, "data": self._data, **asdict(exchange)}
        name = f"{FOLDER}/{exchange.step:02}-{exchange.role}.json"
        return name, (json.dumps(record, indent=1) + "\n").encode()

    def _load(self, folder: Path, force: bool, notify: Callable[[str], None]) -> None:
        records = [_read(path) for path in sorted(folder.glob("[0-9]*.json"))]
        if all(data == self._data for data, _ in records):
            self._all = {(e.step, e.role): e for _, e in records}
            return
        if not force:
            raise InputError(
                f"The rows, the task or the seed have changed since the search in {folder} began. "
                "Choose another folder, or pass --force (force=True in Python) to start again."
            )
        places = (folder.with_name(f"earlier-{number}") for number in itertools.count(1))
        aside = folder.rename(next(place for place in places if not place.exists()))
        notify(f"Starting again. The earlier search's replies are now in {aside}.")


def _read(path: Path) -> tuple[str, Exchange]:
    try:
        record: dict[str, Any] = json.loads(read_text(path))
        version = record.pop("format")
        if version <= FORMAT:
            data, usage = record.pop("data"), Usage(**record.pop("usage"))
            return data, Exchange(**record, usage=usage)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged: restore it, or delete it to ask again.") from None
    raise InputError(
        f"{path} has format {version} and this version reads up to {FORMAT}: "
        "upgrade autopyverifier."
    )
