"""Tell which row of the data a label is for."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from autopyverifier.rows import KEY, Row, content


def keys_of(rows: Sequence[Row]) -> Iterator[str]:
    """Keys follow from content, so they outlast a change of order. Copies are numbered."""
    copies: Counter[str] = Counter()
    for row in rows:
        digest = content(row)
        copies[digest] += 1
        yield str(row.record.get(KEY) or f"k{digest}-{copies[digest]}")


def match(rows: Sequence[Row], data: Mapping[str, Row]) -> Iterator[str]:
    """Each row's key in the data, or its own if the data has no such row.

    A key fails if a sheet has lost it, or the data has gained a column. The row is then found by
    the fields that both have.
    """
    alike = defaultdict(list)
    for key, row in data.items():
        alike[_plain(row.query), _plain(row.output)].append(key)
    keys = list(keys_of(rows))
    taken = set(keys)
    for key, row in zip(keys, rows, strict=True):
        if key not in data:
            ranked = [
                (other in taken, data[other].id != row.id, other)
                for other in alike[_plain(row.query), _plain(row.output)]
                if _agree(row.context, data[other].context)
            ]
            key = min(ranked)[-1] if ranked else key
            taken.add(key)
        yield key


def _agree(first: dict[str, Any], second: dict[str, Any]) -> bool:
    shared = first.keys() & second
    return all(_plain(first[name]) == _plain(second[name]) for name in shared)


def as_cell(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def _plain(value: Any) -> str:
    """A value without what a round trip through a sheet may change."""
    return as_cell(value).replace("\r", "").lstrip("'")
