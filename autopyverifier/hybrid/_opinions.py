"""Where a judge's score for a row comes from: a model, a function or a recorded column."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Protocol, TypeAlias, cast

from autopyverifier.errors import InputError
from autopyverifier.hybrid._function import Called, FileFunction, Function, names_a_file
from autopyverifier.hybrid._source import NO_CODE, Source
from autopyverifier.judge import Judge, Judgement
from autopyverifier.llm import Usage
from autopyverifier.rows import Row, cell, digest

_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "incorrect"), 0.0),
}
_EMPTY = ("", "none", "null", "nan", "na", "n/a")
_ROWS_TO_FIND_A_COLUMN = 1000


class Opinions(Protocol):
    """Any judge, in one shape. One row's failure comes back as its judgement's `error`."""

    @property
    def identity(self) -> dict[str, Any]:
        """What names the judge, and a model's settings."""

    @property
    def source(self) -> Source:
        """What can be told of a function's code. Stored verdicts hold for one source."""

    @property
    def concurrency(self) -> int: ...

    @property
    def calls_per_row(self) -> int:
        """On a server that gives logprobs."""

    @property
    def uses(self) -> tuple[str, ...]:
        """The columns that it reads from a row's record."""

    @property
    def usage(self) -> Usage: ...

    def __call__(self, row: Row) -> Judgement: ...


@dataclass(frozen=True)
class Asked:
    """Scores from a model."""

    judge: Judge
    uses: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        return Source("", is_whole=True, place=digest(self.judge.settings["base_url"]))

    @property
    def identity(self) -> dict[str, Any]:
        """No address is kept: a model may move, and a file must not say where rows are sent."""
        settings = dict(self.judge.settings)
        del settings["format"], settings["base_url"]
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

    def __call__(self, row: Row) -> Judgement:
        try:
            return self.judge.score(*row.arguments)
        except InputError as error:
            return Judgement(None, error=str(error))


class Recorded:
    """Scores that a judge gave earlier, in a column of the rows. Reading one counts as a call."""

    concurrency = 1
    calls_per_row = 1
    source = NO_CODE

    def __init__(self, column: str) -> None:
        self._column = column
        self.identity: dict[str, Any] = {"column": column}
        self.uses: tuple[str, ...] = (column,)
        self._calls = 0

    @property
    def usage(self) -> Usage:
        return Usage(calls=self._calls)

    def __call__(self, row: Row) -> Judgement:
        self._calls += 1
        value = cell(row.record, self._column)
        if "part" in row.record:
            value = _for_criterion(value, row.record["part"])
        text = str(value).strip().casefold()
        if text in _EMPTY:
            return Judgement(
                None, error=f"The column {self._column!r} is empty in this row.", outage=True
            )
        with suppress(ValueError):
            score = _WORDS[text] if text in _WORDS else float(text)
            if 0 <= score <= 1:
                return Judgement(score)
        raise InputError(
            f"{row.where}: {self._column!r} holds {value!r:.40}, which is not a judge's score. "
            "Write a number from 0 (bad) to 1 (good), or true or false."
        )

    def __repr__(self) -> str:
        return f"Recorded({self._column!r})"


def _for_criterion(scores: Any, place: int) -> Any:
    """A rubric's scores are a list, which a table holds as text."""
    with suppress(ValueError, TypeError, IndexError):
        return (json.loads(scores.lower()) if isinstance(scores, str) else scores)[place]
    return None


NO_JUDGE = Recorded("")
"""For a verifier that is served alone, whose policy asks nothing."""
NO_JUDGE.identity, NO_JUDGE.uses = {}, ()

AnyJudge: TypeAlias = Judge | str | Function | Opinions


def open_judge(judge: AnyJudge, task: str | None = None) -> Opinions:
    """A `Judge`, a model's name, `FILE.py:FUNCTION`, a callable or a `Recorded` column.

    A model that has no task of its own gets `task`.
    """
    if isinstance(judge, str):
        judge = FileFunction(judge) if names_a_file(judge) else Judge(judge)
    if isinstance(judge, Asked):
        judge = judge.judge
    if isinstance(judge, Judge):
        return Asked(judge.briefed((task or "").strip()))
    if isinstance(judge, Called | Recorded):
        return judge
    if callable(judge):
        return Called(cast(Function, judge))
    raise InputError(
        "judge must be a Judge, a model's name, or a function of (query, output, context); "
        f"got {judge!r:.60}."
    )


def judge_name(identity: Mapping[str, Any]) -> str:
    if "column" in identity:
        return f"the column {identity['column']}"
    return str(identity.get("model") or identity.get("function"))


def with_columns_of(opinions: Opinions, rows: Iterable[Row]) -> Iterator[Row]:
    """The same rows, once the first of them have shown the column that the judge reads."""
    rest = iter(rows)
    if not opinions.uses:
        return rest
    [column] = opinions.uses
    first: list[Row] = []
    for row in islice(rest, _ROWS_TO_FIND_A_COLUMN):
        first.append(row)
        if column in row.record or cell(row.record, column) is not None:
            return chain(first, rest)
    if not first:
        return rest
    known = dict.fromkeys(name for row in first for name in row.record)
    raise InputError(
        f"There is no column {column!r} of judge scores. There are: {', '.join(known)}."
    )


def calls_for(judgement: Judgement, opinions: Opinions) -> int:
    """The calls that a judgement took."""
    replies = sum(len(each.repeats) + len(each.reasoning) for each in judgement.criteria)
    return max(replies, opinions.calls_per_row)
