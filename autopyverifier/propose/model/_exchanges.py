"""Every reply that a search has paid for, written down the moment it arrives.

A reply is filed under its step, not under its prompt. So a search resumes even if a new release
words its prompts differently. Prompts quote the rows, and are not kept.
"""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Exchange:
    """One prompt's answer."""

    step: int
    role: str
    """`seed`, `critic`, `refiner` or `repair`. A second sample is `seed-2`."""
    parent: str
    """The key of the node that was under review."""
    model: str = "ask"
    shown: Sequence[int] = ()
    """The fitting rows that the prompt showed."""
    is_brief: bool = False
    reply: str | None = None
    """`None` while a prompt waits for a person."""
    usage: Usage = Usage()  # noqa: RUF009  # It is frozen.

    @property
    def job(self) -> str:
        """The role, whichever sample this is."""
        return self.role.partition("-")[0]


def journal_split(out: Path | None, data: str | None = None) -> Split | None:
    """The split of the search that was begun in `out`, if one was, and if on this `data`.

    On any other split, rows that a prompt has shown could end up certifying the verifier.
    """
    return next((split for own, split, _ in _read(out) if data in (None, own)), None)


def fingerprint(rows: Sequence[Row], task: str, seed: int) -> str:
    """Changes if replies were written for another task, or may have seen other rows."""
    content = [task, seed, *([*row.arguments, row.label] for row in rows)]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


class Exchanges:
    """The replies so far. Without an `out` folder, they last as long as this object."""

    def __init__(
        self, out: Path | None, data: str, split: Split, force: bool, notify: Callable[[str], None]
    ) -> None:
        self.out, self.split = out, split
        self._search = {"format": FORMAT, "data": data, "split": asdict(split)}
        if out and any(own != data for own, _, _ in _read(out)):
            if not force:
                raise InputError(
                    f"The rows, the task or the seed have changed since the search in {out} began. "
                    "Choose another folder, or pass --force (force=True in Python) to start again."
                )
            places = (out / f"search/earlier-{number}" for number in itertools.count(1))
            aside = (out / FOLDER).rename(next(itertools.filterfalse(Path.exists, places)))
            notify(f"Starting again. The earlier search's replies are now in {aside}.")
        self._all = {(exchange.step, exchange.role): exchange for _, _, exchange in _read(out)}
        if self.answered:
            notify(f"Replies already in the journal: {len(self.answered)}.")

    @property
    def answered(self) -> list[Exchange]:
        return [exchange for exchange in self._all.values() if exchange.reply is not None]

    @property
    def usage(self) -> Usage:
        return sum((exchange.usage for exchange in self.answered), Usage())

    def reaches(self, step: int) -> bool:
        """Whether there is a reply for this step, or a later one."""
        return any(exchange.step >= step for exchange in self.answered)

    def get(self, step: int, role: str) -> Exchange | None:
        return self._all.get((step, role))

    def put(self, exchange: Exchange) -> Exchange:
        self._all[exchange.step, exchange.role] = exchange
        if self.out:
            name, content = self.file(exchange)
            write_atomically({self.out / name: content})
        return exchange

    def file(self, exchange: Exchange) -> tuple[str, bytes]:
        """Its name and content in a verifier's folder."""
        text = json.dumps(self._search | asdict(exchange), indent=1) + "\n"
        return f"{FOLDER}/{exchange.step:02}-{exchange.role}.json", text.encode()


def _read(out: Path | None) -> Iterator[tuple[str, Split, Exchange]]:
    """From each file of a journal: the fingerprint of the data, the split, and the exchange."""
    for path in sorted(out.glob(f"{FOLDER}/[0-9]*.json")) if out else ():
        try:
            record = json.loads(read_text(path))
            version = record.pop("format")
            if version > FORMAT:
                raise ValueError(f"it has format {version}")
            data, usage = record.pop("data"), Usage(**record.pop("usage"))
            split = Split(1 / 3, by_hash=False) if version == 1 else Split(**record.pop("split"))
            yield data, split, Exchange(**record, usage=usage)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} is damaged, or from a later version ({error}). Restore it, upgrade "
                "autopyverifier, or delete it to ask again."
            ) from None
