"""How good a rule's scores are, and where its pass mark goes."""

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.trust import Limits

_MARKS = np.linspace(0.2, 0.8, 13).round(2)
_SKILL_WEIGHT = 0.7


def pass_mark(scores: Floats, limits: Limits) -> float:
    """Where the rule's own probabilities expect the best macro-F1.

    A stricter limit on one side then moves the odds by the ratio of the limits, though never so
    far that every row gets one verdict.
    """
    passes = scores >= _MARKS[:, None]
    expected = (_f1(passes, scores) + _f1(~passes, 1 - scores)).round(4)
    even = _MARKS[np.argmax(expected - 1e-3 * abs(_MARKS - 0.5))]
    odds = even / (1 - even) * limits.fails / limits.passes
    lowest = scores[scores > scores.min()].min(initial=even)
    return float(np.clip(round(odds / (1 + odds), 3), lowest, scores.max(initial=even)))


def _f1(chosen: Flags, chances: Floats) -> Floats:
    """Half the F1 that each choice of rows expects, if each row belongs with its chance."""
    halves: Floats = chosen @ chances / (chosen.sum(axis=1) + chances.sum() + 1e-9)
    return halves


def quality(f1: float, labels: Floats, scores: Floats) -> float:
    """Macro-F1, blended with the Brier skill, which is scaled so that guessing is 0.5.

    F1 alone moves in jumps, and is blind to how sure a score is, on which coverage depends.
    """
    skill = 1 - np.mean((scores - labels) ** 2) / max(labels.var(), 1e-9) / 2
    return float((1 - _SKILL_WEIGHT) * f1 + _SKILL_WEIGHT * skill)
