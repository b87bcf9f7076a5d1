"""Sum up what `context` holds across all rows, so that a check can handle every case at once.

No label is read here.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from autopyverifier.checks._requirements import kind_key
from autopyverifier.propose.model._quoting import as_json, trim

_MOST_KEYS = 24
_MOST_VALUES = 12
_DEEPEST = 6


def describe_fields(values: Sequence[Any], path: str = "context", depth: int = 0) -> Iterator[str]:
    """A line for each place in the contexts, with its values. Kinds of item are apart."""
    if plain := [value for value in values if not isinstance(value, list | dict)]:
        yield f"{path} ({len(plain)} times): {_sample(plain)}"
    objects = [value for value in values if isinstance(value, dict)]
    tag = depth and kind_key(objects)
    is_free_form = depth and not tag and len(set().union(*objects)) > _MOST_KEYS
    inner = defaultdict(list)
    for item in objects:
        kind = f"(where {tag} is {as_json(item.get(tag))})" if tag else ""
        for key, value in item.items():
            inner[f"{kind}[{'KEY' if is_free_form else as_json(key)}]"].append(value)
    inner["[i]"] = [item for value in values if isinstance(value, list) for item in value]
    for step in sorted(inner) if values and depth < _DEEPEST else ():
        yield from describe_fields(inner[step], path + trim(step, 160), depth + 1)


def _sample(values: Sequence[Any]) -> str:
    texts = [trim(text, 100) for text, _ in Counter(map(as_json, values)).most_common()]
    if len(texts) <= _MOST_VALUES:
        return " or ".join(texts)
    if all(type(value) in (int, float) for value in values):
        return f"from {min(values)} to {max(values)}"
    return "such as " + ", ".join(texts[:3])
