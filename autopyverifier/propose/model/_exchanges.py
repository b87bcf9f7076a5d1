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
from autopyverifier.rows import Row, assign_folds, folds_as_released, split_as_released, split_rows
from autopyverifier.verifier import read_text, write_atomically

FOLDER = "search/replies"
FORMAT = 2


@dataclass(frozen=True)
class Split:
    """How the rows that certify were set apart. A search keeps its split to the end."""

    share: float
    """The share of rows held out."""
    by_hash: bool = True
    """By a hash of each group. Otherwise the groups were dealt out, with the labels in balance."""

    def divide(self, rows: Sequence[Row], seed: int) -> tuple[list[Row], list[Row]]:
        """The fitting rows, and those held out."""
        split = split_rows if self.by_hash else split_as_released
        return split(rows, self.share, seed)

    def halves(self, fitting: Sequence[Row], seed: int) -> list[int]:
        """For each fitting row, 0 if it is hidden from the model, and 1 if it is open."""
        deal = assign_folds if self.by_hash else folds_as_released
        return deal(fitting, 2, seed)


_FORMAT_1_SPLIT = Split(1 / 3, by_hash=False)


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


def journal_split(out: Path | None, data: str | None = None) -> Split | None:
    """The split of the search that was begun in `out`, if one was, and if on this `data`.

    On any other split, rows that a prompt has shown could end up certifying the verifier.
    """
    records = _read_all(out / FOLDER) if out else []
    return next((split for own, split, _ in records if data in (None, own)), None)


def fingerprint(rows: Sequence[Row], task: str, seed: int) -> str:
    """Changes if replies were written for another task, or may have seen other rows."""
    content = [task, seed, *([*row.arguments, row.label] for row in rows)]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


_Record = tuple[str, Split, Exchange]
"""One file of the journal: the fingerprint of the data, the split, and the exchange."""


class Exchanges:
    """The replies so far. Without an `out` folder, they last as long as this object."""

    def __init__(
        self, out: Path | None, data: str, split: Split, force: bool, notify: Callable[[str], None]
    ) -> None:
        self.out, self._data, self.split = out, data, split
        self._all: dict[tuple[int, str], Exchange] = {}
        if out is not None:
            self._load(out / FOLDER, force, notify)

    @property
    def answered(self) -> list[Exchange]:
        return [exchange for exchange in self._all.values() if exchange.reply is not None]

    @property
    def usage(self) -> Usage:
        return sum((exchange.usage for exchange in self.answered), Usage())

    @property
    def models(self) -> dict[str, list[str]]:
        """Who has answered, by role."""
        models: dict[str, list[str]] = {}
        for exchange in sorted(self.answered, key=lambda exchange: exchange.step):
            names = models.setdefault(exchange.role.partition("-")[0], [])
            if exchange.model not in names:
                names.append(exchange.model)
        return models

    def reaches(self, step: int) -> bool:
        """Whether there is a reply for this step, or a later one."""
        return any(exchange.step >= step for exchange in self.answered)

    def get(self, step: int, role: str) -> Exchange | None:
        return self._all.get((step, role))

    def put(self, exchange: Exchange) -> None:
        self._all[exchange.step, exchange.role] = exchange
        if self.out is not None:
            name, content = self._file(exchange)
            write_atomically({self.out / name: content})

    def files(self) -> dict[str, bytes]:
        return dict(map(self._file, self.answered))

    def _file(self, exchange: Exchange) -> tuple[str, bytes]:
        search = {"format": FORMAT, "data": self._data, "split": asdict(self.split)}
        record = search | asdict(exchange)
        name = f"{FOLDER}/{exchange.step:02}-{exchange.role}.json"
        return name, (json.dumps(record, indent=1) + "\n").encode()

    def _load(self, folder: Path, force: bool, notify: Callable[[str], None]) -> None:
        records = _read_all(folder)
        if all(data == self._data for data, _, _ in records):
            self._all = {(exchange.step, exchange.role): exchange for _, _, exchange in records}
            if self.answered:
                authors = ", ".join(dict.fromkeys(exchange.model for exchange in self.answered))
                notify(f"Replies already in the journal: {len(self.answered)} ({authors}).")
            return
        if not force:
            raise InputError(
                f"The rows, the task or the seed have changed since the search in {folder} began. "
                "Choose another folder, or pass --force (force=True in Python) to start again."
            )
        places = (folder.with_name(f"earlier-{number}") for number in itertools.count(1))
        aside = folder.rename(next(place for place in places if not place.exists()))
        notify(f"Starting again. The earlier search's replies are now in {aside}.")


def _read_all(folder: Path) -> list[_Record]:
    return [_read(path) for path in sorted(folder.glob("[0-9]*.json"))]


def _read(path: Path) -> _Record:
    try:
        record: dict[str, Any] = json.loads(read_text(path))
        version = record.pop("format")
        if version <= FORMAT:
            data, usage = record.pop("data"), Usage(**record.pop("usage"))
            split = _FORMAT_1_SPLIT if version == 1 else Split(**record.pop("split"))
            return data, split, Exchange(**record, usage=usage)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged: restore it, or delete it to ask again.") from None
    raise InputError(
        f"{path} has format {version} and this version reads up to {FORMAT}: "
        "upgrade autopyverifier."
    )
