"""How well verdicts agree with labels."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.rows import Row
from autopyverifier.trust._bounds import effective_share, error_bound
from autopyverifier.verifier import Verdict

Figure = dict[str, float]

_RESAMPLES = 2000
_CHANCE = 0.5  # The most macro-F1 that guessing can expect.
_CELLS = ("true_pass", "false_pass", "false_fail", "true_fail")


def macro_f1(labels: ArrayLike, passed: ArrayLike) -> float:
    """The mean of both classes' F1. The composer calls it too often for scikit-learn's."""
    return float(_macro_f1(_cells(labels, passed).sum(axis=0)))


def group_indices(rows: Sequence[Row]) -> Indices:
    """A number for each row's group, the same whatever the order of the rows."""
    return np.unique([row.group for row in rows], return_inverse=True)[1]


def beats_guessing(figures: Mapping[str, Any]) -> bool:
    """Whether these figures show the verifier to be better than chance, and than passing all."""
    f1 = figures["macro_f1"]
    return bool(f1) and f1["low"] > max(figures["always_pass_macro_f1"], _CHANCE)


def measure(rows: Sequence[Row], verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The figures that the card and `eval` give. Rows without a verdict count only as such.

    Each rate is `{"value", "low", "high"}`, with a 95% interval that allows for groups, or
    `None` where no row defines it.
    """
    groups = group_indices(rows)
    scored = np.array([verdict.error is None for verdict in verdicts], dtype=bool)
    covered = np.array([verdict.covered for verdict in verdicts], dtype=bool)
    passed = np.array([verdict.passed for verdict in verdicts], dtype=bool)
    good = np.array([row.label for row in rows]) == 1
    wrong = good != passed
    cells = _cells(good, passed)[scored]

    def rate(events: Flags, among: Flags) -> Figure | None:
        return _rate(events[among & scored], groups[among & scored])

    return {
        "rows": len(rows),
        "no_verdict": len(rows) - len(cells),
        "confusion": dict(zip(_CELLS, map(int, cells.sum(axis=0)), strict=True)),
        "macro_f1": _bootstrap(_macro_f1, cells, groups[scored], np.eye(4)) if len(cells) else None,
        "always_pass_macro_f1": round(macro_f1(good[scored], 1), 4) if len(cells) else None,
        "accuracy": rate(~wrong, scored),
        "pass_rate": rate(passed, scored),
        "false_pass_rate": rate(passed, ~good),
        "false_fail_rate": rate(~passed, good),
        "coverage": _rate(covered, groups),
        "covered_error": rate(wrong, covered),
        "covered_pass_error": rate(wrong, covered & passed),
        "covered_fail_error": rate(wrong, covered & ~passed),
        "covered_false_pass_rate": rate(covered & passed, ~good),
        "covered_false_fail_rate": rate(covered & ~passed, good),
    }


def _cells(labels: ArrayLike, passes: ArrayLike) -> Floats:
    """For each row, its cell of the confusion matrix."""
    good, passed = np.asarray(labels, float), np.asarray(passes, float)
    bad, failed = 1 - good, 1 - passed
    return np.column_stack([good * passed, bad * passed, good * failed, bad * failed])


def _macro_f1(cells: Floats) -> Floats:
    """A class that neither occurs nor is predicted is left out of the mean."""
    hits = 2 * cells[..., [0, 3]]
    totals = hits + cells[..., [1]] + cells[..., [2]]
    classes = np.maximum((totals > 0).sum(axis=-1), 1)
    mean: Floats = (hits / np.maximum(totals, 1e-12)).sum(axis=-1) / classes
    return mean


def _bootstrap(
    figure: Callable[[Floats], Floats], cells: Floats, groups: Indices, imagined: Floats
) -> Figure:
    """A figure of the cells' totals, by a Bayesian bootstrap over groups.

    Without half of each `imagined` row, a handful of rows with no mistake would claim certainty.
    """
    totals = np.column_stack([np.bincount(groups, column) for column in cells.T])
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    counts = np.append(counts, [0.5] * len(imagined))
    weights = np.random.default_rng(0).gamma(counts, size=(_RESAMPLES, len(counts)))
    low, high = np.quantile(figure(weights @ np.vstack([kinds, imagined])), [0.025, 0.975])
    return _figure(float(figure(cells.sum(axis=0))), low, high)


def _rate(events: Flags, groups: Indices) -> Figure | None:
    if not len(events):
        return None
    value = events.mean()
    size = len(events) * effective_share(events, groups)
    low = 1 - error_bound(1 - value, size, 0.975)
    return _figure(value, low, error_bound(value, size, 0.975))


def _figure(value: float, low: float, high: float) -> Figure:
    figure = {"value": value, "low": min(low, value), "high": max(high, value)}
    return {name: round(float(number), 4) for name, number in figure.items()}
