"""Choose a few checks and the rule that joins them, by grouped cross-validation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from autopyverifier._arrays import Flags, Floats
from autopyverifier.export import DecisionList, Rule
from autopyverifier.rows import assign_folds
from autopyverifier.search._lists import ListFitter, pass_rate
from autopyverifier.search._objective import pass_mark, quality
from autopyverifier.search._pool import FOLDS, Column, Pool
from autopyverifier.search._price import price
from autopyverifier.search._scorecard import ScorecardFitter
from autopyverifier.search._scoring import Join, join_scores
from autopyverifier.trust import macro_f1

Grower = Callable[[Flags], Iterable[Join]]
"""Fits one kind of rule to some rows: with one check, then two, and so on."""

_ENOUGH_TRIALS = 2000
_FOR_SPLITS = 0.05
"""The share of its error by which a list must win. Its splits follow noisy labels, most of all
where one label is rare, so a narrow win over a slope does not last on new rows."""
_LARGE = 200  # Lines.
_DRAWBACKS: list[Callable[[Column], bool]] = [
    lambda column: column.check.reads_whole,
    lambda column: column.check.stand_in,
    lambda column: column.size > _LARGE,
]


@dataclass(frozen=True)
class Candidate:
    """A rule fitted on the fitting rows, with the cross-validated figures of its recipe."""

    rule: Rule
    macro_f1: float
    size: float
    objective: float
    scores: Floats
    """Out-of-fold, for each fitting row."""


def compose(
    pool: Pool,
    max_checks: int,
    columns: Sequence[Column] | None = None,
    judged: Flags | None = None,
) -> list[Candidate]:
    """One candidate for each kind of rule and number of checks, best first.

    `columns` narrows the pool, and `judged` the rows that count.
    """
    columns = pool.usable() if columns is None else columns
    judged = np.ones(len(pool.rows), dtype=bool) if judged is None else judged

    def search(among: Sequence[Column]) -> Iterator[Candidate]:
        for grow, handicap in _growers(among, pool.labels):
            for found in _validate(pool, grow, judged, max_checks):
                yield replace(found, objective=found.objective - handicap * (1 - found.macro_f1))

    with threadpool_limits(1, "blas"):  # Threads only spin on products this small.
        candidates = _ranked(search(columns))
        # One check that does a bit of everything wins the first greedy step, and would hide
        # plainer ones that do as well together.
        for has_drawback in _DRAWBACKS:
            if any(has_drawback(pool.column(check)) for check in candidates[0].rule.checks):
                plainer = [column for column in columns if not has_drawback(column)]
                candidates = _ranked([*candidates, *search(plainer)])
    return candidates


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first. A rule that several recipes reached is listed once."""
    best: dict[Rule, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -round(candidate.objective, 6)):
        best.setdefault(candidate.rule, candidate)
    return list(best.values())


def _growers(columns: Sequence[Column], labels: Floats) -> list[tuple[Grower, float]]:
    """Each kind of rule, with its handicap."""
    if not columns:
        return [(lambda rows: (), 0)]
    lists = ListFitter(columns, labels)
    return [
        (partial(lists.grow, all_of=True), _FOR_SPLITS),
        (lists.grow, _FOR_SPLITS),
        (ScorecardFitter(columns, labels).grow, 0),
    ]


def _validate(pool: Pool, grow: Grower, judged: Flags, max_checks: int) -> Iterator[Candidate]:
    """A candidate for each length that one kind of rule grows to.

    The whole greedy search is run again inside each fold, so a lucky choice of check earns nothing.
    """
    rules = [rule for rule, _ in _path(pool, grow, judged, max_checks)]
    # Few rows make one cross-validation noisy, and cheap to repeat.
    repeats = np.clip(_ENOUGH_TRIALS // judged.sum(), 1, 4)
    folds = np.array([assign_folds(pool.rows, FOLDS, pool.seed + n) for n in range(repeats)])
    scores = np.zeros((len(rules), *folds.shape))
    passes = scores.astype(bool)
    for repeat, fold in product(range(repeats), range(FOLDS)):
        held_out = folds[repeat] == fold
        path = _path(pool, grow, judged & ~held_out, len(rules) - 1)
        # Each rule stands for its own length, and for any that the path does not reach.
        for length, (rule, fitted) in enumerate(path):
            scores[length:, repeat, held_out] = fitted[held_out]
            passes[length:, repeat, held_out] = fitted[held_out] >= rule.pass_at
    labels = np.tile(pool.labels[judged], repeats)
    for rule, scored, passed in zip(rules, scores, passes, strict=True):
        failed = pool.failed(rule.checks)  # A row on which a check failed is simply wrong.
        f1 = macro_f1(labels, np.where(failed, 1 - pool.labels, passed)[:, judged].ravel())
        merit = quality(f1, labels, np.where(failed, 1 - pool.labels, scored)[:, judged].ravel())
        cost = price(list(map(pool.column, rule.checks)), len(pool.labels[judged]))
        yield Candidate(rule, f1, pool.size(rule.checks), merit - cost, scored[0])


def _path(pool: Pool, grow: Grower, rows: Flags, longest: int) -> Iterator[tuple[Rule, Floats]]:
    """Rules fitted to these rows, from one with no check up, each with its score for every row."""
    for join in [DecisionList((), pass_rate(pool.labels[rows])), *islice(grow(rows), longest)]:
        scores = join_scores(join, pool.honest, len(rows))
        yield Rule(join, pass_mark(scores[rows], pool.limits) if join.checks else 0.5), scores
