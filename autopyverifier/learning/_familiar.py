"""Describe the fitting rows, so that a script can tell a row that is unlike them."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from autopyverifier.export import Check, Familiar, Rule, caveats_in, reach, shape_of
from autopyverifier.learning._markup import choose_caveats, choose_markup
from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool
from autopyverifier.toolkit import is_missing, reply_of, says_more_than_calls
from autopyverifier.trust import CONFIDENCE, error_bound

_CALL_READERS = ("any_calls", "json_calls", "python_calls")
_RARE = 0.01
_CURT = 0.02
"""The share of good replies that count as too short for their style to tell."""
_MEANT = 0.02
"""The share of rows from which an empty value is meant, as `[]` is for "no call", and no fault."""
_OPTIONAL_REFERENCE = 0.2
"""A reference that fewer rows leave blank is needed."""
_TOLERATED_ERROR = 0.33
"""As an upper bound, which six rows that are all judged rightly just meet."""


def named_in(rule: Rule) -> set[str]:
    """The strings in the rule's code, among which are the context fields that it reads."""
    code = reach(check.symbol for check in rule.all_checks)
    return {string for definition in code for string in definition.strings}


def fields_read(rule: Rule, fields: Iterable[str]) -> list[str]:
    """Those of these context fields that the rule's code names."""
    return sorted(named_in(rule).intersection(fields))


def describe_familiar(pool: Pool, best: Candidate, extracted: Collection[str]) -> Familiar:
    """The limits on length and on ASCII lie a factor of two beyond what was seen."""
    rule, rows = best.rule, pool.rows
    replies = [reply_of(row.output, row.query) for row in rows]
    ascii_shares = [_ascii_share(reply) for reply in replies if reply]
    reads_whole = any(check.reads_whole for check in rule.all_checks)
    texts = [row.output for row in rows] if reads_whole else replies
    patterns, markup = choose_markup(texts, [row.group for row in rows])
    given = {field for row in rows for field in row.context if field not in extracted}
    shapes = {field: _shapes(rows, field) for field in fields_read(rule, given)}
    needs = [field for field in shapes if shape_of(None) not in shapes[field]]
    counts_calls = _reads_calls(rule) and not reads_whole
    calls_stand_alone = counts_calls and _calls_stand_alone(replies)
    must_read = tuple(check for check in rule.checks if _must_read(pool, best, check))
    goes_by_style = not shapes and all(check.stand_in for check in rule.checks)
    return Familiar(
        lengths=_lengths(replies),
        least_ascii=math.floor(min(ascii_shares, default=0) * 5) / 10,
        needs=tuple(needs),
        may_be_empty=tuple(field for field in needs if shape_of([]) in shapes[field]),
        shapes=shapes,
        patterns=patterns,
        markup=markup,
        caveats=None if calls_stand_alone else _caveats(pool, best, replies),
        shortest_pass=_shortest_pass(rows, replies) if goes_by_style else 0,
        counts_calls=counts_calls,
        calls_stand_alone=calls_stand_alone,
        must_read=must_read,
        one_must_read=_one_must_read(pool, [c for c in rule.checks if c not in must_read]),
    )


def _caveats(pool: Pool, best: Candidate, replies: Sequence[str]) -> tuple[str, ...] | None:
    """Only a good reply that passes shows that its caveats are harmless."""
    is_right_pass = (best.scores >= best.rule.pass_at) & (pool.labels == 1)
    found = [
        caveats_in(reply, row.query) if counts else set()
        for row, reply, counts in zip(pool.rows, replies, is_right_pass, strict=True)
    ]
    return choose_caveats(found, [row.group for row in pool.rows])


def _shortest_pass(rows: Sequence[Row], replies: Sequence[str]) -> int:
    good = [len(reply) for row, reply in zip(rows, replies, strict=True) if row.label == 1]
    return int(np.quantile(good, _CURT))


def _reads_calls(rule: Rule) -> bool:
    code = reach(check.symbol for check in rule.all_checks)
    return any(name in _CALL_READERS for definition in code for name in definition.uses)


def _calls_stand_alone(replies: Sequence[str]) -> bool:
    return sum(map(says_more_than_calls, replies)) <= _RARE * len(replies)


def _ascii_share(text: str) -> float:
    return len(text.encode("ascii", "ignore")) / len(text)


def _shapes(rows: Sequence[Row], field: str) -> tuple[str, ...]:
    """An empty value counts as a shape only where it is common enough to be meant."""
    values = [row.context.get(field) for row in rows]
    shapes = {shape_of(value) for value in values if not is_missing(value)}
    optional = _OPTIONAL_REFERENCE if field == "reference" else _MEANT
    for spellings, least in (([[]], _MEANT), ([{}], _MEANT), ([None, ""], optional)):
        if sum(value in spellings for value in values) >= least * len(rows):
            shapes.update(map(shape_of, spellings))
    return tuple(sorted(shapes))


def _lengths(replies: Sequence[str]) -> tuple[int, int]:
    lengths = list(map(len, replies))
    shortest = math.ceil(min(lengths) / 2)
    if lengths.count(0) < _MEANT * len(lengths):  # An empty output is often a failed call.
        shortest = max(shortest, 1)
    return shortest, 2 * max(lengths)


def _must_read(pool: Pool, best: Candidate, check: Check) -> bool:
    """Whether the rows fail to show that the rule is about as good where the check gives None."""
    unread = np.isnan(pool.column(check).honest)
    if not unread.any() or unread.all():
        return not unread.any()
    wrong = (best.scores >= best.rule.pass_at) != (pool.labels == 1)
    worst = error_bound(float(wrong[unread].mean()), int(unread.sum()), CONFIDENCE)
    return worst > max(_TOLERATED_ERROR, 2 * float(wrong[~unread].mean()))


def _one_must_read(pool: Pool, checks: Sequence[Check]) -> tuple[Check, ...]:
    """Checks may take turns, as for two wordings of a query. With a third, none of them reads."""
    unread = [np.isnan(pool.column(check).honest) for check in checks]
    return () if np.all(unread, axis=0).any() else tuple(checks)
