"""One request, from its arrival to its reply. It is the same for every protocol."""

from dataclasses import dataclass
from functools import reduce
from itertools import count
from typing import Any

from fastapi import FastAPI, Request, Response

from autopyverifier.errors import InputError
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._proxy._ask import REPORT, Ask, Json, dialogue
from autopyverifier.serve._proxy._card import Card
from autopyverifier.serve._proxy._chat import Chat
from autopyverifier.serve._proxy._choose import Choice, Chooser
from autopyverifier.serve._proxy._messages import Messages
from autopyverifier.serve._proxy._progress import Progress
from autopyverifier.serve._proxy._respond import Reply
from autopyverifier.serve._proxy._responses import Responses, with_upstream_ids
from autopyverifier.serve._proxy._sampling import Candidate, Sampling, in_words
from autopyverifier.serve._proxy._upstream import Upstream
from autopyverifier.serve._wire import Refused, read_object

_PROTOCOLS = {f"/v1{protocol.path}": protocol for protocol in (Chat, Messages, Responses)}
_PROMPT_CHARS = 100_000
"""How much of the end of a request's last message the page keeps."""


@dataclass
class Proxy:
    upstream: Upstream
    chooser: Chooser
    sampling: Sampling
    metrics: Metrics
    track: bool = True
    hold: bool = False
    winner_usage: bool = False
    """Give chat completions the winner's `usage`, as the other routes have."""

    def attach(self, app: FastAPI) -> None:
        for path in _PROTOCOLS:
            app.post(path)(self._accept)
        app.api_route("/v1/{path:path}", methods=["GET", "POST", "DELETE"])(self._forward)
        self._progress = Progress(self.chooser, self.track, self.hold)
        self._progress.attach(app)
        self._numbers = count(1)

    async def _accept(self, request: Request) -> Response:
        ask = _PROTOCOLS[request["path"]](request, await read_object(request))
        most = self.sampling.best_of
        if type(ask.choices) is not int or not 1 <= ask.choices <= most:
            raise InputError(f"n must be from 1 to --best-of ({most}).")
        return Reply(ask, self._answer)

    async def _forward(self, request: Request, path: str) -> Response:
        """Any other route goes upstream once, as it came."""
        if ".." in path.split("/"):
            raise InputError("A path may not lead out of /v1: leave out '..'.")
        body = await request.body() if request.method == "POST" else b""
        # Latin-1 maps each byte to one character, so an uploaded file comes back unchanged.
        body = with_upstream_ids(body.decode("latin-1")).encode("latin-1")
        kind = request.headers.get("content-type", "application/json")
        try:
            return await self.upstream.send(request, with_upstream_ids(f"/{path}"), body, kind)
        except Refused as error:
            raise self.upstream.explain(error, request) from None

    async def _answer(self, ask: Ask) -> Json:
        card = Card(next(self._numbers), self.upstream.secrets(ask.request))
        latest = next((m["content"] for m in reversed(dialogue(ask.messages)) if m["content"]), "")
        card.update("waiting", model=ask.model[:200], prompt=card.shown(latest)[-_PROMPT_CHARS:])
        self._progress.cards.append(card)
        try:
            return await self._best(ask, card)
        finally:
            if card.record["status"] not in ("selected", "unverified", "failed"):
                card.update("abandoned")
            self.metrics.completions.labels(card.record["status"]).inc()

    async def _best(self, ask: Ask, card: Card) -> Json:
        conversation = await self._progress.admit(ask, card) if self.sampling.covers(ask) else None
        card.update("sampling")
        drawn = await self.sampling.draw(ask, self.upstream, card)
        arrived = [each for each in drawn if isinstance(each, Candidate)]
        if not arrived:
            refusals = [each for each in drawn if isinstance(each, Refused)]
            refused = max(refusals, key=lambda each: each.status != 502)  # The upstream's own.
            card.update("failed", error=in_words(refused))
            raise refused
        candidates = [each for each in arrived if not each.filtered] or arrived
        card.update("choosing")
        choice = await self.chooser.choose(ask, candidates, len(drawn) == self.sampling.best_of)
        self.metrics.count(choice.verdicts)
        ranked = [candidates[place] for place in choice.ranking]
        report = _report(ask, choice, arrived) | {"request": card.id}
        _show(card, choice, [each.place for each in candidates], report)
        if conversation:
            self._progress.follow(conversation, ask, card, ranked[0].text, choice.verdict)
        reply = ask.combine([each.reply for each in ranked]) | {REPORT: report}
        if isinstance(ask, Chat) and not self.winner_usage:
            reply["usage"] = report["total_usage"]
        return reply


def _report(ask: Ask, choice: Choice, paid_for: list[Candidate]) -> Json:
    counts = choice.usage.prompt_tokens, choice.usage.completion_tokens
    judge = dict(zip(ask.token_names, counts, strict=True), total_tokens=sum(counts))
    total = reduce(_added, [each.reply.get("usage") for each in paid_for], dict(judge))
    # Some servers leave out the total.
    total["total_tokens"] = max(total["total_tokens"], sum(total[n] for n in ask.token_names))
    return {
        "status": choice.status,
        "candidates": len(choice.ranking),
        "verdict": None if choice.verdict is None else choice.verdict.as_dict(),
        "comparisons": len(choice.comparisons),
        "judge_usage": judge,
        "total_usage": total,
        "error": choice.error,
        "skipped": choice.skipped,
    }


def _added(total: Any, more: Any) -> Any:
    """Add every count, nested ones too, whichever fields the server reports."""
    if isinstance(total, dict) and isinstance(more, dict):
        return {name: _added(total.get(name), more.get(name)) for name in total | more}
    if {type(total), type(more)} <= {int, float}:
        return total + more
    return more if total is None else total


def _show(card: Card, choice: Choice, places: list[int], report: Json) -> None:
    """The page numbers candidates as they were sampled, failed ones included."""
    for place, verdict in zip(places, choice.verdicts, strict=False):
        card.candidate(place, verdict=verdict.as_dict())
    for place, preference in zip(places, choice.preferences, strict=False):
        card.candidate(place, preference=preference)
    games = [
        game._asdict() | {"first": places[game.first], "second": places[game.second]}
        for game in choice.comparisons
    ]
    card.update(
        choice.status,
        error=choice.error,
        skipped=choice.skipped,
        winner=places[choice.ranking[0]],
        comparisons=games,
        tokens=report["total_usage"]["total_tokens"],
    )
