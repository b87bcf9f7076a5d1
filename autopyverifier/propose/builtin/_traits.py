"""Checks of the output by itself, and against numbers and settings in the context."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from autopyverifier.propose.builtin._shape import Field, View
from autopyverifier.propose.builtin._writing import mention, quoted, slug, write_check
from autopyverifier.toolkit._requirements import COUNTABLE

_MAX_FIELDS = 6
_LONG = 3_000

_UNITS = {
    "characters": "len({text})",
    "words": "len({text}.split())",
    "sentences": "len(sentences({text}))",
    "lines": "len({text}.strip().splitlines())",
    "paragraphs": 'len(re.split(r"\\n[ \\t\\r]*\\n+", {text}.strip()))',
    "list_items": 'len(re.findall(r"(?m)^[ \\t]*(?:[-*•]|\\d+[.)]) ", {text}))',
}
"""What lengths are counted in, and the code that counts."""

_PATTERNS = {
    "first-person words": r"(?i)\b(?:i|me|my|mine|myself)\b",
    "personal pronouns": r"(?i)\b(?:i|me|my|we|our|you|your)\b",
    "hedges": r"(?i)\b(?:maybe|perhaps|probably|possibly|might|unclear|not sure)\b",
    "alternatives": r"(?i)\b(?:or|either|alternatively)\b",
} | {
    what: COUNTABLE[what]
    for what in (
        *("question marks", "exclamation marks", "commas", "numbers", "non-ASCII characters"),
        *("headings", "highlights", "square brackets", "links", "code fences"),
    )
}


def checks(views: Sequence[View], fields: Sequence[Field]) -> Iterator[str]:
    """Lengths, counts and style, then the same against what the context asks for."""
    whole = views[0]
    for view in views:
        for unit in _UNITS if view.whole else ["words"]:
            summary = f"Number of {unit.replace('_', ' ')} in {view.label}."
            yield _write(view, f"count_{unit}", summary, f"return {_UNITS[unit]}")
    yield from _style(whole)
    for field in [field for field in fields if field.mostly(int, float)][:_MAX_FIELDS]:
        yield from _against_number(whole, field)
    for field in [field for field in fields if field.mostly(list)][:_MAX_FIELDS]:
        summary = f"Number of items in {field.label}."
        body = "return len({field}) if isinstance({field}, list) else None"
        yield write_check(f"count_{field.name}", summary, body, field=field.code)
    for field in [field for field in fields if _settings(field)][:_MAX_FIELDS]:
        yield from _against_setting(whole, field)


def _write(view: View, name: str, summary: str, body: str, **parts: str) -> str:
    return write_check(view.named(name), summary, body, text=view.code, **parts)


def _style(view: View) -> Iterator[str]:
    for label, pattern in _PATTERNS.items():
        if view.size <= _LONG and any(re.search(pattern, text) for text in view.values):
            body = "return len(re.findall({pattern}, {text}))"
            summary = f"Number of {label} in {view.label}."
            yield _write(view, f"count_{slug(label)}", summary, body, pattern=f'r"{pattern}"')
    for name, summary, expression in (
        ("is_blank", "{} is blank.", "not {text}.strip()"),
        ("declines", "{} refuses, apologises or says that it does not know.", "declines({text})"),
        ("count_negations", "Number of negations in {}.", "negations({text})"),
        ("repetition", "Share of {} that repeats itself.", "repetition({text})"),
        ("is_in_capitals", "{} is all in capitals.", "{text}.isupper()"),
        (
            "ends_sentence",
            "{} ends with a full sentence.",
            '{text}.rstrip().endswith(tuple(".!?。"))',
        ),
    ):
        yield _write(view, name, summary.format(view.label), f"return {expression}")


def _against_number(view: View, field: Field) -> Iterator[str]:
    if_number = "if isinstance({number}, (int, float)) and abs({number}) < 1e300 else None"
    summary = f"The value of {field.label}."
    body = f"return {{number}} {if_number}"
    yield write_check(f"value_of_{field.name}", summary, body, number=field.code)
    if not field.mostly(int):
        return
    if_whole = "if isinstance({number}, int) else None"
    for unit, count in _UNITS.items():
        what = f"{unit.replace('_', ' ')} in {view.label}"
        for name, summary, expression in (
            ("at_most", f"The number of {what} is at most {field.label}.", "count <= {number}"),
            ("at_least", f"The number of {what} is at least {field.label}.", "count >= {number}"),
            ("equal", f"The number of {what} equals {field.label}.", "count == {number}"),
        ):
            body = f"count = {count}\nreturn {expression} {if_whole}"
            yield _write(view, f"{unit}_{name}_{field.name}", summary, body, number=field.code)
        summary = f"Number of {what}, as a multiple of {field.label}."
        body = f"count = {count}\nreturn count / max({{number}}, 1) {if_whole}"
        yield _write(view, f"{unit}_against_{field.name}", summary, body, number=field.code)


def _settings(field: Field) -> list[str | bool]:
    """The values of a field that takes only a few, such as a category. One of two is enough."""
    if not field.path or not field.mostly(str, bool):
        return []
    counts = Counter(value for value in field.present if isinstance(value, (str, bool)))
    if not 2 <= len(counts) <= 6 or any(len(str(value)) > 40 for value in counts):
        return []
    values = sorted(counts, key=str)
    return values[1:] if len(values) == 2 else values


def _against_setting(view: View, field: Field) -> Iterator[str]:
    for value in _settings(field):
        name = f"{field.name}_is_{slug(str(value))}"
        fact = f"{field.label} is {mention(str(value))}"
        parts = {
            "field": field.code,
            "value": quoted(value) if isinstance(value, str) else str(value),
        }
        yield write_check(name, f"{fact}.", "return {field} == {value}", **parts)
        summary = f"{view.label} declines exactly when {fact}."
        body = "return declines({text}) == ({field} == {value})"
        yield _write(view, f"declines_when_{name}", summary, body, **parts)
