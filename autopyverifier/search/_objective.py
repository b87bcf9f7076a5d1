"""How good a rule's scores are, and where its pass mark goes."""

import numpy as np
from scipy.special import logit, ndtr

from autopyverifier._arrays import Flags, Floats, sigmoid
from autopyverifier.trust import Limits

_MARKS = np.linspace(0.2, 0.8, 13).round(2)
_SKILL_WEIGHT = 0.7
_COVERAGE_WEIGHT = 0.03
_CERTIFYING_ROWS = 0.5  # For each fitting row.
_STANDARD_ERRORS = 1.28  # A one-sided bound at 90%.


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


def quality(f1: float, labels: Floats, scores: Floats, passes: Flags, limits: Limits) -> float:
    """Macro-F1, blended with the Brier skill, and a little for coverage.

    `scores` and `passes` have a row for each repeat of the cross-validation. F1 alone moves in
    jumps, and is blind to how sure a score is. The skill is scaled so that guessing is 0.5.
    """
    brier = np.mean((scores - labels) ** 2)
    skill = 1 - brier / max(labels.var(), 1e-9) / 2
    coverage = np.mean(
        [_coverage(labels, *each, limits) for each in zip(scores, passes, strict=True)]
    )
    accuracy = (1 - _SKILL_WEIGHT) * f1 + _SKILL_WEIGHT * skill
    return float(accuracy - _COVERAGE_WEIGHT * (1 - coverage))


def _coverage(labels: Floats, scores: Floats, passes: Flags, limits: Limits) -> float:
    """A forecast of the share of rows that certifying will cover."""
    of_passes = _covered(scores[passes], labels[passes] == 0, limits.passes)
    of_fails = _covered(-scores[~passes], labels[~passes] == 1, limits.fails)
    return (of_passes + of_fails) / len(labels)


def _covered(sureness: Floats, wrong: Flags, limit: float) -> float:
    """The rows past the best threshold, times the chance that the bound will hold there.

    Rows with one score are covered together or not at all. So where a blunt score errs a little
    too often, a check that sets its doubtful rows apart is worth adding.
    """
    _, ties = np.unique(-sureness, return_inverse=True)
    rows = np.bincount(ties).cumsum()
    rates = (np.bincount(ties, wrong).cumsum() + 0.5) / (rows + 1)
    noise = np.sqrt(limit * (1 - limit) / (_CERTIFYING_ROWS * rows))
    chances = ndtr((limit - rates) / noise - _STANDARD_ERRORS)
    return float(np.max(rows * chances, initial=0))
