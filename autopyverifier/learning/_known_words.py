"""Learn which words good replies have round their answers, and which markup replies have."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, repeat
from statistics import fmean
from typing import Any, NamedTuple

from autopyverifier.audit import Material
from autopyverifier.export import Check, Rule
from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool
from autopyverifier.toolkit import _known, _unfamiliar, joined, negations

Place = Callable[[str, str, Any], tuple[str, str]]

_USUAL = 0.06
"""The share of groups from which a word is known, though their queries had it too."""
_ENOUGH_KEPT = 0.95
"""A word that only one group needed is known only where fewer passes than this stay covered."""
_WORKABLE = 0.7
"""The share of passes that must stay covered, for a place to suit a task."""
_MARKUP = ("TAGS", "SYMBOLS", "OPENINGS", "LAYOUT")
_NEW_MARKUP = 0.006
"""A kind of markup varies freely if a larger share of rows have a mark that no other group has."""


class KnownWords(NamedTuple):
    place: str = ""
    field: str = ""
    known: tuple[str, ...] = ()
    kept: float = 0.0
    """The share of new good passes that are expected to have no other word."""


def choose_known_words(
    pool: Pool, best: Candidate, reads_marks: bool, stand_ins: Collection[Check]
) -> KnownWords:
    """The strictest place that suits the task, or else the one that keeps most."""
    material = Material(pool.rows)
    passes = (best.scores >= best.rule.pass_at) & (pool.labels == 1)
    good = [row for row, is_pass in zip(material.replies, passes, strict=True) if is_pass]
    if any("criterion" in row.context for row in good):
        return KnownWords()  # A criterion has no answer, and any topic is normal.
    field = material.answer_field or material.source_field or ""
    places = _places(material, best.rule, reads_marks, stand_ins) if good else ()
    options = [_learn(place, field, good) for place in places]
    suited = (option for option in options if option.kept >= _WORKABLE)
    return next(suited, max(options, key=lambda option: option.kept, default=KnownWords()))


def _places(
    material: Material, rule: Rule, reads_marks: bool, stand_ins: Collection[Check]
) -> Iterator[Place]:
    """Checks that test the whole reply, such as those of calls or of a format, need none."""
    are_stand_ins = [check.stand_in or check in stand_ins for check in rule.checks]
    if material.answers_are_values or (reads_marks and not any(are_stand_ins)):
        yield _known.words_at_end
    if material.answer_field:
        yield _known.words_at_mention
    elif material.source_field and any(are_stand_ins):
        yield _known.words_beyond
    elif rule.checks and all(are_stand_ins):
        yield _known.words_at_start


def _learn(place: Place, field: str, rows: Sequence[Row]) -> KnownWords:
    """The words that good replies needed there, and those that are usual there anyway."""
    places = [place(row.query, row.output, row.context.get(field, "")) for row in rows]
    values = [joined(row.context.get(field)) for row in rows]
    passages = [said for said, _ in places]
    if place is _known.words_at_end:  # A solution ends in the words that working is written in.
        passages = [f"{said} {row.output}" for said, row in zip(passages, rows, strict=True)]
    every = list(map(_known.unknown_words, passages, values, repeat("")))
    needed = [_stems(_known.unknown_words(passage, given, "")) for passage, given in places]
    groups = [row.group for row in rows]
    needed_by = _group_counts(needed, groups)
    used_by = _group_counts(list(map(_stems, every)), groups)
    usual = max(3, _USUAL * len(set(groups)))
    longest_first = sorted(set(chain(*every)), key=lambda word: (-len(word), word))
    spelling = {word[:5]: word for word in longest_first if _may_be_known(word)}

    def is_known(stem: str, least: int, own: int) -> bool:
        is_needed = needed_by[stem] - own >= least
        return stem in spelling and (is_needed or used_by[stem] - own >= usual)

    for least in (2, 1):
        # Each row is judged as a new one would be, without its own group.
        kept = fmean(all(is_known(stem, least, 1) for stem in stems) for stems in needed)
        if kept >= _ENOUGH_KEPT:
            break
    known = sorted(spelling[stem] for stem in spelling if is_known(stem, least, 0))
    return KnownWords(place.__name__, field, tuple(known), kept)


def choose_markup(texts: Sequence[str], groups: Sequence[str]) -> tuple[list[str], list[str]]:
    """The kinds of markup that these texts keep to, and all that they have of those."""
    kinds, known = [], set[str]()
    for kind in _MARKUP:
        found = [_unfamiliar.markup_in(text, getattr(_unfamiliar, kind)) for text in texts]
        counts = _group_counts(found, groups)
        if fmean(any(counts[mark] == 1 for mark in own) for own in found) <= _NEW_MARKUP:
            kinds.append(kind)
            known.update(counts)
    return kinds, sorted(known)


def _group_counts(found: Sequence[set[str]], groups: Sequence[str]) -> Counter[str]:
    """How many groups have each thing."""
    pairs = {(thing, group) for own, group in zip(found, groups, strict=True) for thing in own}
    return Counter(thing for thing, _ in pairs)


def _stems(words: list[str]) -> set[str]:
    return {word[:5] for word in words}


def _may_be_known(word: str) -> bool:
    """A number, a negation or an "or" can undo an answer, however harmless it was elsewhere."""
    word = word.lstrip("_")
    return not (word.isdigit() or negations(word) or word in ("or", "?"))
