"""Fit the blend, test whether the judge earns its place in it, and find where it helps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict

from autopyverifier._arrays import Floats
from autopyverifier.hybrid._blend import Blend, log_odds
from autopyverifier.hybrid._policy import Pair
from autopyverifier.rows import assign_folds
from autopyverifier.trust import group_indices

PRICE = 0.03
"""A call is worth making if it is expected to mend this many wrong verdicts."""

_FOLDS = 5
_STRETCH = 2**0.5
"""Stretching the inputs halves the default penalty, whose argument differs between versions."""
_LEAST_SPREADS = (1.0, 0.05)
"""Inputs are standardised, since a small judge keeps to a narrow band of the scale. The code's
score is a probability already, and a narrow band of it must not be stretched."""
_NEITHER, _CODE, _JUDGE, _BOTH = (0, 0), (1, 0), (0, 1), (1, 1)


def fit(pairs: Sequence[Pair], scores: Sequence[float], *, save_calls: bool) -> dict[str, Any]:
    """From the judge's scores: the weights, accuracies out of fold, and what they say of it."""
    rows = [row for row, _ in pairs]
    labels = np.array([row.label == 1 for row in rows])
    code = np.array([verdict.score for _, verdict in pairs], float)
    odds = np.vectorize(log_odds)([np.nan_to_num(code, nan=0.5), scores]).T
    means, spreads = odds.mean(axis=0), np.maximum(odds.std(axis=0), _LEAST_SPREADS) / _STRETCH
    inputs = (odds - means) / spreads
    folds, groups = PredefinedSplit(assign_folds(rows, _FOLDS, seed=0)), group_indices(rows)
    if any(len(set(labels[rest])) < 2 for rest, _ in folds.split()):
        folds, groups = StratifiedKFold(_FOLDS), np.arange(len(rows))

    def weights(used: tuple[int, int]) -> dict[str, float]:
        model = LogisticRegression().fit(inputs * used, labels)
        slopes = model.coef_[0] / spreads
        return _rounded(base=model.intercept_[0] - slopes @ means, code=slopes[0], judge=slopes[1])

    def is_better(new: Floats, old: Floats) -> bool:
        """Whether log loss falls by more than its standard error."""
        old_loss, new_loss = np.logaddexp(0, np.where(labels, -1, 1) * [old, new])
        gains = np.bincount(groups, old_loss - new_loss)
        return bool(gains.mean() > max(gains.std() / np.sqrt(len(gains)), 1e-6))

    by_nothing, by_code, by_judge, by_both = (
        cross_val_predict(
            LogisticRegression(), inputs * used, labels, cv=folds, method="decision_function"
        )
        for used in (_NEITHER, _CODE, _JUDGE, _BOTH)
    )
    by_both = np.where(np.isnan(code), by_judge, by_both)
    alone = weights(_JUDGE)
    del alone["code"]
    fitted = {
        "blend": weights(_BOTH),
        "judge_alone": alone,
        "accuracy": _rounded(
            code=np.mean([verdict.passed == row.label for row, verdict in pairs]),
            judge=np.mean(labels == (odds[:, 1] > 0)),
            blend=np.mean(labels == (by_both > 0)),
        ),
        "inverted": alone["judge"] < 0 and is_better(by_judge, by_nothing),
        "adds_something": is_better(by_both, by_code),
    }
    if save_calls:
        fitted["ask_between"] = _helpful_band(pairs, scores, Blend(fitted))
    return fitted


def _helpful_band(pairs: Sequence[Pair], scores: Sequence[float], blend: Blend) -> list[float]:
    """The lowest and highest code score to ask about, or nothing if no call repays its price.

    Gains come from the blend's probabilities, which are steadier than the few labels at one score.
    A judge that is the weaker half must also show by a sign test that it helps there.
    """
    table = [
        (code.score, code.passed, row.label, blend.probability(code.score, score))
        for (row, code), score in zip(pairs, scores, strict=True)
        if code.score is not None and not code.covered
    ]
    code_scores, passed, labels, good = np.array(table, float).reshape(-1, 4).T
    is_flipped = (good > 0.5) != passed
    steps, step_of_row = np.unique(code_scores, return_inverse=True)
    profits = np.bincount(step_of_row, is_flipped * abs(2 * good - 1) - PRICE)
    totals = np.append(0, profits.cumsum())
    end = (totals - np.minimum.accumulate(totals)).argmax()
    if not end:
        return []
    # The band reaches halfway to the nearest score outside it, or else to the end of the scale.
    edges = np.concatenate([[0], (steps[:-1] + steps[1:]) / 2, [1]]).round(5)
    low, high = float(edges[totals[:end].argmin()]), float(edges[end])
    mends = (passed != labels)[is_flipped & (low <= code_scores) & (code_scores <= high)]
    is_clear = mends.sum() - (~mends).sum() > 2 * np.sqrt(len(mends))
    accuracy = blend.record["accuracy"]
    return [low, high] if is_clear or accuracy["judge"] > accuracy["code"] else []


def _rounded(**values: Any) -> dict[str, float]:
    return {name: round(float(value), 4) for name, value in values.items()}
