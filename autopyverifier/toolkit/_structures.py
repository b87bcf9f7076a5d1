"""Read JSON and Python out of an output, and compare JSON values."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from autopyverifier.toolkit._answers import after_thinking

__all__ = [
    "exact_form",
    "is_json",
    "json_field",
    "json_spans",
    "loose_form",
    "parse_json",
    "same_json",
    "share_of_fields",
    "tidy_form",
]

JSON_OPENING = re.compile(r'\{\s*["}]|\[\s*[-\d"{\[\]]')
# A string, a bracket, or the start of a line that cannot be JSON.
JSON_MARK = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[{}\[\]]|\n(?=\[?[A-Za-z<`])')


def is_json(text: str) -> bool:
    """Whether the text is one valid JSON value and nothing else."""
    try:
        json.loads(text, parse_constant=int)  # int refuses NaN and Infinity, as JSON does.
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
    decoder, end, failures = json.JSONDecoder(parse_constant=int), 0, 0
    while failures < 100 and (opening := JSON_OPENING.search(text, end)):
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            end, failures = end_of_broken_json(text, opening.start()), failures + 1
        else:
            yield opening.start(), end, value


def parse_json(text: str) -> Any:
    """The JSON that a text is, or the longest object or array in it. None if there is none."""
    if is_json(text):
        return json.loads(text)
    spans = json_spans(after_thinking(text))
    return max(spans, key=lambda span: span[1] - span[0], default=(0, 0, None))[2]


def json_field(value: Any, *path: str) -> Any:
    """What lies at a path of keys in a JSON value or JSON text. None if it is missing."""
    value = parse_json(value) if isinstance(value, str) else value
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def exact_form(value: Any) -> Any:
    """A value as it is, except that true is not 1."""
    return isinstance(value, bool), value


def tidy_form(value: Any) -> Any:
    """A value without the case, separators and quotes of its text. Numbers keep sign and point."""
    if isinstance(value, str):
        return re.sub(r"(?!(?<!\w)-\d|(?<=\d)\.\d)[\s_,./'\"-]", "", value.casefold())
    return exact_form(value)


def loose_form(value: Any) -> Any:
    """As `tidy_form`, and a number or truth value is the same in quotes."""
    if isinstance(value, str):
        spelt = value.strip().lower()
        if re.fullmatch(r"true|false|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?", spelt):
            value = json.loads(spelt)
    return tidy_form(value)


def same_json(value: Any, expected: Any, form: Callable[[Any], Any] = exact_form) -> bool:
    """Whether two JSON values are equal, with their plain values compared in the given form."""
    pairs = [(value, expected)]
    while pairs:
        ours, theirs = pairs.pop()
        if isinstance(ours, dict) and isinstance(theirs, dict) and set(ours) == set(theirs):
            pairs += [(ours[key], theirs[key]) for key in theirs]
        elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
            pairs += [(item, theirs[index]) for index, item in enumerate(ours)]
        elif isinstance(theirs, (dict, list)) or form(ours) != form(theirs):
            return False
    return True


def share_of_fields(value: Any, expected: Any, form: Callable[[Any], Any] = exact_form) -> float:
    """The share of the expected fields, nested ones too, that have their expected value."""
    pairs, results = [(value, expected)], []
    while pairs:
        ours, theirs = pairs.pop()
        if isinstance(theirs, dict) and theirs:
            fields = ours if isinstance(ours, dict) else {}
            # A missing field differs from a null one: () equals no JSON value.
            pairs += [(fields.get(key, ()), theirs[key]) for key in theirs]
        else:
            results.append(same_json(ours, theirs, form))
    return sum(results) / len(results)
