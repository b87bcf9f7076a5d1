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
_DEEPEST = 6


def describe_fields(rows: Sequence[Row]) -> list[str]:
    """A line for each place in the context, with its types and values. Kinds of item are apart."""
    return list(_describe("context", [row.context for row in rows], 0))


def _describe(path: str, values: Sequence[Any], depth: int) -> Iterator[str]:
    if plain := [value for value in values if not isinstance(value, list | dict)]:
        yield f"{path} ({len(plain)} times): {_sample(plain)}"
    inner: dict[str, list[Any]] = defaultdict(list)
    objects = [value for value in values if isinstance(value, dict)]
    tag = kind_key(objects) if depth else None
    is_free_form = len({key for item in objects for key in item}) > _MOST_KEYS and depth and not tag
    for item in objects:
        kind = f"(where {tag} is {trim(as_json(item.get(tag)), 80)})" if tag else ""
        for key, value in item.items():
            inner[f"{kind}[{'KEY' if is_free_form else trim(as_json(key), 80)}]"].append(value)
    inner["[i]"] = [item for value in values if isinstance(value, list) for item in value]
    for step in sorted(inner) if values and depth < _DEEPEST else ():
        yield from _describe(path + step, inner[step], depth + 1)


def _sample(values: Sequence[Any]) -> str:
    texts = [text for text, _ in Counter(map(as_json, values)).most_common()]
    if len(texts) <= _MOST_VALUES and max(map(len, texts)) <= 60:
        return " or ".join(texts)
    if all(type(value) in (int, float) for value in values):
        return f"from {min(values)} to {max(values)}"
    return "such as " + ", ".join(trim(text, 100) for text in texts[:3])
