"""Checks of the reply by itself, and against numbers and settings in the context."""

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from autopyverifier.checks._survey import LONG, Field, Survey, View, mention, slug
from autopyverifier.checks._tree import REPLY, Blueprint, Expr, call, named, required
from autopyverifier.toolkit import declines, negations, repetition, sentences
from autopyverifier.toolkit._requirements import COUNTABLE

_MAX_FIELDS = 6
_MAX_TAGS = 4
_MARKS = (
    *("question marks", "exclamation marks", "commas", "numbers", "non-ASCII characters"),
    *("headings", "highlights", "square brackets", "links", "code fences"),
)
_PATTERNS = {
    "first-person words": r"(?i)\b(?:i|me|my|mine|myself)\b",
    "personal pronouns": r"(?i)\b(?:i|me|my|we|our|you|your)\b",
    "hedges": r"(?i)\b(?:maybe|perhaps|probably|possibly|might|unclear|not sure)\b",
    "alternatives": r"(?i)\b(?:or|either|alternatively)\b",
} | {what: COUNTABLE[what] for what in _MARKS}


def count_matches(pattern: str, text: str) -> int:
    return len(re.findall(pattern, text))


def count_lines(text: str) -> int:
    return len(text.strip().splitlines())


def count_paragraphs(text: str) -> int:
    return len(re.split(r"\n[ \t\r]*\n+", text.strip()))


def ends_sentence(text: str) -> bool:
    return text.rstrip().endswith((".", "!", "?", "。"))


def number_or_none(value: Any) -> float | None:
    is_number = isinstance(value, (int, float)) and abs(value) < 1e300
    return value if is_number else None


def has_one_pair(text: str, tag: str) -> bool:
    """Whether the text opens the tag once, and then closes it once."""
    marks = re.findall(f"</?{tag}>", text)
    return marks == [f"<{tag}>", f"</{tag}>"]


def is_only_pairs(text: str, tags: list[str]) -> bool:
    """Whether the text is one pair of each tag, in this order, with nothing outside them."""
    pieces = re.split(f"(</?(?:{'|'.join(tags)})>)", text)
    wanted = [mark for tag in tags for mark in (f"<{tag}>", f"</{tag}>")]
    outside = "".join(pieces[::4])
    return pieces[1::2] == wanted and not outside.strip()


def traits(survey: Survey) -> Iterator[Blueprint]:
    """Lengths, counts and style, then the same against what the context asks for."""
    for unit, count in _lengths(REPLY).items():
        summary = f"The number of {unit} in the reply."
        yield Blueprint(f"count_{slug(unit)}", summary, count, stand_in=True)
    yield from _style(survey.views[0])
    yield from _tags(survey)
    numbers = [field for field in survey.fields if field.mostly(int, float)]
    for field in numbers[:_MAX_FIELDS]:
        yield from _against_number(field)
    for field in list(filter(_settings, survey.fields))[:_MAX_FIELDS]:
        yield from _against_setting(field)


def _lengths(text: Expr[str]) -> dict[str, Expr[int]]:
    return {
        "characters": call(len, text),
        "words": call(len, call(str.split, text)),
        "sentences": call(len, call(sentences, text)),
        "lines": call(count_lines, text),
        "paragraphs": call(count_paragraphs, text),
        "list items": call(count_matches, r"(?m)^[ \t]*(?:[-*•]|\d+[.)]) ", text),
    }


def _style(reply: View) -> Iterator[Blueprint]:
    for label, pattern in _PATTERNS.items():
        if reply.size <= LONG and any(re.search(pattern, text) for text in reply.values):
            count = call(count_matches, pattern, REPLY)
            summary = f"The number of {label} in the reply."
            yield Blueprint(f"count_{slug(label)}", summary, count, stand_in=True)
    measures: list[tuple[str, str, Callable[[str], float]]] = [
        ("declines", "The reply opens with a refusal, an apology or ignorance.", declines),
        ("count_negations", "The number of negations in the reply.", negations),
        ("repetition", "The share of the reply that repeats itself.", repetition),
        ("is_in_capitals", "The reply is all in capitals.", str.isupper),
        ("ends_sentence", "The reply ends with a full sentence.", ends_sentence),
    ]
    for name, summary, measure in measures:
        yield Blueprint(name, summary, call(measure, REPLY), stand_in=True)
    is_blank = call(operator.not_, call(str.strip, REPLY))
    yield Blueprint("is_blank", "The reply is blank.", is_blank, stand_in=True)


def _tags(survey: Survey) -> Iterator[Blueprint]:
    """The tags that whole outputs use may be what the task demands."""
    tags = survey.tags[:_MAX_TAGS]
    for tag in tags:
        summary = f"The text has exactly one pair of <{tag}> tags."
        yield Blueprint(f"has_one_{slug(tag)}_pair", summary, call(has_one_pair, REPLY, tag))
    if tags:
        summary = f"The text is only {', then '.join(f'<{tag}>' for tag in tags)}, each closed."
        yield Blueprint("is_only_tag_pairs", summary, call(is_only_pairs, REPLY, tags))


def _against_number(field: Field) -> Iterator[Blueprint]:
    value = call(number_or_none, field.expr)
    yield Blueprint(f"value_of_{field.name}", f"The value of {field.label}.", value, stand_in=True)
    if not field.mostly(int):
        return
    limit = required(value, field.name)
    for unit, count in _lengths(REPLY).items():
        what = f"The number of {unit} in the reply"
        for name, verb, relation in (
            ("at_most", "is at most", operator.le),
            ("at_least", "is at least", operator.ge),
            ("equal", "equals", operator.eq),
        ):
            holds: Expr[Any] = call(relation, count, limit)
            summary = f"{what} {verb} {field.label}."
            yield Blueprint(f"{slug(unit)}_{name}_{field.name}", summary, holds)


def _settings(field: Field) -> list[str | bool]:
    """The values of a field that takes only a few, such as a category. One of two is enough."""
    if not field.path or not field.mostly(str, bool):
        return []
    counts = Counter(value for value in field.present if isinstance(value, str | bool))
    if not 2 <= len(counts) <= 6 or any(len(str(value)) > 40 for value in counts):
        return []
    values = sorted(counts, key=str)
    return values[1:] if len(values) == 2 else values


def _against_setting(field: Field) -> Iterator[Blueprint]:
    for value in _settings(field):
        name = f"{field.name}_is_{slug(str(value))}"
        fact = f"{field.label} is {mention(str(value))}"
        is_set = call(operator.eq, field.expr, value)
        yield Blueprint(name, f"{fact}.", is_set, stand_in=True)
        agrees = call(operator.eq, call(declines, REPLY), named(is_set, "should_decline"))
        summary = f"The reply declines exactly when {fact}."
        yield Blueprint(f"declines_when_{name}", summary, agrees, stand_in=True)
