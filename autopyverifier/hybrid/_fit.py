"""Fit the blend, and test by cross-validation whether the judge earns its place in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autopyverifier.hybrid._blend import log_odds
from autopyverifier.rows import Row, assign_folds
from autopyverifier.search import fit_logistic
from autopyverifier.trust import group_indices
from autopyverifier.verifier import Verdict

Floats = NDArray[np.float64]

_FOLDS = 5
_LEAST_SPREAD = {"code": 1.0, "judge": 0.05}
"""Inputs are standardised, since a small judge keeps to a narrow band of the scale. The code's
score is a probability already, and a narrow band of it must not be stretched."""


class Example(NamedTuple):
    row: Row
    code: Verdict
    judge: float


def fit(examples: Sequence[Example]) -> dict[str, Any]:
    """The weights, accuracies out of fold, and what they say about the judge."""
    rows = [example.row for example in examples]
    labels = np.array([row.label == 1 for row in rows], dtype=float)
    has_code = np.array([example.code.score is not None for example in examples])
    judge = {"judge": np.array([log_odds(example.judge) for example in examples])}
    # A row on which a check failed counts as even odds from the code.
    scores = [0.5 if example.code.score is None else example.code.score for example in examples]
    code = {"code": np.array([log_odds(score) for score in scores])}
    folds, groups = np.array(assign_folds(rows, _FOLDS, seed=0)), group_indices(rows)
    if len(set(folds)) < _FOLDS:  # Too few groups to hold any out.
        groups = np.arange(len(rows))
        folds = groups % _FOLDS
    by_nothing, by_code, by_judge, by_both = (
        _out_of_fold(inputs, labels, folds) for inputs in ({}, code, judge, code | judge)
    )
    by_both = np.where(has_code, by_both, by_judge)
    alone = _weights(judge, labels)

    def is_better(new: Floats, old: Floats) -> bool:
        """Whether log loss falls by more than its standard error."""
        gains = np.bincount(groups, _loss(old, labels) - _loss(new, labels))
        return bool(gains.mean() > max(gains.std() / np.sqrt(len(gains)), 1e-6))

    def accuracy(passed: Any) -> float:
        return round(float(np.mean(np.asarray(passed) == labels.astype(bool))), 4)

    return {
        "blend": _weights(code | judge, labels),
        "judge_alone": alone,
        "accuracy": {
            "code": accuracy([example.code.passed for example in examples]),
            "judge": accuracy([example.judge > 0.5 for example in examples]),
            "blend": accuracy(by_both > 0),
        },
        "inverted": alone["judge"] < 0 and is_better(by_judge, by_nothing),
        "adds_something": is_better(by_both, by_code),
    }


def _weights(inputs: dict[str, Floats], labels: Floats) -> dict[str, float]:
    """Weights for the inputs as they are, and `base`."""
    means = np.array([values.mean() for values in inputs.values()])
    spreads = np.array([max(values.std(), _LEAST_SPREAD[name]) for name, values in inputs.items()])
    design = np.column_stack([np.ones(len(labels)), *inputs.values()])
    design[:, 1:] = (design[:, 1:] - means) / spreads
    fitted = fit_logistic(design, labels)[0]
    slopes = fitted[1:] / spreads
    weights = {"base": fitted[0] - slopes @ means, **dict(zip(inputs, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in weights.items()}


def _out_of_fold(inputs: dict[str, Floats], labels: Floats, folds: NDArray[Any]) -> Floats:
    """Each row's log-odds, from a fit to the other folds."""
    totals = np.zeros(len(labels))
    for fold in range(_FOLDS):
        held = folds == fold
        weights = _weights({name: values[~held] for name, values in inputs.items()}, labels[~held])
        totals[held] = weights["base"] + sum(weights[name] * inputs[name][held] for name in inputs)
    return totals


def _loss(totals: Floats, labels: Floats) -> Floats:
    loss: Floats = np.logaddexp(0, totals) - labels * totals
    return loss
