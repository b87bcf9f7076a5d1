"""Sum up what `context` holds across all rows, so that a check can handle every case at once.

No label is read here.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from autopyverifier.checks._requirements import kind_key
from autopyverifier.propose.model._quoting import as_json, trim
from autopyverifier.rows import Row

_MOST_KEYS = 24
_MOST_VALUES = 12
_DEEPEST = 5
_TYPES = {dict: "object", list: "list", str: "text", bool: "boolean", type(None): "null"}


def describe_fields(rows: Sequence[Row]) -> list[str]:
    """An indented outline of the fields, their types, and the kinds of item in them."""
    return [
        line
        for key, values in _by_key([row.context for row in rows]).items()
        for line in _describe(f"context[{as_json(key)}]", values, len(rows), 0)
    ]


def _by_key(objects: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for item in objects:
        for key, value in item.items():
            found[key].append(value)
    return dict(sorted(found.items(), key=lambda pair: -len(pair[1])))


def _describe(name: str, values: Sequence[Any], total: int, depth: int) -> Iterator[str]:
    lists = [value for value in values if isinstance(value, list)]
    objects = [value for value in values if isinstance(value, dict)]
    plain = [value for value in values if not isinstance(value, list | dict | None)]
    facts = [" or ".join(Counter(_TYPES.get(type(value), "number") for value in values))]
    if len(values) < total:
        facts.append(f"in {len(values)} of {total}")
    if lists:
        facts.append(f"{min(map(len, lists))} to {max(map(len, lists))} items")
    if plain:
        facts.append(_sample(plain))
    yield f"{'  ' * depth}- {name}: {'; '.join(facts)}"
    if depth < _DEEPEST:
        if items := [item for value in lists for item in value]:
            yield from _describe("each item", items, len(items), depth + 1)
        if objects:
            yield from _describe_objects(objects, depth + 1)


def _describe_objects(objects: Sequence[dict[str, Any]], depth: int) -> Iterator[str]:
    indent = "  " * depth
    if tag := kind_key(objects):
        kinds = [trim(as_json(item.get(tag)), 80) for item in objects]
        for kind, count in Counter(kinds).most_common():
            members = [item for item, own in zip(objects, kinds, strict=True) if own == kind]
            rest = [{key: value for key, value in m.items() if key != tag} for m in members]
            yield f"{indent}- where {as_json(tag)} is {kind} ({count} times)"
            yield from _describe_keys(rest, depth + 1)
    else:
        yield from _describe_keys(objects, depth)


def _describe_keys(objects: Sequence[dict[str, Any]], depth: int) -> Iterator[str]:
    keys = _by_key(objects)
    if len(keys) > _MOST_KEYS:
        values = [value for item in objects for value in item.values()]
        name = f"{len(keys)} different keys, {_sample(list(keys))}, each with"
        yield from _describe(name, values, len(values), depth)
    else:
        for key, values in keys.items():
            yield from _describe(trim(as_json(key), 80), values, len(objects), depth)


def _sample(values: Sequence[Any]) -> str:
    counts = Counter(as_json(value) for value in values)
    texts = [text for text, _ in counts.most_common()]
    if len(texts) <= _MOST_VALUES and max(map(len, texts)) <= 60:
        return ("always " if len(texts) == 1 else "one of ") + ", ".join(texts)
    if all(type(value) in (int, float) for value in values):
        return f"from {min(values)} to {max(values)}"
    few = texts[: 2 if len(texts[0]) > 40 else 5]
    return "such as " + ", ".join(trim(text, 100) for text in few)
