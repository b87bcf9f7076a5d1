"""Checks that compare a view of the output with a field: view x measure x field."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from autopyverifier import toolkit
from autopyverifier.propose.builtin._shape import Field, View, share
from autopyverifier.propose.builtin._writing import write_check

_MAX_CHECKS = 180
_MAX_FIELDS = 6
_MAX_ITEMS = 20
"""A field with more pieces of text than this is compared only as a whole."""
_FIELD_CHARACTERS = 8_000
"""How much field text is read on a mean row. Tokenising it is most of the cost."""
_LONG = 3_000
_GIVEN = (("reference",), ())
_FAINT = 0.01
"""Outputs that share less than this with a field are not about it."""
_CLEAR = 0.15
"""Fields that outputs share less with get only the measures that do not need the `main` trait."""


@dataclass(frozen=True)
class _Measure:
    """A template, filled in for each view and field that have all the traits it needs.

    In the body, `source` is all the text of the field.
    """

    name: str
    summary: str
    body: str
    needs: str = ""


def _best(helper: str, more: str = "") -> str:
    return f"return best_match({helper}, {{text}}, {{field}}{more})"


def _pooled(helper: str, source: str = "source") -> str:
    return f"return {helper}({{text}}, {source})"


# fmt: off
_MEASURES = (
    _Measure("equals_{}", "{v} equals {f}, apart from case and punctuation.",
             _best("same_words"), "items alike"),
    _Measure("contains_{}", "{v} contains {f}.", _best("contains_words"), "items fits"),
    _Measure("matches_{}", "How well {v} matches {f}, in words, spelling and numbers.",
             _best("answer_match", ", query"), "main items context short"),
    _Measure("covers_{}", "Share of the key words of {f} that {v} has.",
             _best("word_recall"), "items"),
    _Measure("covers_new_in_{}", "Share of the words of {f}, beyond the query's, that {v} has.",
             _best("word_recall", ", query"), "main whole items context"),
    _Measure("spells_{}", "How much of {f}, beyond the query's words, {v} spells out.",
             _best("letter_recall", ", query"), "main whole items context brief short"),
    _Measure("stays_within_{}", "Share of the key words of {v} that are in {f}.",
             _best("word_precision"), "main items"),
    _Measure("adds_only_{}", "Share of what {v} adds to the query that is in {f}.",
             _best("word_precision", ", query"), "main whole items context"),
    _Measure("spelled_from_{}", "How much of what {v} adds to the query is spelled as in {f}.",
             _best("letter_precision", ", query"), "main whole items context short"),
    _Measure("overlaps_{}", "Overlap of key words between {v} and {f}.",
             _best("word_f1"), "main items"),
    _Measure("covers_all_of_{}", "Share of the key words in all of {f} that {v} has.",
             _pooled("word_recall"), "several"),
    _Measure("mentions_each_of_{}", "{v} contains every item of {f}.",
             "found = [contains_words({text}, item) for item in texts({field})]\n"
             "return all(found) if found else None",
             "several items fits"),
    _Measure("supported_by_{}", "Share of the key words of {v} found anywhere in {f}.",
             _pooled("word_precision"), "main whole several"),
    _Measure("words_not_in_{}", "Number of key words in {v} that are not in {f}.",
             _pooled("unsupported_words")),
    _Measure("adds_to_{}", "How much {v} says that {f} does not, for its length.",
             _pooled("novelty"), "whole"),
    _Measure("spelling_found_in_{}", "Share of the runs of letters in {v} that are in {f}.",
             _pooled("letter_precision"), "main whole prose short"),
    _Measure("words_not_in_query_or_{}", "Number of key words of {v} in neither {f} nor the query.",
             _pooled("unsupported_words", "joined(source, query)"), "main whole context"),
    _Measure("copied_from_{}", "Share of the word pairs of {v} that are copied from {f}.",
             _pooled("copied_share"), "main whole prose short"),
    _Measure("weakest_sentence_in_{}", "Share of the least supported sentence that is in {f}.",
             "shares = (word_precision(sentence, source) for sentence in sentences({text}))\n"
             "return min(shares, default=0)",
             "main prose whole short"),
    _Measure("names_not_in_{}", "Number of names in {v} that are in neither {f} nor the query.",
             _pooled("unsupported_names", "joined(source, query)"), "main whole context short"),
    _Measure("numbers_not_in_{}", "How many numbers in {v} are not in {f}.",
             _pooled("unsupported_numbers"), "main numbers short"),
    _Measure("numbers_agree_with_{}", "How far the numbers in {v} agree with those in {f}.",
             _best("numbers_agree"), "main items numbers short"),
    _Measure("number_near_{}", "How near a number in {v} comes to the one in {f}.",
             _best("number_closeness"), "main items numbers brief short"),
    _Measure("dates_agree_with_{}", "The dates in {v} agree with those in {f}.",
             _best("dates_agree"), "main items context dates short"),
    _Measure("has_surname_of_{}", "{v} has the last word of the name in {f}.",
             _best("shares_name"), "main items brief names"),
    _Measure("abbreviates_{}", "{v} and {f} are a name and its acronym.",
             _best("abbreviates"), "main whole items brief names short"),
    _Measure("denies_{}", "{v} negates {f}.",
             _best("denies"), "main items brief whole short"),
    _Measure("negation_differs_from_{}", "Only one of {v} and {f} has a negation.",
             "return bool(negations({text})) != bool(negations(source))", "main whole short"),
    _Measure("length_against_{}", "Length of {v} as a multiple of the length of {f}.",
             "return len({text}) / max(len(source), 1)", "main whole"),
)
# fmt: on


def checks(views: Sequence[View], fields: Sequence[Field]) -> Iterator[str]:
    """Each measure that suits a pair, field by field so that cached words are still there."""
    echo = {field.path: _echo(views[0], field) for field in fields if not field.mostly(bool)}
    chosen = _text_fields(fields, echo)
    close = [field for field in chosen if field.path in _GIVEN or echo[field.path] >= _CLEAR]
    rivals = [field for field in close if field.path and _has_items(field)][:3]
    answers = rivals[:2] or chosen[:1]
    main = [*answers, *(field for field in close if field.path in _GIVEN), *close[:3]]
    wanted = [
        (rank + 3 * (not view.whole), rank, _write(measure, view, field))
        for rank, field in enumerate(chosen)
        for view in views
        if view.whole or (field in answers and field.size <= _LONG)
        for traits in [_traits(view, field) | ({"main"} if field in main else set())]
        for measure in _MEASURES
        if traits.issuperset(measure.needs.split())
    ]
    kept = sorted(wanted, key=lambda entry: entry[0])[:_MAX_CHECKS]
    for _, _, source in sorted(kept, key=lambda entry: entry[1]):
        yield source
    for pair in itertools.combinations(rivals, 2):
        for view in views[:2]:
            if view.size + pair[0].size + pair[1].size <= _LONG:
                yield from _contrasts(view, *pair)


def _contrasts(view: View, one: Field, other: Field) -> Iterator[str]:
    """Which field the output is nearer to: one may hold right answers, and one wrong ones."""
    for name, helper, more, how in (
        ("nearer", "similarity", "", "in wording"),
        ("more_like", "word_f1", "", "in key words"),
        ("matches_more", "answer_match", ", query", "as an answer"),
    ):
        yield write_check(
            view.named(f"{name}_{one.name}_than_{other.name}"),
            f"How much nearer {view.label} is to {one.label} than to {other.label}, {how}.",
            f"first = best_match({helper}, {{text}}, {{one}}{more})\n"
            f"second = best_match({helper}, {{text}}, {{other}}{more})\n"
            "return None if None in (first, second) else first - second",
            text=view.code,
            one=one.code,
            other=other.code,
        )


def _write(measure: _Measure, view: View, field: Field) -> str:
    label = field.label
    if field.count > 1 and "best_match" in measure.body:
        label = "a reference" if field.path == ("reference",) else f"an item of {label}"
    name = view.named(measure.name.format(field.name))
    summary = measure.summary.format(v=view.label, f=label)
    body = measure.body
    if "source" in body and field.path:
        body = f"source = joined({{field}})\n{body} if source else None"
    elif "source" in body:
        body = body.replace("source", "query")
    return write_check(name, summary, body, text=view.code, field=field.code)


def _text_fields(fields: Sequence[Field], echo: dict[tuple[str, ...], float]) -> list[Field]:
    """The reference and the query, then the fields that outputs echo most, while they fit."""
    first = [field for field in fields if field.path in _GIVEN and field.path in echo]
    rest = [field for field in fields if echo.get(field.path, 0) >= _FAINT and field not in first]
    chosen: list[Field] = []
    for field in first + sorted(rest, key=lambda field: -echo[field.path]):
        fits = sum(other.size for other in [*chosen, field]) <= _FIELD_CHARACTERS
        is_new = all((field.items, field.nested) != (other.items, other.nested) for other in chosen)
        if is_new and (fits or not any(other.path for other in chosen)):
            chosen.append(field)
    return chosen[:_MAX_FIELDS]


def _has_items(field: Field) -> bool:
    return field.count <= _MAX_ITEMS and not field.nested


def _echo(whole: View, field: Field) -> float:
    """How many key words outputs share with a field, in the better direction."""
    pairs = list(zip(whole.values, field.items, strict=True))
    return fmean(
        max(toolkit.word_recall(text, target), toolkit.word_precision(text, target))
        for output, pieces in pairs[:: max(1, len(pairs) // 50)]
        for text, target in [(output[:_LONG], " ".join(pieces)[:_LONG])]
    )


def _traits(view: View, field: Field) -> set[str]:
    pieces = [piece[:_LONG] for row in field.items for piece in row[:20]]
    piece_size = field.size / max(field.count * share(field.items), 0.01)

    def often(pattern: str, texts: Sequence[str]) -> bool:
        return share(re.search(pattern, text[:_LONG]) for text in texts) >= 0.03

    traits = {
        "whole": view.whole,
        "context": bool(field.path),
        "items": _has_items(field),
        "several": field.count > 1 or field.nested,
        "brief": piece_size <= 80 and bool(field.path),
        "prose": view.size > 40 and field.size > max(40, view.size / 2),
        "short": view.size + field.size <= _LONG,
        "alike": view.size <= 10 * piece_size + 100 and piece_size <= 10 * view.size + 100,
        "fits": piece_size <= 2 * view.size + 50,
        "numbers": often(r"\d", view.values),
        "dates": often(r"\b(1\d|20)\d\d\b", pieces),
        "names": often(r"^[A-Z]\w+ [A-Z]", pieces),
    }
    return {trait for trait, holds in traits.items() if holds}
