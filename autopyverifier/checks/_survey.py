"""What the rows look like: which parts of the reply and which fields are worth reading."""

import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from statistics import fmean
from typing import Any, TypeVar

from autopyverifier import toolkit
from autopyverifier.checks._tree import (
    CONTEXT,
    QUERY,
    REPLY,
    Blueprint,
    Expr,
    call,
    named,
    required,
)
from autopyverifier.rows import Row

RARE = 0.05
OFTEN = 0.2
LONG = 3_000
"""Characters. Costly measures are not taken of longer texts."""
_SAMPLE_ROWS = 300
_SAMPLE_CHARACTERS = 1_000_000
_MAX_FIELDS = 60
_ECHO_ROWS = 50

T = TypeVar("T")


def share(flags: Iterable[object]) -> float:
    """The share of values that are true, or 0 if there are none."""
    return fmean([bool(flag) for flag in flags] or [0])


def slug(text: str) -> str:
    """Text as a short part of a function's name."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    parts = re.findall(r"[a-z0-9]+", plain.lower())
    return "_".join(parts)[:24].strip("_") or "field"


def mention(text: str) -> str:
    """Text as a short part of a docstring."""
    return re.sub(r"[^\w.:/ -]", "_", text if len(text) <= 24 else text[:21] + "...")


def group_of(row: Row) -> str:
    """Rows of one group are not independent evidence."""
    return row.group or row.query


def thinned(rows: Sequence[Row], most: int) -> Sequence[Row]:
    """At most so many rows, chosen by content so that overlapping sets keep much the same ones."""

    def digest(row: Row) -> int:
        return zlib.crc32(ascii(row.query[-200:] + row.output[-200:]).encode())

    return rows if len(rows) <= most else sorted(rows, key=digest)[:most]


class View:
    """The reply, whose name is empty, or a part of it, with its text on each sampled row."""

    def __init__(self, name: str, text: Expr[str], values: Sequence[str]) -> None:
        self.name, self.text, self.values = name, text, values
        self.label = f"the {name.replace('_', ' ') or 'reply'}"
        self.size = fmean(map(len, values))

    def named(self, check: str) -> str:
        """A check's name, saying which part it reads."""
        return f"{self.name}_{check}" if self.name else check


class Field:
    """The query, whose path is empty, or a key of the context, perhaps with a key inside it."""

    def __init__(self, path: tuple[str, ...], values: Sequence[Any]) -> None:
        self.path, self.values = path, values
        self.name = slug("_".join(path) or "query")
        self.is_given = path in ((), ("reference",))
        self.label = f"the {self.name}" if self.is_given else f"`{mention('.'.join(path))}`"
        step = _reader(path)
        self.expr: Expr[Any] = step
        """The step that reads it, which gives None where it is missing."""
        self.value: Expr[Any] = required(step, self.name) if path else QUERY
        """The same, as a step without which a check does not apply."""
        self.present = [value for value in values if value is not None]
        self.items = list(map(toolkit.texts, values))
        """The pieces of text on each sampled row."""
        self.size = fmean(sum(map(len, pieces)) for pieces in self.items)
        """Mean length in characters."""
        self.count = fmean([len(pieces) for pieces in self.items if pieces] or [0])
        self.structured = share(map(_is_structured, self.present)) >= 0.5
        """Whether values are objects or lists of lists, whose pieces are not answers each."""

    def check(self, name: str, summary: str, value: Expr[Any], stand_in: bool = False) -> Blueprint:
        """A check against this field, which ends its name and stands for `{}` in its summary."""
        return Blueprint(f"{name}_{self.name}", summary.format(self.label), value, stand_in)

    @cached_property
    def accepted(self) -> list[str]:
        """The answers that its values accept, on all rows together."""
        return toolkit.accepted_answers(self.present)

    @cached_property
    def wraps_answers(self) -> bool:
        """Whether it is a reference that holds more than its answers, as a worked solution does."""
        if self.path != ("reference",):
            return False
        pairs = zip(map(toolkit.accepted_answers, self.values), self.items, strict=True)
        return share(accepted not in ([], pieces) for accepted, pieces in pairs) >= RARE

    @cached_property
    def answers(self) -> Expr[Any]:
        """Its value, as alternatives of which any is right."""
        if self.wraps_answers:
            return named(call(toolkit.accepted_answers, self.expr), "accepted")
        return self.expr

    def mostly(self, *kinds: type) -> bool:
        """Whether nearly all the values that are there are of these types."""
        return share(type(value) in kinds for value in self.present) >= 0.9


def _is_structured(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict | list) for item in value)
    return isinstance(value, dict)


def _reader(path: tuple[str, ...]) -> Any:
    outer = call(dict.get, CONTEXT, path[0]) if path else QUERY
    return named(call(toolkit.member, outer, path[1]), slug("_".join(path))) if path[1:] else outer


class Survey:
    """The task and a sample of the rows, without their labels."""

    def __init__(self, rows: Sequence[Row], task: str = "") -> None:
        size = fmean(len(row.query) + len(row.output) + 1 for row in rows)
        affordable = max(20, int(_SAMPLE_CHARACTERS / size))
        sample = thinned(rows, min(_SAMPLE_ROWS, affordable))
        self.task = task
        self.rows = [replace(row, label=None, record={}) for row in sample]
        self._reply_of = cache(toolkit.reply_of)
        self.echo = cache(self._echo)
        self.replies = [self.reply(row) for row in self.rows]

    def reply(self, row: Row) -> str:
        """What a check is given of any row's output."""
        return self._reply_of(row.output, row.query)

    def value(self, expr: Expr[T], row: Row) -> T | None:
        """An expression's value on any row."""
        return expr.on(row.query, self.reply(row), row.context)

    def values(self, expr: Expr[T]) -> list[T | None]:
        """An expression's value on each sampled row."""
        return [self.value(expr, row) for row in self.rows]

    @cached_property
    def views(self) -> list[View]:
        """The reply, then each part of it that is often there and differs from the rest."""
        views = [View("", REPLY, self.replies)]
        for name, text in (
            ("final_answer", required(call(toolkit.committed_answer, REPLY), "answer")),
            ("code_block", required(call(toolkit.code_block, REPLY), "code")),
            ("opening", call(toolkit.opening, REPLY)),
            ("last_line", call(toolkit.last_line, REPLY)),
        ):
            part = View(name, text, [value or "" for value in self.values(text)])
            if all(_differ(part, other) >= OFTEN for other in views):
                views.append(part)
        return views

    @cached_property
    def fields(self) -> list[Field]:
        """The reference, the query, other context fields, then the common keys inside them.

        Of too many, those stay that the replies echo most.
        """
        keys = common_keys([row.context for row in self.rows], RARE)
        paths: list[tuple[str, ...]] = [(), *((key,) for key in keys)]
        paths.sort(key=lambda path: path != ("reference",))
        for key in keys:
            inner = common_keys([row.context.get(key) for row in self.rows], OFTEN)
            paths += [(key, name) for name in inner]
        fields = [Field(path, self.values(_reader(path))) for path in paths]
        fields = [field for field in fields if any(field.items)]
        return sorted(fields, key=self.rank)[:_MAX_FIELDS] if fields[_MAX_FIELDS:] else fields

    @cached_property
    def tags(self) -> list[str]:
        """The tags that whole outputs often close, in their usual order."""
        places = defaultdict(list)
        for row in self.rows:
            closed = re.findall(r"</([A-Za-z][\w-]{0,19})>", row.output)
            for place, tag in enumerate(dict.fromkeys(closed)):
                places[tag].append(place)
        common = [tag for tag in places if len(places[tag]) >= OFTEN * len(self.rows)]
        return sorted(common, key=lambda tag: fmean(places[tag]))

    def _echo(self, field: Field) -> float:
        """The share of key words that replies and a field have in common, in the better way."""
        shares = []
        for row in range(0, len(self.rows), max(1, len(self.rows) // _ECHO_ROWS)):
            pair = self.replies[row][:LONG], " ".join(field.items[row])[:LONG]
            shares.append(max(toolkit.word_recall(*pair), toolkit.word_precision(*pair)))
        return fmean(shares)

    def rank(self, field: Field) -> tuple[bool, bool, float]:
        """A sort key that puts the reference and the query first, then what replies echo most."""
        return not field.is_given, field.path[:1] != ("reference",), -self.echo(field)


Family = Callable[[Survey], Iterable[Blueprint]]


def _differ(one: View, other: View) -> float:
    """The share of rows on which the first view has text, and the second has other text."""
    pairs = zip(one.values, other.values, strict=True)
    return share(a and a.strip(". \n") != b.strip(". \n") for a, b in pairs)


def common_keys(values: Sequence[Any], least: float) -> list[str]:
    """The keys that at least this share of objects, or lists of objects, have. Commonest first."""
    counts: Counter[str] = Counter()
    for value in values:
        items = value if isinstance(value, list) else [value]
        counts.update({key for item in items if isinstance(item, dict) for key in item})
    common = [key for key in counts if isinstance(key, str) and counts[key] >= least * len(values)]
    return sorted(common, key=lambda key: (-counts[key], key))
