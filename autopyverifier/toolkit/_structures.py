"""Read JSON out of a reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

__all__ = ["is_json", "json_field", "json_spans", "parse_json"]

JSON_OPENING = re.compile(r'\{\s*["}]|\[\s*[-\d"{\[\]]')
# A string, a bracket, or the start of a line that cannot be JSON.
JSON_MARK = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[{}\[\]]|\n(?=\[?[A-Za-z<`])')


def without_repeats(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object that gives a key twice has no one meaning."""
    if len(value := dict(fields)) < len(fields):
        raise ValueError("a key is repeated")
    return value


# `int` refuses NaN and Infinity, as JSON does.
JSON_DECODER = json.JSONDecoder(parse_constant=int, object_pairs_hook=without_repeats)


def is_json(text: str) -> bool:
    """Whether the text is one valid JSON value and nothing else."""
    try:
        JSON_DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def end_of_broken_json(text: str, start: int) -> int:
    """Where to read on, so that a part of a broken value is not taken for a whole one."""
    depth = 0
    for mark in JSON_MARK.finditer(text, start):
        depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(mark[0], 0)
        if depth == 0 or mark[0] == "\n":
            return mark.end()
    return len(text)


def json_spans(text: str) -> Iterator[tuple[int, int, Any]]:
    """The start, end and value of each outermost JSON object or array in a text."""
    end = failures = 0
    while failures < 100 and (opening := JSON_OPENING.search(text, end)):
        try:
            value, end = JSON_DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            end, failures = end_of_broken_json(text, opening.start()), failures + 1
        else:
            yield opening.start(), end, value


def parse_json(text: str) -> Any:
    """The JSON that a text is, or the longest object or array in it. None if there is none."""
    if is_json(text):
        return json.loads(text)
    spans = json_spans(text)
    return max(spans, key=lambda span: span[1] - span[0], default=(0, 0, None))[2]


def json_field(value: Any, *path: str) -> Any:
    """What lies at a path of keys in a JSON value or JSON text. None if it is missing."""
    value = parse_json(value) if isinstance(value, str) else value
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
