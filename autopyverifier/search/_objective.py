"""How good a rule's scores are, and where its pass mark goes."""

import numpy as np
from scipy.special import logit

from autopyverifier._arrays import Floats, sigmoid
from autopyverifier.trust import Limits

_MARKS = np.linspace(0.2, 0.8, 13).round(2)
_SKILL_WEIGHT = 0.7


def pass_mark(scores: Floats, limits: Limits) -> float:
    """Where the rule's own probabilities expect the best macro-F1.

    A stricter limit on one side then moves the odds by the ratio of the limits, though never so
    far that every row gets one verdict.
    """
    passes = scores >= _MARKS[:, None]
    passed = passes.sum(axis=1)
    good = scores.sum()
    true_passes = passes @ scores
    true_fails = len(scores) - passed - good + true_passes
    of_passes = true_passes / np.maximum(passed + good, 1e-9)
    of_fails = true_fails / np.maximum(2 * len(scores) - passed - good, 1e-9)
    expected = (of_passes + of_fails).round(4)
    even = float(_MARKS[np.argmax(expected - 1e-3 * np.abs(_MARKS - 0.5))])
    shift = np.log(limits.fails / limits.passes)
    moved = float(sigmoid(logit(even) + shift).round(3))
    lowest = float(scores[scores > scores.min()].min(initial=even))
    highest = float(scores.max(initial=even))
    return min(max(moved, lowest), highest)


def quality(f1: float, labels: Floats, scores: Floats) -> float:
    """Macro-F1, blended with the Brier skill, which is scaled so that guessing is 0.5.

    F1 alone moves in jumps, and is blind to how sure a score is, on which coverage depends.
    """
    skill = 1 - np.mean((scores - labels) ** 2) / max(labels.var(), 1e-9) / 2
    return float((1 - _SKILL_WEIGHT) * f1 + _SKILL_WEIGHT * skill)
