"""What each check of a rule does: which way it points, and what would be lost without it."""

import numpy as np
from numpy.typing import ArrayLike

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule, Scorecard
from autopyverifier.search import Pool, rule_scores
from autopyverifier.search._scoring import known
from autopyverifier.trust import macro_f1


def worth(pool: Pool, rule: Rule, check: Check) -> tuple[float, float]:
    """What a check decides, and what it earns.

    The first is the share of fitting rows whose verdict some other value of it would change. The
    second is the macro-F1 lost when it is held at the one value that does least harm.
    """
    values = {other: pool.honest(other) for other in rule.all_checks}

    def passes(given: ArrayLike) -> Flags:
        values[check] = np.full(len(pool.rows), given)
        return rule_scores(rule, values.__getitem__, len(pool.rows)) >= rule.pass_at

    own = values[check]
    ordered = np.sort(own)  # "Does not apply" comes last.
    typical = np.unique([*ordered[:: len(own) // 6 + 1], *known(own)[-1:], ordered[-1]])
    passed, held = passes(own), list(map(passes, typical))
    decides = (passed != held).any(axis=0).mean()
    loss = macro_f1(pool.labels, passed) - max(macro_f1(pool.labels, other) for other in held)
    return round(float(decides), 4), round(loss, 4)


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
