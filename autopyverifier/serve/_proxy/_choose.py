"""Pick among the candidates. Whatever fails here, there is still a ranking to reply with."""

import asyncio
import copy
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid._select import select
from autopyverifier.judge import Game, Judge, Selection
from autopyverifier.llm import Client, ModelSetupError, Reply, Usage
from autopyverifier.llm._workers import Workers
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict, Verifier

_log = logging.getLogger("autopyverifier")


@dataclass
class Choice:
    ranking: list[int]
    """Every candidate, from best to worst."""
    verdicts: list[Verdict] = field(default_factory=list)
    """The code's, for each candidate. Empty without a verifier."""
    preferences: tuple[float | None, ...] = ()
    comparisons: tuple[Game, ...] = ()
    usage: Usage = field(default_factory=Usage)
    verified: bool = False
    """Whether the checks or the judge stand behind the first place. It may still be a fail."""
    error: str | None = None


@dataclass(frozen=True)
class Chooser:
    """A verifier, a judge, or both. `patience` is how long a request waits for the judge."""

    verifier: Verifier | None
    judge: Judge | None
    patience: float

    async def choose(self, rows: list[Row], checked: Callable[[list[Verdict]], None]) -> Choice:
        choice, meter = Choice(list(range(len(rows)))), _Meter()
        try:
            if self.verifier:
                choice.verdicts = await asyncio.to_thread(_check, self.verifier, rows)
                choice.ranking = list(select(choice.verdicts, _by_the_code).ranking)
                checked(choice.verdicts)
            if self.judge:
                selection = await self._judge(meter.around(self.judge), rows, choice.verdicts)
                _adopt(choice, selection)
            else:
                _conclude(choice)
        except TimeoutError:
            choice.error = self._too_slow()
        except Exception as error:
            choice.error = _explain(error)
        finally:
            choice.usage = meter.stop()
        return choice

    async def progress(
        self, judge: Judge, opening: Row, so_far: str
    ) -> tuple[float | None, str | None]:
        """How near the conversation is to what its opening asked for, or why that is unknown."""
        meter = _Meter()

        def score() -> tuple[float | None, str | None]:
            [point] = meter.around(judge).track(opening.query, [so_far], opening.context).history
            return point.score, point.error

        try:
            return await asyncio.wait_for(
                asyncio.wrap_future(Workers(1).submit(score)), self.patience
            )
        except TimeoutError:
            return None, self._too_slow()
        except Exception as error:
            return None, _explain(error)
        finally:
            meter.stop()

    async def _judge(self, judge: Judge, rows: list[Row], verdicts: list[Verdict]) -> Selection:
        def tournament(places: list[int]) -> Selection:
            outputs = [rows[place].output for place in places]
            return judge.select(rows[0].query, outputs, rows[0].context)

        def rank() -> Selection:
            return select(verdicts, tournament) if verdicts else tournament(list(range(len(rows))))

        return await asyncio.wait_for(asyncio.wrap_future(Workers(1).submit(rank)), self.patience)

    def _too_slow(self) -> str:
        return f"The judge did not answer within {self.patience:g} s (--judge-timeout)."


def _check(verifier: Verifier, rows: list[Row]) -> list[Verdict]:
    distinct = {row.output: row for row in rows}.values()
    verdicts = {row.output: verdict for row, verdict in verifier.stream(distinct)}
    return [verdicts[row.output] for row in rows]


def _by_the_code(places: list[int]) -> Selection:
    """Stands in for a tournament: the candidates arrive in the order of the code's scores."""
    return Selection(tuple(range(len(places))), (None,) * len(places), ())


def _adopt(choice: Choice, selection: Selection) -> None:
    choice.preferences, choice.comparisons = selection.scores, selection.comparisons
    choice.error = selection.error
    if selection.ranking:
        unranked = [place for place in choice.ranking if place not in selection.ranking]
        choice.ranking = [*selection.ranking, *unranked]
        _conclude(choice)


def _conclude(choice: Choice) -> None:
    verdict = choice.verdicts[choice.ranking[0]] if choice.verdicts else None
    choice.verified = bool(choice.comparisons) or (verdict is not None and not verdict.error)
    if not choice.verified:
        alone = "There were no two different replies to compare."
        choice.error = alone if verdict is None else verdict.error


def _explain(error: Exception) -> str:
    if isinstance(error, InputError | RunError):
        return str(error)
    _log.error("Selection failed.", exc_info=error)
    return f"Selection failed with {type(error).__name__}. The server's log has the details."


class _Meter:
    """Counts one request's share of a judge that all share, and ends its calls when it is over."""

    def __init__(self) -> None:
        self.usages: list[Usage] = []
        self.stopped = False

    def around(self, judge: Judge) -> Judge:
        scoring, metered = judge._scoring, copy.copy(judge)
        scorer, reasoner = (
            cast(Client, client and _Metered(client, self))
            for client in (scoring.scorer, scoring.reasoner)
        )
        metered._scoring = replace(scoring, scorer=scorer, reasoner=reasoner)
        return metered

    def stop(self) -> Usage:
        self.stopped = True
        return sum(self.usages, Usage())


class _Metered:
    def __init__(self, client: Client, meter: _Meter) -> None:
        self._client, self._meter = client, meter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def complete(self, *arguments: Any, **options: Any) -> Reply:
        if self._meter.stopped:
            raise ModelSetupError("No request is waiting for this call.")
        reply = self._client.complete(*arguments, **options)
        if not reply.cached:
            self._meter.usages.append(reply.usage)
        return reply
