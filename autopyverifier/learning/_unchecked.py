"""Find what the context asks for and no check names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from autopyverifier.rows import Row

_RARE = 0.05
_LONGEST_KIND = 60


def find_unchecked(rows: Sequence[Row], named: set[str]) -> list[str]:
    """Context fields, and kinds of item within those that are read, which are not in `named`."""
    counts = Counter(field for row in rows for field in row.context)
    fields = sorted(field for field in counts if counts[field] >= _RARE * len(rows))
    unchecked = [field for field in fields if field not in named]
    for field in sorted(named.intersection(fields)):
        items = [item for row in rows for item in _items(row.context.get(field))]
        unchecked += [f"{kind} (in {field})" for kind in _unnamed_kinds(items, named)]
    return unchecked


def _items(value: Any) -> list[dict[str, Any]]:
    listed = value if isinstance(value, list) else [value]
    return [item for item in listed if isinstance(item, dict)]


def _unnamed_kinds(items: Sequence[dict[str, Any]], named: set[str]) -> Iterator[str]:
    """A key gives kinds if every item has it, its values recur, and the code names several."""
    values = defaultdict(list)
    for item in items:
        for key, value in item.items():
            if isinstance(value, str) and len(value) <= _LONGEST_KIND:
                values[key].append(value)
    for key in sorted(values):
        kinds = set(values[key])
        gives_kinds = len(values[key]) == len(items) >= 3 * len(kinds)
        if gives_kinds and len(kinds & named) >= 2:
            yield from sorted(kinds - named)
