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
    """The mean of both classes' F1.

    Unlike scikit-learn's, it takes probabilities in either argument, which the pass mark needs.
    """
    cells = _cells(np.asarray(labels, dtype=float), np.asarray(passed, dtype=float))
    return float(_macro_f1(cells.sum(axis=0)))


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
    all_groups = group_indices(rows)
    all_covered = np.array([verdict.covered for verdict in verdicts], dtype=bool)
    scored = np.array([verdict.error is None for verdict in verdicts], dtype=bool)
    good = np.array([row.label == 1 for row in rows], dtype=bool)[scored]
    passed = np.array([verdict.passed for verdict in verdicts], dtype=bool)[scored]
    covered = all_covered[scored]
    groups = np.unique(all_groups[scored], return_inverse=True)[1]
    wrong = good != passed
    cells = _cells(good.astype(float), passed.astype(float))

    def rate(events: Flags, among: Flags) -> Figure | None:
        return _rate(events[among], groups[among])

    everything = np.ones_like(good)
    return {
        "rows": len(rows),
        "no_verdict": len(rows) - len(good),
        "confusion": dict(zip(_CELLS, map(int, cells.sum(axis=0)), strict=True)),
        "macro_f1": _with_interval(_macro_f1, cells, _resampled(cells, groups, np.eye(4)))
        if scored.any()
        else None,
        "always_pass_macro_f1": round(macro_f1(good, everything), 4) if scored.any() else None,
        "accuracy": rate(~wrong, everything),
        "pass_rate": rate(passed, everything),
        "false_pass_rate": rate(passed, ~good),
        "false_fail_rate": rate(~passed, good),
        "coverage": _rate(all_covered, all_groups),
        "covered_error": rate(wrong, covered),
        "covered_pass_error": rate(wrong, covered & passed),
        "covered_fail_error": rate(wrong, covered & ~passed),
        "covered_false_pass_rate": rate(covered & passed, ~good),
        "covered_false_fail_rate": rate(covered & ~passed, good),
    }


def _cells(good: Floats, passed: Floats) -> Floats:
    bad, failed = 1 - good, 1 - passed
    return np.column_stack([good * passed, bad * passed, good * failed, bad * failed])


def _macro_f1(cells: Floats) -> Floats:
    """A class that neither occurs nor is predicted is left out of the mean."""
    hits = 2 * cells[..., [0, 3]]
    totals = hits + cells[..., [1]] + cells[..., [2]]
    classes = np.maximum((totals > 0).sum(axis=-1), 1)
    mean: Floats = (hits / np.maximum(totals, 1e-12)).sum(axis=-1) / classes
    return mean


def _resampled(cells: Floats, groups: Indices, imagined: Floats) -> Floats:
    """Totals of the cells by a Bayesian bootstrap over groups, with half of each `imagined` row.

    Without those, a handful of rows with no mistake would claim certainty.
    """
    totals = np.column_stack([np.bincount(groups, column) for column in cells.T])
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    counts = np.append(counts, [0.5] * len(imagined))
    weights = np.random.default_rng(0).gamma(counts, size=(_RESAMPLES, len(counts)))
    resampled: Floats = weights @ np.vstack([kinds, imagined])
    return resampled


def _with_interval(figure: Callable[[Floats], Floats], cells: Floats, resampled: Floats) -> Figure:
    low, high = np.quantile(figure(resampled), [0.025, 0.975])
    return _figure(float(figure(cells.sum(axis=0))), low, high)


def _rate(events: Flags, groups: Indices) -> Figure | None:
    if not len(events):
        return None
    value = float(events.mean())
    size = len(events) * effective_share(events, groups)
    low = 1 - error_bound(1 - value, size, 0.975)
    return _figure(value, low, error_bound(value, size, 0.975))


def _figure(value: float, low: float, high: float) -> Figure:
    figure = {"value": value, "low": min(low, value), "high": max(high, value)}
    return {name: round(float(number), 4) for name, number in figure.items()}
