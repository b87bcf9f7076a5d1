"""Pick among the candidates. Whatever fails here, there is still a ranking to reply with."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from autopyverifier.errors import RunError
from autopyverifier.hybrid import Asked, Opinions, play, run_code, select, too_slow
from autopyverifier.judge import Game, Selection
from autopyverifier.llm import Usage, Workers
from autopyverifier.rows import Row
from autopyverifier.serve._gate import explain
from autopyverifier.verifier import Verdict, Verifier

_Result = TypeVar("_Result")


@dataclass
class Choice:
    ranking: Sequence[int]
    """Every candidate, from best to worst."""
    verdicts: Sequence[Verdict] = ()
    """The code's, for each candidate. Empty without a verifier."""
    preferences: Sequence[float | None] = ()
    comparisons: Sequence[Game] = ()
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    skipped: str | None = None
    """Why the judge was not asked, if that was on purpose."""
    status: str = "unverified"
    """`selected` if checks or judge stand behind the first place, which may still be a fail."""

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

    async def choose(self, choice: Choice, rows: list[Row], calls: list[str]) -> None:
        """`calls` holds each row's tool calls. Rows that make the same ones are judged as one."""
        players = [rows[calls.index(made) if made else place] for place, made in enumerate(calls)]

        def rank(judge: Opinions) -> Selection:
            if not choice.verdicts:
                return play(judge, players)
            return select(choice.verdicts, lambda places: play(judge, [players[n] for n in places]))

        if len(rows) > 1 and calls[0] and len(set(calls)) == 1:
            choice.skipped = "Every candidate makes the same tool calls."
        try:
            if self.verifier:
                choice.verdicts = await asyncio.to_thread(run_code, self.verifier, rows)
                choice.ranking = select(choice.verdicts, _by_the_code).ranking
            if self.judge and not choice.skipped:
                played = await self._ask(self.judge, rank, choice)
                choice.preferences, choice.comparisons = played.scores, played.comparisons
                choice.error = played.error
                choice.ranking = list(dict.fromkeys([*played.ranking, *choice.ranking]))
                if not played.ranking:
                    return
        except Exception as error:
            choice.error = str(explain(error))
            return
        verdict = choice.verdict
        if set(choice.preferences) - {None} or (verdict is not None and not verdict.error):
            choice.status = "selected"
        elif verdict is not None:
            choice.error = verdict.error
        elif not choice.skipped:
            choice.error = "There were no two different replies to compare."

    async def progress(self, judge: Opinions, so_far: Row) -> tuple[float | None, str | None]:
        """How near the work is to what the query asks for, or why that is unknown."""

        def score(judge: Opinions) -> tuple[float | None, str | None]:
            if isinstance(judge, Asked):
                point = judge.judge.track(so_far.query, context=so_far.context).update(
                    so_far.output
                )
                return point.score, point.error
            judgement = judge(so_far)
            return judgement.score, judgement.error

        try:
            return await self._ask(judge, score, Choice(()))
        except Exception as error:
            return None, str(explain(error))

    async def _ask(
        self, judge: Opinions, job: Callable[[Opinions], _Result], charged: Choice
    ) -> _Result:
        """A model's tokens are counted for this job alone, and its calls end with the wait."""
        model = judge.judge.share() if isinstance(judge, Asked) else None
        work = Workers(1).submit(lambda: job(Asked(model) if model else judge))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(work), self.patience)
        except TimeoutError:
            raise RunError(too_slow(self.patience)) from None
        finally:
            if model:
                model.stop()
                charged.usage = model.usage


def _by_the_code(places: list[int]) -> Selection:
    """Takes the place of a tournament: the candidates arrive in the order of the code's scores."""
    return Selection(tuple(range(len(places))), (None,) * len(places), ())
