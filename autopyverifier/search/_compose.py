"""Choose a few checks and the rule that joins them, by grouped cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.export import DecisionList, Rule, Scorecard
from autopyverifier.rows import assign_folds
from autopyverifier.search._lists import ListFitter
from autopyverifier.search._objective import pass_mark, quality
from autopyverifier.search._pool import FOLDS, Column, Pool
from autopyverifier.search._price import Prices, price
from autopyverifier.search._scorecard import ScorecardFitter
from autopyverifier.search._scoring import join_scores
from autopyverifier.trust import macro_f1

Join = Scorecard | DecisionList
Grower = Callable[[Floats, int], Iterable[Join]]

_ENOUGH_TRIALS = 2000
_LARGE = 200  # Lines.
_DRAWBACKS: tuple[Callable[[Column], bool], ...] = (
    lambda column: column.check.reads_whole,
    lambda column: column.check.stand_in,
    lambda column: column.size > _LARGE,
)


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
    with threadpool_limits(1, "blas"):  # Threads only spin on products this small.
        search = _Search(pool, max_checks, judged)
        candidates = search.candidates(columns)
        # One check that does a bit of everything wins the first greedy step, and would hide
        # plainer ones that do as well together.
        for has_drawback in _DRAWBACKS:
            best = _ranked(candidates)[0].rule
            if any(has_drawback(pool.column(check)) for check in best.checks):
                candidates += search.candidates([c for c in columns if not has_drawback(c)])
    return _ranked(candidates)


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first. A rule that several recipes reached is listed once."""
    best: dict[Rule, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -round(candidate.objective, 6)):
        best.setdefault(candidate.rule, candidate)
    return list(best.values())


class _Search:
    """Grows every kind of rule, on all the judged rows and without each fold of them."""

    def __init__(self, pool: Pool, max_checks: int, judged: Flags) -> None:
        self._pool, self._max_checks, self._judged = pool, max_checks, judged
        # Few rows make one cross-validation noisy, and cheap to repeat.
        repeats = int(np.clip(_ENOUGH_TRIALS // judged.sum(), 1, 4))
        self._foldings: list[Indices] = [pool.folds]
        for repeat in range(1, repeats):
            self._foldings.append(np.array(assign_folds(pool.rows, FOLDS, pool.seed + repeat)))

    def candidates(self, columns: Sequence[Column]) -> list[Candidate]:
        labels = self._pool.labels
        growers: list[Grower] = [lambda weights, _: [_constant(labels, weights)]]
        if columns:
            prices = Prices(columns)
            lists = ListFitter(columns, labels, prices)
            growers.append(partial(lists.grow, all_of=True))
            growers.append(partial(lists.grow, all_of=False))
            growers.append(ScorecardFitter(columns, labels, prices).grow)
        found = [candidate for grow in growers for candidate in self._validate(grow)]
        # Over one check a scorecard is a threshold, which a decision list says plainly.
        return [each for each in found if each.rule.kind != "scorecard" or each.rule.checks[1:]]

    def _validate(self, grow: Grower) -> list[Candidate]:
        """A candidate for each length that this kind of rule grows to."""
        labels = self._pool.labels
        joins = list(grow(self._judged.astype(float), self._max_checks))
        if not joins:
            return []
        scores = np.zeros((len(joins), len(self._foldings), len(labels)))
        passes = np.zeros(scores.shape, dtype=bool)
        for repeat, folds in enumerate(self._foldings):
            for fold in np.unique(folds):
                held_out = folds == fold
                train = self._judged & ~held_out
                weights = train.astype(float)
                path = list(grow(weights, len(joins))) or [_constant(labels, weights)]
                # Each rule stands for its own length, and for any that the path does not reach.
                for length, join in enumerate(path):
                    rule, fitted = self._with_mark(join, train)
                    scores[length:, repeat, held_out] = fitted[held_out]
                    passes[length:, repeat, held_out] = fitted[held_out] >= rule.pass_at
        return [self._candidate(*each) for each in zip(joins, scores, passes, strict=True)]

    def _with_mark(self, join: Join, train: Flags) -> tuple[Rule, Floats]:
        """The whole rule, and its score for every row."""
        pool = self._pool
        scores = join_scores(join, lambda check: pool.column(check).honest, len(train))
        return Rule(join, pass_mark(scores[train], pool.limits) if join.checks else 0.5), scores

    def _candidate(self, join: Join, scores: Floats, passes: Flags) -> Candidate:
        """`scores` and `passes` are out-of-fold, with a row for each repeat."""
        pool, rows = self._pool, self._judged
        rule, labels = self._with_mark(join, rows)[0], pool.labels[rows]
        # A row on which a check failed is simply wrong.
        failed = pool.failed(rule.checks)[rows]
        judged_scores = np.where(failed, 1 - labels, scores[:, rows])
        judged_passes = np.where(failed, labels == 0, passes[:, rows])
        size = pool.size(rule.checks)
        f1 = macro_f1(np.tile(labels, len(passes)), judged_passes.ravel())
        objective = quality(f1, labels, judged_scores) - price(rule.checks, size, len(labels))
        return Candidate(rule, f1, size, objective, scores[0])


def _constant(labels: Floats, weights: Floats) -> DecisionList:
    rate = (weights @ labels + 0.5) / (weights.sum() + 1)
    return DecisionList((), round(float(rate), 3))
