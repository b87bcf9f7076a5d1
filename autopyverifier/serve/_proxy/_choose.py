"""Pick among the candidates. Whatever fails here, there is still a ranking to reply with."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import Asked, Opinions, play, run_code, select, too_slow
from autopyverifier.judge import Game, Selection
from autopyverifier.llm import Usage, Workers
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict, Verifier

_log = logging.getLogger("autopyverifier")
_Result = TypeVar("_Result")


@dataclass
class Choice:
    ranking: list[int]
    """Every candidate, from best to worst."""
    verdicts: list[Verdict] = field(default_factory=list)
    """The code's, for each candidate. Empty without a verifier."""
    preferences: tuple[float | None, ...] = ()
    comparisons: tuple[Game, ...] = ()
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    skipped: str | None = None
    """Why the judge was not asked, if that was on purpose."""
    verified: bool = False
    """Whether the checks or the judge stand behind the first place. It may still be a fail."""

    @property
    def verdict(self) -> Verdict | None:
        """The code's verdict on the winner."""
        return self.verdicts[self.ranking[0]] if self.verdicts else None


@dataclass(frozen=True)
class Chooser:
    """A verifier, a judge, or both. `patience` is how long a request waits for the judge."""

    verifier: Verifier | None
    judge: Opinions | None
    patience: float

    async def choose(
        self, rows: list[Row], calls: Sequence[str], checked: Callable[[list[Verdict]], None]
    ) -> Choice:
        """`calls` holds each row's tool calls. Rows that make the same ones are judged as one."""
        choice = Choice(list(range(len(rows))))
        players = _by_calls(rows, calls)

        def rank(judge: Opinions) -> Selection:
            if not choice.verdicts:
                return play(judge, players)
            return select(choice.verdicts, lambda places: play(judge, [players[n] for n in places]))

        try:
            if self.verifier:
                choice.verdicts = await asyncio.to_thread(_check, self.verifier, rows)
                choice.ranking = list(select(choice.verdicts, _by_the_code).ranking)
                checked(choice.verdicts)
            if len(rows) > 1 and calls[0] and len(set(calls)) == 1:
                choice.skipped = "Every candidate makes the same tool calls."
            if self.judge and not choice.skipped:
                _adopt(choice, await self._ask(self.judge, rank, choice))
            else:
                _conclude(choice)
        except Exception as error:
            choice.error = self._explain(error)
        return choice

    async def progress(self, judge: Opinions, so_far: Row) -> tuple[float | None, str | None]:
        """How near the work is to what the query asks for, or why that is unknown."""

        def score(judge: Opinions) -> tuple[float | None, str | None]:
            if isinstance(judge, Asked):
                tracker = judge.judge.track(so_far.query, context=so_far.context)
                point = tracker.update(so_far.output)
                return point.score, point.error
            judgement = judge(so_far)
            return judgement.score, judgement.error

        try:
            return await self._ask(judge, score, Choice([]))
        except Exception as error:
            return None, self._explain(error)

    async def _ask(
        self, judge: Opinions, job: Callable[[Opinions], _Result], charged: Choice
    ) -> _Result:
        """A model's tokens are counted for this job alone, and its calls end with the wait."""
        model = judge.judge.share() if isinstance(judge, Asked) else None
        work = Workers(1).submit(lambda: job(Asked(model) if model else judge))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(work), self.patience)
        finally:
            if model:
                model.stop()
                charged.usage = model.usage

    def _explain(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            return too_slow(self.patience)
        if isinstance(error, InputError | RunError):
            return str(error)
        _log.error("Selection failed.", exc_info=error)
        return f"Selection failed with {type(error).__name__}. The server's log has the details."


def _check(verifier: Verifier, rows: list[Row]) -> list[Verdict]:
    distinct = {row.output: row for row in rows}
    verdicts = dict(zip(distinct, run_code(verifier, list(distinct.values())), strict=True))
    return [verdicts[row.output] for row in rows]


def _by_calls(rows: list[Row], calls: Sequence[str]) -> list[Row]:
    """Each row, or else the first that makes the same tool calls."""
    first: dict[str, Row] = {}
    pairs = zip(rows, calls, strict=True)
    return [first.setdefault(made, row) if made else row for row, made in pairs]


def _by_the_code(places: list[int]) -> Selection:
    """Takes the place of a tournament: the candidates arrive in the order of the code's scores."""
    return Selection(tuple(range(len(places))), (None,) * len(places), ())


def _adopt(choice: Choice, selection: Selection) -> None:
    choice.preferences, choice.comparisons = selection.scores, selection.comparisons
    choice.error = selection.error
    if selection.ranking:
        unranked = [place for place in choice.ranking if place not in selection.ranking]
        choice.ranking = [*selection.ranking, *unranked]
        _conclude(choice)


def _conclude(choice: Choice) -> None:
    verdict = choice.verdict
    judged = any(preference is not None for preference in choice.preferences)
    choice.verified = judged or (verdict is not None and not verdict.error)
    if choice.verified:
        return
    if verdict is not None:
        choice.error = verdict.error
    elif not choice.skipped:
        choice.error = "There were no two different replies to compare."
