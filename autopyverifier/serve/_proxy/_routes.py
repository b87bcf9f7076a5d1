"""One request, from its arrival to its reply. It is the same for every protocol."""

from collections.abc import Awaitable, Callable
from functools import partial

from fastapi import FastAPI, Request, Response

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import Refusal
from autopyverifier.rows import Row
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._proxy._api import REPORT, Api, Json
from autopyverifier.serve._proxy._ask import Ask
from autopyverifier.serve._proxy._board import Board, Card
from autopyverifier.serve._proxy._chat import Chat
from autopyverifier.serve._proxy._choose import Choice, Chooser
from autopyverifier.serve._proxy._messages import Messages
from autopyverifier.serve._proxy._page import Page
from autopyverifier.serve._proxy._progress import Progress
from autopyverifier.serve._proxy._respond import Outcome, Stream, respond
from autopyverifier.serve._proxy._responses import Responses
from autopyverifier.serve._proxy._sampling import Candidate, Sampling
from autopyverifier.serve._proxy._upstream import Upstream
from autopyverifier.verifier import Verdict

_ENDED = ("selected", "unverified", "failed")
_PROMPT_CHARS = 100_000
"""How much of the end of a request's last message the page keeps."""


class Proxy:
    """`winner_usage` gives chat completions the winner's `usage`, as the other routes have."""

    def __init__(
        self,
        upstream: Upstream,
        chooser: Chooser,
        sampling: Sampling,
        metrics: Metrics,
        *,
        track: bool = True,
        hold: bool = False,
        winner_usage: bool = False,
    ) -> None:
        self._upstream, self._chooser, self._sampling = upstream, chooser, sampling
        self._metrics, self._winner_usage = metrics, winner_usage
        self._board = Board()
        self._responses = Responses()
        self._progress = Progress(self._board, chooser, tracks=track, holds=hold)

    def attach(self, app: FastAPI) -> None:
        for api in (Chat(), Messages(), self._responses):
            app.post(f"/v1{api.path}")(self._route(api))
        app.api_route("/v1/{path:path}", methods=["GET", "POST", "DELETE"])(self._forward)
        app.state.stop_waiting = self._progress.stop
        Page(self._board, self._progress).attach(app)

    def _route(self, api: Api) -> Callable[[Request], Awaitable[Response]]:
        async def route(request: Request) -> Response:
            ask = await Ask.read(api, request)
            if ask.body.get("stream"):
                return Stream(partial(self._answer, ask), api.events(ask.body))
            return respond(await self._answer(ask), request.url.path)

        return route

    async def _forward(self, request: Request, path: str) -> Response:
        """Any other route goes upstream once, as it came."""
        if ".." in path.split("/"):
            raise InputError("A path may not lead out of /v1: leave out '..'.")
        body = await request.body() if request.method == "POST" else b""
        # Latin-1 maps each byte to one character, so an uploaded file comes back unchanged.
        body = self._responses.with_upstream_ids(body.decode("latin-1")).encode("latin-1")
        path = self._responses.with_upstream_ids(path)
        kind = request.headers.get("content-type", "application/json")
        answer = await self._upstream.send(request, f"/{path}", body, kind)
        if isinstance(answer, Refusal):
            return respond(self._upstream.explain(answer, request), request.url.path)
        return answer

    async def _answer(self, ask: Ask) -> Outcome:
        self._sampling.count(ask)  # A request for too many is refused before it is shown.
        secrets = self._upstream.secrets(ask.request)
        prompt = secrets.hide(ask.latest)[-_PROMPT_CHARS:]
        card = self._board.open(
            ask.digests[-1], secrets, model=ask.model[:200], prompt=prompt, status="waiting"
        )
        try:
            return await self._best(ask, card)
        finally:
            if card.record["status"] not in _ENDED:
                card.update(status="abandoned")
            self._metrics.completions.labels(card.record["status"]).inc()

    async def _best(self, ask: Ask, card: Card) -> Outcome:
        is_followed = self._sampling.covers(ask.model) and not ask.unread
        conversation = await self._progress.admit(ask, card) if is_followed else None
        card.update(status="sampling")
        drawn = await self._sampling.draw(ask, self._upstream, card)
        arrived = [each for each in drawn if isinstance(each, Candidate)]
        if not arrived:
            refusals = [each for each in drawn if isinstance(each, Refusal)]
            refused = max(refusals, key=lambda each: each.status != 502)  # The upstream's own.
            card.update(status="failed", error=refused.said)
            return refused
        candidates = [each for each in arrived if not each.filtered] or arrived
        choice = await self._choose(ask, card, candidates, len(drawn))
        reply = self._reply(ask, [candidates[place] for place in choice.ranking], arrived, choice)
        reply[REPORT]["request"] = card.record["id"]
        _show(card, choice, candidates, reply[REPORT])
        if conversation:
            winner = candidates[choice.ranking[0]]
            self._progress.follow(conversation, ask, card, winner.text, choice.verdict)
        return reply

    async def _choose(
        self, ask: Ask, card: Card, candidates: list[Candidate], drawn: int
    ) -> Choice:
        as_sampled = list(range(len(candidates)))
        if candidates[0].filtered:
            return Choice(as_sampled, error="A content filter stopped every reply.")
        if ask.unread:
            unread = ", ".join(ask.unread)
            return Choice(as_sampled, skipped=f"The checks and the judge cannot see: {unread}.")
        if drawn < self._sampling.best_of:
            return Choice(as_sampled, skipped="This request does not get the best of N.")

        def checked(verdicts: list[Verdict]) -> None:
            self._metrics.count(verdicts)
            for candidate, verdict in zip(candidates, verdicts, strict=True):
                card.candidate(candidate.place, verdict=verdict.as_dict())

        card.update(status="choosing")
        rows = [Row(ask.query, candidate.text, ask.context) for candidate in candidates]
        return await self._chooser.choose(rows, [each.calls for each in candidates], checked)

    def _reply(
        self, ask: Ask, ranked: list[Candidate], paid_for: list[Candidate], choice: Choice
    ) -> Json:
        api = ask.api
        reply = api.combine([each.reply for each in ranked[: api.choices(ask.body)]])
        total = api.total_usage([each.reply for each in paid_for], choice.usage)
        if isinstance(api, Chat) and not self._winner_usage:
            reply["usage"] = total
        reply[REPORT] = {
            "status": "selected" if choice.verified else "unverified",
            "candidates": len(ranked),
            "verdict": None if choice.verdict is None else choice.verdict.as_dict(),
            "comparisons": len(choice.comparisons),
            "judge_usage": api.usage(choice.usage),
            "total_usage": total,
            "error": choice.error,
            "skipped": choice.skipped,
        }
        return reply


def _show(card: Card, choice: Choice, candidates: list[Candidate], report: Json) -> None:
    """The page numbers candidates as they were sampled, failed ones included."""
    places = [candidate.place for candidate in candidates]
    for place, preference in zip(places, choice.preferences, strict=False):
        card.candidate(place, preference=preference)
    games = [
        game._replace(first=places[game.first], second=places[game.second])._asdict()
        for game in choice.comparisons
    ]
    card.update(
        status=report["status"],
        error=choice.error,
        skipped=choice.skipped,
        winner=places[choice.ranking[0]],
        comparisons=games,
        tokens=report["total_usage"]["total_tokens"],
    )
