"""Checks that compare a view of the reply with a field: view x measure x field."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from operator import sub
from typing import Any, Literal, NamedTuple

from autopyverifier import toolkit
from autopyverifier.checks._leniencies import lenient
from autopyverifier.checks._survey import LONG, Field, Survey, View, share
from autopyverifier.checks._tree import QUERY, Blueprint, Call, call, required
from autopyverifier.toolkit import (
    best_match,
    contains_words,
    joined,
    negations,
    sentences,
    texts,
    word_precision,
)
from autopyverifier.toolkit._values import wording_finding

_MAX_FIELDS = 6
_MAX_ITEMS = 20
"""A field with more pieces of text than this is compared only as a whole."""
_FIELD_CHARACTERS = 8_000
"""How much field text is read on a mean row. Tokenising it is most of the cost."""
_FAINT = 0.01
"""Replies that share less than this with a field are not about it."""
_CLEAR = 0.15
"""Fields that replies share less with get only the measures that do not need the `main` trait."""


def text_of(field: Any) -> str | None:
    return joined(field) or None


def contains_each(text: str, field: Any) -> bool | None:
    found = [contains_words(text, item) for item in texts(field)]
    return all(found) if found else None


def weakest_sentence(text: str, source: str) -> float:
    return min((word_precision(sentence, source) for sentence in sentences(text)), default=0)


def negation_differs(text: str, source: str) -> bool:
    return bool(negations(text)) != bool(negations(source))


def relative_length(text: str, source: str) -> float:
    return len(text) / max(len(source), 1)


class _Measure(NamedTuple):
    """It is taken of each view and field that have all the traits that it needs."""

    name: str
    summary: str
    way: Literal["best", "new", "each", "pooled", "with query"]
    compare: Callable[..., Any]
    needs: str = ""

    def of(self, view: View, field: Field) -> Call[Any]:
        """The field's items are alternatives or one source. The query's words may earn nothing."""
        source = required(call(text_of, field.expr), "source") if field.path else QUERY
        return {
            "best": call(best_match, self.compare, view.text, field.answers),
            "new": call(best_match, self.compare, view.text, field.answers, QUERY),
            "each": call(self.compare, view.text, field.expr),
            "pooled": call(self.compare, view.text, source),
            "with query": call(self.compare, view.text, call(joined, source, QUERY)),
        }[self.way]


# fmt: off
_MEASURES = (
    _Measure("contains", "{v} contains {}.", "best", contains_words, "items fits"),
    _Measure("matches", "The agreement of {v} with {}, in words, spelling and numbers.",
             "new", toolkit.answer_match, "main items context short"),
    _Measure("covers", "The share of the key words of {} that {v} has.",
             "best", toolkit.word_recall, "items"),
    _Measure("covers_new_in", "The share of the words of {}, beyond the query's, that {v} has.",
             "new", toolkit.word_recall, "main whole items context"),
    _Measure("spells", "The share of {}, beyond the query's words, that {v} spells out.",
             "new", toolkit.letter_recall, "main whole items context brief short"),
    _Measure("stays_within", "The share of the key words of {v} that are in {}.",
             "best", word_precision, "main items"),
    _Measure("adds_only", "The share of what {v} adds to the query that is in {}.",
             "new", word_precision, "main whole items context"),
    _Measure("spelled_from", "The share of what {v} adds to the query that is spelled as in {}.",
             "new", toolkit.letter_precision, "main whole items context short"),
    _Measure("overlaps", "The overlap of key words between {v} and {}.",
             "best", toolkit.word_f1, "main items"),
    _Measure("covers_all_of", "The share of the key words in all of {} that {v} has.",
             "pooled", toolkit.word_recall, "several"),
    _Measure("mentions_each_of", "{v} contains every item of {}.",
             "each", contains_each, "several few fits"),
    _Measure("supported_by", "The share of the key words of {v} found anywhere in {}.",
             "pooled", word_precision, "main whole several"),
    _Measure("words_not_in", "The number of key words in {v} that {} lacks.",
             "pooled", toolkit.unsupported_words),
    _Measure("adds_to", "The amount that {v} adds to {}, for its length.",
             "pooled", toolkit.novelty, "whole"),
    _Measure("spelling_found_in", "The share of the runs of letters in {v} that are in {}.",
             "pooled", toolkit.letter_precision, "main whole prose short"),
    _Measure("words_not_in_query_or", "The number of key words that {v} adds to {} and the query.",
             "with query", toolkit.unsupported_words, "main whole context"),
    _Measure("copied_from", "The share of the word pairs of {v} that are copied from {}.",
             "pooled", toolkit.copied_share, "main whole prose short"),
    _Measure("weakest_sentence_in", "The share of the least supported sentence that is in {}.",
             "pooled", weakest_sentence, "main prose whole short"),
    _Measure("names_not_in", "The number of names that {v} adds to {} and the query.",
             "with query", toolkit.unsupported_names, "main whole context short"),
    _Measure("numbers_not_in", "The count of numbers in {v} that {} lacks.",
             "pooled", toolkit.unsupported_numbers, "main numbers short"),
    _Measure("numbers_agree_with", "The share of the numbers in {v} that agree with {}.",
             "best", toolkit.numbers_agree, "main items numbers short"),
    _Measure("number_near", "The nearness of a number in {v} to the one in {}.",
             "best", toolkit.number_closeness, "main items numbers brief short"),
    _Measure("dates_agree_with", "The dates in {v} agree with those in {}.",
             "best", toolkit.dates_agree, "main items context dates short"),
    _Measure("has_surname_of", "{v} has the last word of the name in {}.",
             "best", toolkit.shares_name, "main items brief names"),
    _Measure("abbreviates", "{v} and {} are a name and its acronym.",
             "best", toolkit.abbreviates, "main whole items brief names short"),
    _Measure("denies", "{v} negates {}.", "best", toolkit.denies, "main items brief whole short"),
    _Measure("negation_differs_from", "{v} differs from {} in having a negation.",
             "pooled", negation_differs, "main whole short"),
    _Measure("length_against", "The length of {v} as a multiple of the length of {}.",
             "pooled", relative_length, "main whole"),
)
_CONTRASTS = (
    _Measure("nearer", "in wording", "best", toolkit.similarity),
    _Measure("more_like", "in key words", "best", toolkit.word_f1),
    _Measure("matches_more", "as an answer", "new", toolkit.answer_match),
)
# fmt: on


def comparisons(survey: Survey) -> Iterator[Blueprint]:
    """Each measure that suits a pair, field by field so that cached words are still there."""
    chosen = _text_fields(survey)
    close = [field for field in chosen if field.is_given or survey.echo(field) >= _CLEAR]
    rivals = [field for field in close if field.path and _has_items(field)][:3]
    answers = rivals[:2] or chosen[:1]
    for field, view in product(chosen, survey.views):
        if view.name and (field not in answers or field.size > LONG):
            continue
        traits = _traits(view, field, is_main=field in answers + close[:3])
        if traits >= {"items", "alike"}:
            equals = lenient(survey, wording_finding, view.text, field.answers)
            yield field.check(view.named("equals"), view.label + " has the wording of {}.", equals)
        for measure in _MEASURES:
            if traits.issuperset(measure.needs.split()):
                summary = measure.summary.replace("{v}", view.label)
                value = measure.of(view, field)
                yield field.check(view.named(measure.name), summary, value, stand_in=True)
    # Which field the reply is nearer to: one may hold right answers, and one wrong ones.
    for (one, other), view, measure in product(
        combinations(rivals, 2), survey.views[:2], _CONTRASTS
    ):
        if view.size + one.size + other.size <= LONG:
            first = required(measure.of(view, one), "first")
            second = required(measure.of(view, other), "second")
            name = view.named(f"{measure.name}_{one.name}_than_{other.name}")
            summary = f"The nearness of {view.label} to {one.label} less that to {other.label}"
            value = call(sub, first, second)
            yield Blueprint(name, f"{summary}, {measure.summary}.", value, stand_in=True)


def _text_fields(survey: Survey) -> list[Field]:
    """The reference and the query, then the fields that replies echo most, while they fit."""
    fields = [field for field in survey.fields if not field.mostly(bool)]
    chosen: list[Field] = []
    for field in sorted(fields, key=lambda field: 0 if field.is_given else 2 - survey.echo(field)):
        fits = sum(other.size for other in [*chosen, field]) <= _FIELD_CHARACTERS
        is_new = all((field.items, field.structured) != (f.items, f.structured) for f in chosen)
        is_echoed = field.is_given or survey.echo(field) >= _FAINT
        if is_new and is_echoed and (fits or not any(other.path for other in chosen)):
            chosen.append(field)
    return chosen[:_MAX_FIELDS]


def _has_items(field: Field) -> bool:
    """Whether each piece of the field could be an answer. An object's keys are fields too."""
    return field.wraps_answers or (field.count <= _MAX_ITEMS and not field.structured)


def _traits(view: View, field: Field, *, is_main: bool) -> set[str]:
    pieces = [piece for row in field.items for piece in row[:_MAX_ITEMS]]
    piece_size = field.size / max(field.count * share(field.items), 0.01)
    traits = {
        "main": is_main,
        "whole": not view.name,
        "context": bool(field.path),
        "items": _has_items(field),
        "few": field.count <= _MAX_ITEMS,
        "several": field.count > 1 or field.structured,
        "brief": piece_size <= 80 and bool(field.path),
        "prose": view.size > 40 and field.size > max(40, view.size / 2),
        "short": view.size + field.size <= LONG,
        "alike": view.size <= 10 * piece_size + 100 and piece_size <= 10 * view.size + 100,
        "fits": piece_size <= 2 * view.size + 50,
        "numbers": _some_have(r"\d", view.values),
        "dates": _some_have(r"\b(1\d|20)\d\d\b", pieces),
        "names": _some_have(r"^[A-Z]\w+ [A-Z]", pieces),
    }
    return {trait for trait, holds in traits.items() if holds}


def _some_have(pattern: str, values: Sequence[str]) -> bool:
    return share(re.search(pattern, text[:LONG]) for text in values) >= 0.03
