"""Say which values of each check the fitting rows vouch for. Any other leaves a row uncovered."""

from dataclasses import replace

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule
from autopyverifier.learning._worth import direction
from autopyverifier.search import CONSTANT, Candidate, Column, Pool
from autopyverifier.trust import CONFIDENCE, error_bound

_FEWEST_ROWS = 3
_MOST_VALUES = 10
_TOLERATED_ERROR = 0.33
"""As an upper bound, which six rows that are all judged rightly just meet."""


def with_seen_values(pool: Pool, best: Candidate) -> Rule:
    """The rule with its `seen` and `optional` checks."""
    rule = best.rule
    right = (best.scores >= rule.pass_at) == (pool.labels == 1)
    columns = list(map(pool.column, rule.checks))
    optional = [column.check for column in columns if _need_not_apply(column, right)]
    seen: dict[Check, tuple[float | None, ...]] = {}
    for column in columns:
        known = np.unique(column.honest[~np.isnan(column.honest)]).tolist()
        shown = [value for value in known if right[column.honest == value].sum() >= _FEWEST_ROWS]
        # Only a threshold with rows on both sides speaks for values that no row had.
        has_threshold = direction(rule, column.check) is not None
        lacks_side = len(known) < 2 or (column.check.is_boolean and len(shown) < 2)
        if lacks_side or (not has_threshold and len(known) <= _MOST_VALUES):
            seen[column.check] = (*shown, None)
    for column in pool.columns:
        if column.check not in rule.checks and (usual := _only_value(column)):
            seen[column.check] = usual
    return replace(rule, seen=seen, optional=tuple(optional))


def _need_not_apply(column: Column, right: Flags) -> bool:
    """Whether the rule is shown to be about as good where the check gives None.

    A built-in check that is no stand-in compares, so its None is always "can't tell".
    """
    check, unread = column.check, np.isnan(column.honest)
    if (check.origin == "built-in" and not check.stand_in) or unread.all() or not unread.any():
        return False
    worst = error_bound(float((~right[unread]).mean()), int(unread.sum()), CONFIDENCE)
    return worst <= max(_TOLERATED_ERROR, 2 * float((~right[~unread]).mean()))


def _only_value(column: Column) -> tuple[float | None, ...]:
    """The one value of a user's check that too few rows break for a rule to be learned."""
    if (
        column.check.origin != "file"
        or column.check.reads_whole
        or column.dropped not in (None, CONSTANT)
    ):
        return ()
    known = column.values[~np.isnan(column.values)]
    values, counts = np.unique(known, return_counts=True)
    if len(known) - max(counts, default=0) >= _FEWEST_ROWS:
        return ()
    usual = [float(values[counts.argmax()])] if len(known) else []
    return (*usual, None) if len(known) < len(column.values) else tuple(usual)
