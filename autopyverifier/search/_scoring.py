"""What a rule's script would say, worked out from the pool's columns."""

from collections.abc import Callable

import numpy as np

from autopyverifier._arrays import Flags, Floats, sigmoid
from autopyverifier.export import Check, DecisionList, Rule, Scorecard, Step

Join = Scorecard | DecisionList
Values = Callable[[Check], Floats]


def holds(step: Step, values: Floats) -> Flags:
    return np.where(np.isnan(values), step.if_none, (values < step.threshold) == step.below)


def join_scores(join: Join, values: Values, size: int) -> Floats:
    """The score of each of `size` rows, before defences."""
    if isinstance(join, DecisionList):
        scores = np.full(size, join.otherwise)
        for step in reversed(join.steps):
            scores[holds(step, values(step.check))] = step.score
        return scores
    log_odds = np.full(size, join.base)
    for term in join.terms:
        column = values(term.check)
        points = np.interp(column, term.values, term.points)
        log_odds += np.where(np.isnan(column), term.points_if_none, points)
    return sigmoid(log_odds).round(4)


def rule_scores(rule: Rule, values: Values, size: int) -> Floats:
    """The score of each of `size` rows."""
    scores = join_scores(rule.join, values, size)
    for defence in rule.defences:
        is_stopped = holds(defence.step, values(defence.step.check))
        scores[is_stopped & (scores >= rule.pass_at)] = 0
    return scores


def known(values: Floats) -> Floats:
    """The values where the check applies, in order."""
    return np.sort(values[~np.isnan(values)])


def plain_threshold(values: Floats) -> tuple[float, float] | None:
    """The two values that an author would part: none from some in a count, all from a share."""
    distinct = np.unique(known(values)).tolist()
    if len(distinct) < 2 or distinct[0] < 0:
        return None
    if distinct[0] == 0 and all(map(float.is_integer, distinct)):
        return 0.0, distinct[1]
    if distinct[-1] == 1:
        return distinct[-2], 1.0
    return None
