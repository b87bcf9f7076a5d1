"""Say which values of each check the fitting rows vouch for. Any other leaves a row uncovered."""

from dataclasses import replace
from statistics import multimode

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule
from autopyverifier.learning._worth import direction
from autopyverifier.search import CONSTANT, Candidate, Column, Pool
from autopyverifier.search._scoring import known
from autopyverifier.trust import CONFIDENCE, error_bound

_FEWEST_ROWS = 3
_MOST_VALUES = 10
_OTHER_KINDS = 1 / 3
_TOLERATED_ERROR = 0.33
"""As an upper bound, which six rows that are all judged rightly just meet."""


def with_seen_values(pool: Pool, best: Candidate) -> Rule:
    """The rule with its `seen` and `optional` checks."""
    rule, seen, optional = best.rule, {}, []
    right = (best.scores >= rule.pass_at) == pool.labels
    for column in pool.columns:
        if column.check not in rule.checks and (usual := _only_value(column)):
            seen[column.check] = usual
    for check in rule.checks:
        values = pool.honest(check)
        distinct = np.unique(known(values)).tolist()
        shown = [value for value in distinct if right[values == value].sum() >= _FEWEST_ROWS]
        # Only a threshold with rows on both sides speaks for values that no row had.
        lacks_side = len(shown if check.is_boolean else distinct) < 2
        if lacks_side or (not direction(rule, check) and len(distinct) <= _MOST_VALUES):
            seen[check] = (*shown, None)
        if _need_not_apply(check, np.isnan(values), ~right):
            optional.append(check)
    return replace(rule, seen=seen, optional=tuple(optional))


def _need_not_apply(check: Check, unread: Flags, wrong: Flags) -> bool:
    """Whether the rule is shown to be about as good where the check gives None.

    A built-in check that is no stand-in compares, so its None is "can't tell", unless it is so
    common that the check is plainly for one kind of row.
    """
    compares = check.origin == "built-in" and not check.stand_in
    if not _OTHER_KINDS * compares < unread.mean() < 1:
        return False
    worst = error_bound(wrong[unread].mean(), unread.sum(), CONFIDENCE)
    return bool(worst <= max(_TOLERATED_ERROR, 2 * wrong[~unread].mean()))


def _only_value(column: Column) -> tuple[float | None, ...]:
    """The one value of a user's check that too few rows break for a rule to be learned."""
    check, values = column.check, known(column.values).tolist()
    if check.origin != "file" or check.reads_whole or column.dropped not in (None, CONSTANT):
        return ()
    usual = multimode(values)[:1]
    if sum(value not in usual for value in values) >= _FEWEST_ROWS:
        return ()
    return (*usual, None) if np.isnan(column.values).any() else tuple(usual)
