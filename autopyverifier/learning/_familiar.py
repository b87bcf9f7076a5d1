"""Describe the fitting rows, so that a script can tell a row that is unlike them."""

import math
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from autopyverifier.export import Check, Rule, reach
from autopyverifier.export._doubt import Familiar
from autopyverifier.learning._known_words import choose_known_words, choose_markup
from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool
from autopyverifier.toolkit import reply_of
from autopyverifier.toolkit._calls import says_more_than_calls
from autopyverifier.toolkit._missing import is_missing
from autopyverifier.toolkit._unfamiliar import calling_turns, shape_of

_RARE = 0.01
_MEANT = 0.02
"""The share of rows from which an empty value is meant, as `[]` is for "no call", and no fault."""
_OPTIONAL_REFERENCE = 0.2
"""A reference that fewer rows leave blank is needed."""


def named_in(rule: Rule) -> set[str]:
    """The strings in the rule's code, among which are the context fields that it reads."""
    code = reach(check.symbol for check in rule.all_checks)
    return {string for definition in code for string in definition.strings}


def fields_read(rule: Rule, fields: Iterable[str]) -> list[str]:
    """Those of these context fields that the rule's code names."""
    return sorted(named_in(rule).intersection(fields))


def describe_familiar(
    pool: Pool, best: Candidate, extracted: Collection[str], stand_ins: Collection[Check] = ()
) -> Familiar:
    rule, rows = best.rule, pool.rows
    replies = [reply_of(row.output, row.query) for row in rows]
    reads_whole = any(check.reads_whole for check in rule.all_checks)
    texts = [row.output for row in rows] if reads_whole else replies
    markup_kinds, markup = choose_markup(texts, [row.group for row in rows])
    given = {field for row in rows for field in row.context if field not in extracted}
    shapes = {field: _shapes(rows, field) for field in fields_read(rule, given)}
    needs = [field for field in shapes if shape_of(None) not in shapes[field]]
    counts_calls = _uses(rule, "any_calls") and not reads_whole
    # The rule was fitted to replies, so it may read other turns only if those rows had none.
    reads_turns = counts_calls and replies == [calling_turns(r.output, r.query) for r in rows]
    reads_marks = _uses(rule, "read_ending")
    words = choose_known_words(pool, best, reads_marks, stand_ins)
    may_overlap = not reads_marks or any(check.stand_in for check in rule.checks)
    signs = {
        "hidden call": counts_calls,
        "text beside calls": counts_calls and fmean(map(says_more_than_calls, replies)) <= _RARE,
        "hedge": reads_marks,  # The reader's words for hedges vouch for nothing.
        "altered": words.place == "words_at_mention" and may_overlap,
        "reversed": words.place == "words_beyond",
    }
    return Familiar(
        lengths=_lengths(list(map(len, replies))),
        needs=tuple(needs),
        may_be_empty=tuple(field for field in needs if shape_of([]) in shapes[field]),
        shapes=shapes,
        markup_kinds=markup_kinds,
        markup=markup,
        reads_whole=reads_whole,
        reader="calling_turns" if reads_turns else "reply_of",
        signs=[sign for sign in signs if signs[sign]],
        place=words.place,
        given=words.field,
        known_words=words.known,
    )


def _uses(rule: Rule, name: str) -> bool:
    return any(name in definition.uses for definition in reach(c.symbol for c in rule.checks))


def _shapes(rows: Sequence[Row], field: str) -> tuple[str, ...]:
    """An empty value counts as a shape only where it is common enough to be meant."""
    values = [row.context.get(field) for row in rows]
    shapes = {shape_of(value) for value in values if not is_missing(value)}
    optional = _OPTIONAL_REFERENCE if field == "reference" else _MEANT
    for spellings, least in (([[], {}], _MEANT), ([None, ""], optional)):
        if fmean(value in spellings for value in values) >= least:
            shapes.add(shape_of(spellings[0]))
    return tuple(sorted(shapes))


def _lengths(lengths: Sequence[int]) -> tuple[int, int]:
    """A factor of two beyond what was seen. An empty output is often a failed call."""
    may_be_empty = lengths.count(0) >= _MEANT * len(lengths)
    return 0 if may_be_empty else max(math.ceil(min(lengths) / 2), 1), 2 * max(lengths)
