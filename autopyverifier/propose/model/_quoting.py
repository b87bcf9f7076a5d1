"""Put rows into a prompt: marked as data, and cut to fit."""

import json
import re
from collections.abc import Sequence
from typing import Any

from autopyverifier.propose.model._situation import Example

_LEAST_FIELD = 80


def trim(text: str, limit: int) -> str:
    """At most about `limit` characters. Both ends stay, since that is where answers are."""
    if len(text) <= max(limit, 0) + 30:
        return text
    half = max(limit // 2, 1)
    return f"{text[:half]}[... {len(text) - 2 * half:,} characters cut ...]{text[-half:]}"


def fenced(text: str, language: str = "text") -> str:
    """A block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def quote_rows(examples: Sequence[Example], room: int, least: int) -> list[str]:
    """The first examples, in about `room` characters in all.

    Fewer rows are shown rather than cutting one to under `least` characters.
    """
    examples = list(examples)
    while True:
        spare = room - sum(len(_heading(example)) + 150 for example in examples)
        limit = _level([len(text) for e in examples for text in _texts(e)], spare)
        sizes = [[len(text) for text in _texts(example)] for example in examples]
        fits = all(sum(min(n, limit) for n in row) >= min(least, sum(row)) for row in sizes)
        if fits or len(examples) <= 2:
            return [_quote(example, max(limit, _LEAST_FIELD)) for example in examples]
        examples.pop()


def quote_briefly(example: Example, room: int) -> str:
    """One row as Python literals, which a small model reads best."""
    row = example.row
    limit = max(_level([len(text) for text in _texts(example)], room), _LEAST_FIELD)
    return (
        f"query = {trim(row.query, limit // 2)!r}\n"
        f"context = {trim(repr(row.context), 2 * limit)}\n"
        f"output = {trim(row.output, limit)!r}\n"
        f"This output is {'good: return True' if row.label else 'bad: return False'}."
    )


def _level(sizes: Sequence[int], room: int) -> int:
    """The largest limit on one text at which all of them fit. Short texts stay whole."""
    for position, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - position) > room:
            return room // (len(sizes) - position)
        room -= size
    return max(sizes, default=0)


def _texts(example: Example) -> tuple[str, str, str]:
    row = example.row
    return row.query, as_json(row.context) if row.context else "", row.output


def _heading(example: Example) -> str:
    label = "GOOD" if example.row.label else "BAD"
    title = f"### Row {example.number}: labelled {label}"
    if example.verdict:
        title += f", {example.verdict}"
    return f"{title}\n{example.values}".rstrip()


def _quote(example: Example, limit: int) -> str:
    query, context, output = (trim(text, limit) for text in _texts(example))
    parts = [_heading(example), f"query:\n{fenced(query)}"]
    if context:
        parts.append(f"context:\n{fenced(context, 'json')}")
    return "\n".join([*parts, f"output:\n{fenced(output)}"])
