"""Fit the blend, and test by cross-validation whether the judge earns its place in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import PredefinedSplit

from autopyverifier.hybrid._band import Example
from autopyverifier.hybrid._blend import log_odds
from autopyverifier.rows import Row, assign_folds
from autopyverifier.trust import group_indices
from autopyverifier.verifier import Verdict

Floats = NDArray[np.float64]
Inputs = dict[str, Floats]

_FOLDS = 5
_STRETCH = 2**0.5
"""Stretching the inputs halves the default penalty, whose argument differs between versions."""
_LEAST_SPREAD = {"code": 1.0, "judge": 0.05}
"""Inputs are standardised, since a small judge keeps to a narrow band of the scale. The code's
score is a probability already, and a narrow band of it must not be stretched."""


def fit(examples: Sequence[Example]) -> dict[str, Any]:
    """The weights, accuracies out of fold, and what they say about the judge."""
    rows = [example.row for example in examples]
    labels = np.array([row.label == 1 for row in rows])
    has_code = np.array([example.code.score is not None for example in examples])
    judge = {"judge": np.array([log_odds(example.judge) for example in examples])}
    code = {"code": np.array([_code_odds(example.code) for example in examples])}
    folds, groups = _folds(rows)
    by_nothing = _out_of_fold({}, labels, folds)
    by_code = _out_of_fold(code, labels, folds)
    by_judge = _out_of_fold(judge, labels, folds)
    by_both = np.where(has_code, _out_of_fold(code | judge, labels, folds), by_judge)
    alone = _weights(judge, labels)

    def is_better(new: Floats, old: Floats) -> bool:
        """Whether log loss falls by more than its standard error."""
        gains = np.bincount(groups, _loss(old, labels) - _loss(new, labels))
        standard_error = gains.std() / np.sqrt(len(gains))
        return bool(gains.mean() > max(standard_error, 1e-6))

    code_is_right = [example.code.passed == (example.row.label == 1) for example in examples]
    accuracy = {
        "code": np.mean(code_is_right),
        "judge": accuracy_score(labels, judge["judge"] > 0),
        "blend": accuracy_score(labels, by_both > 0),
    }
    return {
        "blend": _weights(code | judge, labels),
        "judge_alone": alone,
        "accuracy": _rounded(accuracy),
        "inverted": alone["judge"] < 0 and is_better(by_judge, by_nothing),
        "adds_something": is_better(by_both, by_code),
    }


def _code_odds(code: Verdict) -> float:
    """A row on which a check failed counts as even odds."""
    return 0.0 if code.score is None else log_odds(code.score)


def _folds(rows: Sequence[Row]) -> tuple[PredefinedSplit, NDArray[Any]]:
    """The folds, and each row's group. With too few groups to hold any out, rows stand alone."""
    folds = assign_folds(rows, _FOLDS, seed=0)
    if len(set(folds)) == _FOLDS:
        return PredefinedSplit(folds), group_indices(rows)
    places = np.arange(len(rows))
    return PredefinedSplit(places % _FOLDS), places


def _weights(inputs: Inputs, labels: NDArray[np.bool_]) -> dict[str, float]:
    """Weights for the inputs as they are, and `base`."""
    if not inputs or labels.all() or not labels.any():
        return {"base": log_odds(labels.mean()), **dict.fromkeys(inputs, 0.0)}
    table = np.column_stack(list(inputs.values()))
    means = table.mean(axis=0)
    spreads = np.maximum(table.std(axis=0), [_LEAST_SPREAD[name] for name in inputs])
    spreads /= _STRETCH
    model = LogisticRegression().fit((table - means) / spreads, labels)
    slopes = model.coef_[0] / spreads
    base = model.intercept_[0] - slopes @ means
    return _rounded({"base": base, **dict(zip(inputs, slopes, strict=True))})


def _out_of_fold(inputs: Inputs, labels: NDArray[np.bool_], folds: PredefinedSplit) -> Floats:
    """Each row's log-odds, from a fit to the other folds."""
    totals = np.zeros(len(labels))
    for rest, held in folds.split():
        training = {name: values[rest] for name, values in inputs.items()}
        weights = _weights(training, labels[rest])
        totals[held] = weights["base"]
        for name, values in inputs.items():
            totals[held] += weights[name] * values[held]
    return totals


def _loss(totals: Floats, labels: NDArray[np.bool_]) -> Floats:
    """Each row's log loss. scikit-learn gives only their mean."""
    loss: Floats = np.logaddexp(0, np.where(labels, -totals, totals))
    return loss


def _rounded(values: dict[str, Any]) -> dict[str, float]:
    return {name: round(float(value), 4) for name, value in values.items()}
