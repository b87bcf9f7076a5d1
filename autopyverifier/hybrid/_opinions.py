"""Where a judge's score for a row comes from: a model, or a column of recorded scores."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from autopyverifier.errors import InputError
from autopyverifier.judge import Judge, Scorecard
from autopyverifier.judge._criteria import read_criteria
from autopyverifier.llm import Usage
from autopyverifier.rows import Row
from autopyverifier.verifier import Verifier

_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "incorrect"), 0.0),
}
_EMPTY = ("", "none", "null", "nan", "na", "n/a")


class Opinions(Protocol):
    @property
    def identity(self) -> dict[str, Any]:
        """All that decides a score. A calibration holds for one identity."""

    @property
    def concurrency(self) -> int: ...

    @property
    def calls_per_row(self) -> int:
        """On a server that gives logprobs."""

    @property
    def usage(self) -> Usage: ...

    def __call__(self, row: Row) -> Scorecard: ...


@dataclass(frozen=True)
class Asked:
    """Scores from a model."""

    judge: Judge

    @classmethod
    def for_verifier(cls, judge: Judge, verifier: Verifier) -> Self:
        """A judge with no task gets the card's, in a copy that shares its connection and usage."""
        task = (verifier.card.get("task") or "").strip()
        if judge.settings["task"] or not task:
            return cls(judge)
        briefed = copy.copy(judge)
        criteria = judge._scoring.criteria or read_criteria(None, task)
        briefed._scoring = replace(judge._scoring, task=task, criteria=criteria)
        return cls(briefed)

    @property
    def identity(self) -> dict[str, Any]:
        """No address is kept: a model may move, and a file must not say where rows are sent."""
        settings = {k: v for k, v in self.judge.settings.items() if k not in ("format", "base_url")}
        return {**settings, "scorer": settings["scorer"] and settings["scorer"]["model"]}

    @property
    def concurrency(self) -> int:
        return self.judge.concurrency

    @property
    def calls_per_row(self) -> int:
        settings = self.judge.settings
        readings: int = max(len(settings["criteria"]), 1) * settings["repeats"]
        return readings * (2 if settings["reason"] else 1)

    @property
    def usage(self) -> Usage:
        return self.judge.usage

    def __call__(self, row: Row) -> Scorecard:
        try:
            return self.judge.score(*row.arguments)
        except InputError as error:
            return Scorecard(None, error=str(error))


class Recorded:
    """Scores that a judge gave earlier. Reading one counts as a call."""

    concurrency = 1
    calls_per_row = 1

    def __init__(self, column: str, rows: Sequence[Row]) -> None:
        known = dict.fromkeys(name for row in rows for name in row.record)
        if column not in known:
            raise InputError(
                f"There is no column {column!r} of judge scores. There are: {', '.join(known)}."
            )
        self._column = column
        self.identity: dict[str, Any] = {"column": column}
        self.usage = Usage()

    def __call__(self, row: Row) -> Scorecard:
        self.usage += Usage(calls=1)
        cell = row.record.get(self._column)
        text = str(cell).strip().casefold()
        if text in _EMPTY:
            return Scorecard(None, error=f"The column {self._column!r} is empty in this row.")
        with suppress(ValueError):
            score = _WORDS[text] if text in _WORDS else float(text)
            if 0 <= score <= 1:
                return Scorecard(score)
        raise InputError(
            f"{row.where}: {self._column!r} holds {cell!r:.40}, which is not a judge's score. "
            "Write a number from 0 (bad) to 1 (good), or true or false."
        )
