"""What the rows look like: which views of the output and which fields are worth reading."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from autopyverifier import toolkit
from autopyverifier.propose.builtin._writing import mention, quoted, slug
from autopyverifier.rows import Row

_SAMPLE_ROWS = 300
_SAMPLE_CHARACTERS = 1_000_000
_MAX_KEYS = 40
_RARE = 0.05
_OFTEN = 0.2


def sample_of(rows: Sequence[Row]) -> Sequence[Row]:
    """Enough rows to see the shape, and fewer when they are long."""
    size = fmean(len(row.query) + len(row.output) + 1 for row in rows)
    return thinned(rows, max(20, min(_SAMPLE_ROWS, int(_SAMPLE_CHARACTERS / size))))


def group_of(row: Row) -> str:
    """Rows of one group are not independent evidence."""
    return row.group or row.query


def thinned(rows: Sequence[Row], most: int) -> Sequence[Row]:
    """At most so many rows, chosen by content so that overlapping sets keep much the same ones."""
    if len(rows) <= most:
        return rows
    return sorted(rows, key=lambda row: zlib.crc32(ascii(_ends(row)).encode()))[:most]


def _ends(row: Row) -> str:
    return row.query[-200:] + row.output[-200:]


def share(flags: Iterable[object]) -> float:
    """The share of values that are true, or 0 if there are none."""
    return fmean([bool(flag) for flag in flags] or [0])


@dataclass(frozen=True)
class View:
    """A part of the output, with its text on each sampled row."""

    name: str
    label: str
    code: str
    read: Callable[[str], str]
    values: Sequence[str]
    whole: bool

    @cached_property
    def size(self) -> float:
        """Mean length in characters."""
        return fmean(map(len, self.values))

    def named(self, check: str) -> str:
        """A check's name, saying which view it reads unless that is the plain output."""
        return f"{self.name}_{check}" if self.name else check


def find_views(rows: Sequence[Row]) -> list[View]:
    """The whole output first, then each part that is often there and differs from the rest."""

    def view(name: str, code: str, read: Callable[[str], str]) -> View:
        label = f"the {name.replace('_', ' ') or 'output'}"
        values = [read(row.output) for row in rows]
        return View(name, label, code, read, values, whole=name in ("", "reply"))

    whole = view("", "output", str)
    reply = view("reply", "after_thinking(output)", toolkit.after_thinking)
    if share(row.output.strip() != reply.read(row.output) for row in rows) >= _RARE:
        whole = reply
    views = [whole]
    for part in (
        view("final_answer", 'final_answer(output) or ""', lambda o: toolkit.final_answer(o) or ""),
        view("code_block", 'code_block(output) or ""', lambda o: toolkit.code_block(o) or ""),
        view("opening", f"opening({whole.code})", lambda o: toolkit.opening(whole.read(o))),
        view("last_line", f"last_line({whole.code})", lambda o: toolkit.last_line(whole.read(o))),
    ):
        if all(_differ(part, other) >= _OFTEN for other in views):
            views.append(part)
    return views


def _differ(one: View, other: View) -> float:
    """The share of rows on which the first view has text, and the second has other text."""
    pairs = zip(one.values, other.values, strict=True)
    return share(a and a.strip(". \n") != b.strip(". \n") for a, b in pairs)


@dataclass(frozen=True)
class Field:
    """The query, or a place in the context, with its value on each sampled row."""

    path: tuple[str, ...]
    """A context key, perhaps with a key inside it. Empty for the query."""
    values: Sequence[Any]

    @property
    def name(self) -> str:
        return slug("_".join(self.path) or "query")

    @property
    def label(self) -> str:
        if self.path in ((), ("reference",)):
            return f"the {self.name}"
        return f"`{mention('.'.join(self.path))}`"

    @property
    def code(self) -> str:
        if not self.path:
            return "query"
        outer = f"context.get({quoted(self.path[0])})"
        return f"member({outer}, {quoted(self.path[1])})" if self.path[1:] else outer

    @cached_property
    def present(self) -> list[Any]:
        """The values that are not missing."""
        return [value for value in self.values if value is not None]

    @cached_property
    def items(self) -> list[list[str]]:
        """The pieces of text on each row."""
        return [toolkit.texts(value) for value in self.values]

    @cached_property
    def size(self) -> float:
        """Mean length in characters."""
        return fmean(sum(map(len, pieces)) for pieces in self.items)

    @cached_property
    def count(self) -> float:
        """Mean number of pieces of text, on rows that have any."""
        return fmean([len(pieces) for pieces in self.items if pieces] or [0])

    @cached_property
    def nested(self) -> bool:
        """Whether values are lists or objects with more inside, whose pieces mean little alone."""
        inside = (v.values() if isinstance(v, dict) else v for v in self.present if _holds(v))
        return share(any(map(_holds, items)) for items in inside) >= 0.5

    def mostly(self, *kinds: type) -> bool:
        """Whether nearly all the values that are there are of these types."""
        return share(type(value) in kinds for value in self.present) >= 0.9


def _holds(value: Any) -> bool:
    return isinstance(value, (dict, list))


def read_field(path: tuple[str, ...], row: Row) -> Any:
    """What `Field.code` gives on a row."""
    if not path:
        return row.query
    value = row.context.get(path[0])
    return toolkit.member(value, path[1]) if path[1:] else value


def find_fields(rows: Sequence[Row]) -> list[Field]:
    """The reference, the query, other context fields, then the common keys inside any of them."""
    keys = sorted(_common_keys((row.context for row in rows), _RARE), key="reference".__ne__)
    paths: list[tuple[str, ...]] = [(key,) for key in keys]
    paths.insert(int("reference" in keys), ())
    for key in keys:
        inner = _common_keys((row.context.get(key) for row in rows), _OFTEN)
        paths += [(key, name) for name in inner]
    fields = (Field(path, [read_field(path, row) for row in rows]) for path in paths)
    return [field for field in fields if any(field.items)]


def _common_keys(values: Iterable[Any], least: float) -> list[str]:
    found = [set(_keys(value)) for value in values]
    counts = Counter(key for keys in found for key in keys)
    ranked = sorted(counts, key=lambda key: (-counts[key], key))[:_MAX_KEYS]
    return [key for key in ranked if counts[key] >= least * len(found)]


def _keys(value: Any) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            yield from (key for key in item if isinstance(key, str))
