"""What each check of a rule does: which way it points, and what would be lost without it."""

from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.export import Check, Rule, Scorecard
from autopyverifier.search import Pool, rule_scores
from autopyverifier.trust import macro_f1


class Worth(NamedTuple):
    decides: float
    """The share of fitting rows whose verdict some other value of the check would change."""
    loss: float
    """The macro-F1 lost when it is held at the one value that does least harm."""


def worth(pool: Pool, rule: Rule, check: Check) -> Worth:
    values = pool.column(check).honest
    typical = _typical(values) + [np.nan] * int(np.isnan(values).any())
    passed = _scores(pool, rule, check, values) >= rule.pass_at
    held = [_scores(pool, rule, check, value) >= rule.pass_at for value in typical]
    can_change = np.any([other != passed for other in held], axis=0)
    loss = macro_f1(pool.labels, passed) - max(macro_f1(pool.labels, other) for other in held)
    return Worth(round(float(can_change.mean()), 4), round(loss, 4))


def direction(rule: Rule, check: Check) -> str | None:
    """Which results count for an output, in words. None if only whether it applies does."""
    join, steps = rule.join, [defence.step for defence in rule.defences]
    if isinstance(join, Scorecard):
        rises = {term.points[1] >= term.points[0] for term in join.terms if term.check is check}
        rest = rule.pass_at
    else:
        rises, rest, steps = set(), join.otherwise, [*steps, *join.steps]
    own = [step for step in steps if step.check is check and np.isfinite(step.threshold)]
    rises.update((step.score > rest) != step.below for step in own)
    if len(rises) != 1:
        return "some values are better than others" if rises else None
    words = ("false", "true") if check.is_boolean else ("lower", "higher")
    return f"{words[rises.pop()]} is better"


def _scores(pool: Pool, rule: Rule, check: Check, given: Floats | float) -> Floats:
    values = {other: pool.column(other).honest for other in rule.all_checks}
    values[check] = np.full(len(pool.rows), given, dtype=float)
    return rule_scores(rule, values.__getitem__, len(pool.rows))


def _typical(values: Floats) -> list[float]:
    known = np.sort(values[~np.isnan(values)])
    return sorted({*known[:: len(known) // 6 + 1].tolist(), *known[-1:].tolist()})
