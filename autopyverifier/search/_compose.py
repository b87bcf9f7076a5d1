"""Choose a few checks and the rule that joins them, by grouped cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.export import DecisionList, Rule, Scorecard
from autopyverifier.rows import assign_folds
from autopyverifier.search._lists import ListFitter
from autopyverifier.search._pool import FOLDS, Column, Pool
from autopyverifier.search._price import Prices, price
from autopyverifier.search._scorecard import ScorecardFitter
from autopyverifier.search._scoring import join_scores
from autopyverifier.trust import macro_f1

Join = Scorecard | DecisionList
Grower = Callable[[Flags, int], Iterable[Join]]

_CUTS = np.linspace(0.2, 0.8, 13).round(2)
_SKILL_WEIGHT = 0.7
_ENOUGH_TRIALS = 2000
_LARGE = 200  # Lines.


@dataclass(frozen=True)
class Candidate:
    """A rule fitted on the fitting rows, with the cross-validated figures of its recipe."""

    rule: Rule
    macro_f1: float
    size: float
    objective: float
    scores: Floats = field(repr=False)
    """Out-of-fold, for each fitting row."""


def compose(
    pool: Pool,
    max_checks: int,
    columns: Sequence[Column] | None = None,
    judged: Flags | None = None,
) -> list[Candidate]:
    """One candidate for each kind of rule and number of checks, best first.

    The whole greedy search is run again inside each fold, so a lucky choice of check earns
    nothing. `columns` narrows the pool, and `judged` the rows that count.
    """
    columns = pool.usable() if columns is None else columns
    judged = np.ones(len(pool.rows), dtype=bool) if judged is None else judged
    candidates = _grow_all(pool, max_checks, columns, judged)
    # A large check that does everything always wins the first greedy step, and would hide small
    # ones that do as well together.
    if any(pool.column(check).size > _LARGE for check in _ranked(candidates)[0].rule.checks):
        small = [column for column in columns if column.size <= _LARGE]
        candidates += _grow_all(pool, max_checks, small, judged)
    return _ranked(candidates)


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first. A rule that several recipes reached is listed once."""
    best: dict[Rule, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -round(candidate.objective, 6)):
        best.setdefault(candidate.rule, candidate)
    return list(best.values())


def _grow_all(
    pool: Pool, max_checks: int, columns: Sequence[Column], judged: Flags
) -> list[Candidate]:
    growers: list[Grower] = [lambda train, _: [_constant(pool.labels[train])]]
    if columns:
        prices = Prices(columns)
        lists = ListFitter(columns, pool.labels, prices)
        growers += [
            partial(lists.grow, all_of=True),
            partial(lists.grow, all_of=False),
            ScorecardFitter(columns, pool.labels, prices).grow,
        ]
    # Few rows make one cross-validation noisy, and cheap to repeat.
    repeats = int(np.clip(_ENOUGH_TRIALS // judged.sum(), 1, 4))
    foldings = [pool.folds]
    foldings += [np.array(assign_folds(pool.rows, FOLDS, pool.seed + n)) for n in range(1, repeats)]
    candidates = []
    for grow in growers:
        joins = list(grow(judged, max_checks))
        scores = np.zeros((len(joins), repeats, len(judged)))
        passes = np.zeros(scores.shape, dtype=bool)
        for repeat, folds in enumerate(foldings if joins else ()):
            for fold in np.unique(folds):
                inside = folds == fold
                train = judged & ~inside
                path = list(grow(train, len(joins))) or [_constant(pool.labels[train])]
                for length in range(len(joins)):
                    rule, fitted = _with_cut(pool, path[min(length, len(path) - 1)], train)
                    scores[length, repeat, inside] = fitted[inside]
                    passes[length, repeat, inside] = fitted[inside] >= rule.pass_at
        candidates += [
            _candidate(pool, _with_cut(pool, join, judged)[0], scores[i], passes[i], judged)
            for i, join in enumerate(joins)
        ]
    return candidates


def _constant(labels: Floats) -> DecisionList:
    return DecisionList((), round(float((labels.sum() + 0.5) / (len(labels) + 1)), 3))


def _with_cut(pool: Pool, join: Join, train: Flags) -> tuple[Rule, Floats]:
    """Add the pass mark at which the rule's own probabilities expect the best macro-F1."""
    scores = join_scores(join, lambda check: pool.column(check).honest, len(train))
    known = scores[train]
    expected = np.array([macro_f1(known, known >= cut) for cut in _CUTS]).round(4)
    cut = _CUTS[np.argmax(expected - 1e-3 * np.abs(_CUTS - 0.5))] if join.checks else 0.5
    return Rule(join, float(cut)), scores


def _candidate(pool: Pool, rule: Rule, scores: Floats, passes: Flags, judged: Flags) -> Candidate:
    """`scores` and `passes` are out-of-fold, with a row for each repeat."""
    labels = np.tile(pool.labels[judged], len(scores))
    failed = np.tile(pool.failed(rule.checks)[judged], len(scores))
    # A row on which a check failed is simply wrong.
    f1 = macro_f1(labels, np.where(failed, 1 - labels, passes[:, judged].ravel()))
    # F1 moves in jumps and is blind to how sure a score is, which coverage depends on. So it is
    # averaged with the Brier skill, on the scale where guessing is 0.5 and perfection 1.
    brier = float(np.mean(np.where(failed, 1, (scores[:, judged].ravel() - labels) ** 2)))
    skill = 1 - brier / max(float(labels.var()), 1e-9) / 2
    size = pool.size(rule.checks)
    quality = (1 - _SKILL_WEIGHT) * f1 + _SKILL_WEIGHT * skill
    return Candidate(
        rule, f1, size, quality - price(len(rule.checks), size, int(judged.sum())), scores[0]
    )
