"""Choose where a script looks for unknown words, and learn which words good replies have there."""

from collections.abc import Callable, Collection, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from autopyverifier.audit import Material
from autopyverifier.export import Check, Rule
from autopyverifier.learning._markup import group_counts
from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool
from autopyverifier.toolkit import _known, negations

Finder = Callable[[str, str, Any, str], list[str]]

_ENOUGH_KEPT = 0.9
"""A word that only one group has is known only if a smaller share of passes would stay covered."""
_WORKABLE = 0.7
"""The share of passes that must stay covered, for a place to suit a task."""


class KnownWords(NamedTuple):
    finder: str = ""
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
    finders = _finders(material, best.rule, reads_marks, stand_ins) if good else ()
    options = [_learn(finder, field, good) for finder in finders]
    suited = (option for option in options if option.kept >= _WORKABLE)
    return next(suited, max(options, key=lambda option: option.kept, default=KnownWords()))


def _finders(
    material: Material, rule: Rule, reads_marks: bool, stand_ins: Collection[Check]
) -> Iterator[Finder]:
    """Checks that test the whole reply, such as those of calls or of a format, need none."""
    are_stand_ins = [check.stand_in or check in stand_ins for check in rule.checks]
    if material.answers_are_values or (reads_marks and not any(are_stand_ins)):
        yield _known.unknown_at_end
    if material.answer_field:
        yield _known.unknown_at_mention
    elif material.source_field and any(are_stand_ins):
        yield _known.unknown_beyond
    elif rule.checks and all(are_stand_ins):
        yield _known.unknown_at_start


def _learn(finder: Finder, field: str, rows: Sequence[Row]) -> KnownWords:
    """A short word must be in two groups to be."""
    found = [finder(row.query, row.output, row.context.get(field, ""), "") for row in rows]
    stems = [{word[:5] for word in own} for own in found]
    groups = group_counts(stems, [row.group for row in rows])
    every = sorted({word for own in found for word in own}, key=lambda word: (-len(word), word))
    spelling = {word[:5]: word for word in every if _may_be_known(word)}

    def is_known(stem: str, least: int, own: int) -> bool:
        return stem in spelling and groups[stem] - own >= (least if len(stem) > 3 else 2)

    for least in (2, 1):
        # Each row is judged as a new one would be, without its own group.
        kept = fmean(all(is_known(stem, least, 1) for stem in own) for own in stems)
        if kept >= _ENOUGH_KEPT:
            break
    known = sorted(spelling[stem] for stem in groups if is_known(stem, least, 0))
    return KnownWords(finder.__name__, field, tuple(known), kept)


def _may_be_known(word: str) -> bool:
    """A number, a negation or an "or" can undo an answer, however harmless it was elsewhere."""
    return not (word.isdigit() or negations(word.lstrip("_")) or word in ("or", "?"))
