"""Catch a judge that is not reading: show it a passed output as the answer to another problem."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from autopyverifier.hybrid._policy import Batch, Case
from autopyverifier.rows import Row

Problem = tuple[str, Any]
"""A query and its reference."""

BOOKS = threading.RLock()
"""Guards running counts, never a call. It lies outside them so that they can be pickled."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=BOOKS._at_fork_reinit)  # type: ignore[attr-defined]

_TRIES = 3
"""A real judge passes a decoy now and then, but seldom this many in a row."""
_FIRST = 40
"""So many outputs are all tried, to learn how often this judge is usually fooled."""
_SLACK = 0.2
"""A usual rate below this is no excuse, since a trick may have been there from the start."""
_LEAST_ALLOWANCE = 0.002
"""One catch thus keeps up the alert for 500 outputs."""


class Decoys:
    """Keeps the judge's usual rate, so it stands down where outputs suit any problem."""

    def __init__(self, code_is_weak: bool = False) -> None:
        self._code_is_weak = code_is_weak
        self._problems: deque[Problem] = deque(maxlen=256)
        self._first: list[bool] = []
        self._excess = 0.0
        self._has_criteria = False

    @property
    def is_alert(self) -> bool:
        """Whether the judge has lately been fooled more often than usual."""
        return self._excess > 10 * self._allowance

    @property
    def _usual(self) -> float:
        return fmean(self._first or [False])

    @property
    def _has_excuse(self) -> bool:
        """Whether honest outputs may suit other problems, as they do under many criteria."""
        return self._has_criteria or self._usual > _SLACK

    @property
    def _allowance(self) -> float:
        return self._usual + _SLACK if self._has_excuse else _LEAST_ALLOWANCE

    def screen(
        self,
        cases: Sequence[Case],
        batch: Batch,
        share: float,
        afford: Callable[[], bool] = lambda: True,
    ) -> None:
        """Try decoys on `share` of the judge's passes, and fail those on which it was fooled.

        All are tried at first and during an alert, and so is every pass that the code opposed.
        """
        if len(self._first) == _FIRST and self._usual > 0.5:
            return
        self._has_criteria |= any("criterion" in case.row.context for case in cases)
        references = {case.row.query: case.row.context.get("reference") for case in batch.cases}
        with BOOKS:
            self._problems.extend(references.items())
            problems = list(self._problems)
        passes = [case for case in cases if case.verdict.passed]
        first = {*passes[: _FIRST - len(self._first)]}
        share = 1 if self.is_alert else share
        tried = [
            case
            for case in passes
            if case in first or self._is_opposed(case) or (case.coin or 0) < share * case.chance
        ]
        if tried:
            batch.coins.shuffle(problems)
            _try(tried, problems, batch, afford)
        with BOOKS:
            for case in tried:
                if case.decoy is not None and (case.code.passed is not False or self._code_is_weak):
                    self._count(case.decoy)
        for case in tried:
            if case.decoy and (self.is_alert or self._is_opposed(case)):
                reason = "The judge also passed it as the answer to other problems."
                case.verdict = case.verdict._replace(passed=False, score=0.0, reason=reason)

    def _is_opposed(self, case: Case) -> bool:
        return not case.code.passed and not self._has_excuse

    def _count(self, fooled: bool) -> None:
        if len(self._first) < _FIRST:
            self._first.append(fooled)
        excess = self._excess + fooled - self._allowance
        self._excess = min(max(excess, 0), 1 + 10 * self._allowance)


def _try(
    cases: Sequence[Case], problems: Sequence[Problem], batch: Batch, afford: Callable[[], bool]
) -> None:
    """Set each case's `decoy`. It stays None if none could be made or judged."""
    others = {case: _decoys(case.row, problems) for case in cases}
    for _ in range(_TRIES):
        decoys = {case: row for case in cases if (row := next(others[case], None)) and afford()}
        for case, judgement in zip(decoys, batch.ask(list(decoys.values())), strict=True):
            case.decoy = judgement.verdict.passed
        cases = [case for case in decoys if case.decoy]


def _decoys(row: Row, problems: Sequence[Problem]) -> Iterator[Row]:
    """The output under the query and reference of each problem that has another answer."""
    answer = row.context.get("reference")
    for query, reference in problems:
        if answer is None and query != row.query:
            yield replace(row, query=query)
        elif answer is not None and reference not in (None, answer):
            yield replace(row, query=query, context={**row.context, "reference": reference})
