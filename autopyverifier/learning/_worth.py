"""What each check of a rule does: which way it points, and what would be lost without it."""

import math
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule, Scorecard, Step
from autopyverifier.search import Pool, rule_scores
from autopyverifier.trust import macro_f1


class Worth(NamedTuple):
    decides: float
    """The share of fitting rows whose verdict some other value of the check would change."""
    loss: float
    """The macro-F1 lost when it is held at the one value that does least harm."""


def worth(pool: Pool, rule: Rule, check: Check) -> Worth:
    passed = _passes(pool, rule, check, None)
    held = [_passes(pool, rule, check, value) for value in _typical_values(pool, check)]
    can_change = np.any([other != passed for other in held], axis=0)
    loss = macro_f1(pool.labels, passed) - max(macro_f1(pool.labels, other) for other in held)
    return Worth(round(float(can_change.mean()), 4), round(loss, 4))


def direction(rule: Rule, check: Check) -> str:
    """Which results count for an output, in words."""
    if isinstance(rule.join, Scorecard) and check in rule.checks:
        term = next(term for term in rule.join.terms if term.check is check)
        return _in_words(check, term.points[1] >= term.points[0])
    if isinstance(rule.join, Scorecard) or check not in rule.checks:
        steps = [defence.step for defence in rule.defences]
        said = [_of_step(step, helps=False) for step in steps if step.check is check]
    else:
        rest = rule.join.otherwise
        steps = [step for step in rule.join.steps if step.check is check]
        said = [_of_step(step, helps=step.score > rest) for step in steps]
    return said[0] if len(set(said)) == 1 else "some values are better than others"


def _of_step(step: Step, *, helps: bool) -> str:
    if math.isinf(step.threshold):
        return "better if it applies" if helps == step.below else "worse if it applies"
    return _in_words(step.check, helps != step.below)


def _in_words(check: Check, higher_is_better: bool) -> str:
    if check.is_boolean:
        return "true is better" if higher_is_better else "false is better"
    return "higher is better" if higher_is_better else "lower is better"


def _passes(pool: Pool, rule: Rule, check: Check, held_at: float | None) -> Flags:
    values = {other: pool.column(other).honest for other in rule.all_checks}
    if held_at is not None:
        values[check] = np.full(len(pool.rows), held_at)
    return rule_scores(rule, values.__getitem__, len(pool.rows)) >= rule.pass_at


def _typical_values(pool: Pool, check: Check) -> list[float]:
    values = pool.column(check).honest
    known = values[~np.isnan(values)]
    typical = []
    if len(known):
        typical = np.unique(np.quantile(known, np.linspace(0, 1, 7), method="nearest")).tolist()
    if len(known) < len(values):
        typical.append(math.nan)
    return typical
