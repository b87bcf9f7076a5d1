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
from autopyverifier.serve._proxy._ask import Ask
from autopyverifier.serve._proxy._sampling import Candidate
from autopyverifier.toolkit import as_text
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

    async def choose(self, ask: Ask, candidates: list[Candidate], is_best_of_n: bool) -> Choice:
        choice = Choice(range(len(candidates)))
        if candidates[0].filtered:
            choice.error = "A content filter stopped every reply."
        elif ask.unread:
            choice.skipped = f"The checks and the judge cannot see: {ask.unread}."
        elif not is_best_of_n:
            choice.skipped = "This request does not get the best of N."
        else:
            try:
                await self._rank(choice, ask, candidates)
            except Exception as error:
                choice.error = str(explain(error))
        return choice

    async def _rank(self, choice: Choice, ask: Ask, candidates: list[Candidate]) -> None:
        """Candidates that make the same tool calls are judged as one."""
        query, calls = as_text(ask.messages), [each.calls for each in candidates]
        rows = [Row(query, each.text, ask.context) for each in candidates]
        players = [rows[calls.index(made) if made else place] for place, made in enumerate(calls)]

        def tournament(judge: Opinions) -> Selection:
            if not choice.verdicts:
                return play(judge, players)
            return select(choice.verdicts, lambda places: play(judge, [players[n] for n in places]))

        if self.verifier:
            choice.verdicts = await asyncio.to_thread(run_code, self.verifier, rows)
            choice.ranking = select(choice.verdicts, _by_the_code).ranking
        if len(rows) > 1 and calls[0] and len(set(calls)) == 1:
            choice.skipped = "Every candidate makes the same tool calls."
        elif self.judge:
            played = await self._ask(self.judge, tournament, choice)
            choice.preferences, choice.comparisons = played.scores, played.comparisons
            choice.error = played.error
            if not played.ranking:
                return
            choice.ranking = list(dict.fromkeys([*played.ranking, *choice.ranking]))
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
