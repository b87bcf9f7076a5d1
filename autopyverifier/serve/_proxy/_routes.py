"""One chat request, from its arrival to its reply, and the page that watches."""

import asyncio
import json
import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response

from autopyverifier.errors import InputError
from autopyverifier.judge._tracker import step_text
from autopyverifier.llm._errors import Refusal
from autopyverifier.rows import Row, make_arguments
from autopyverifier.serve._metrics import Metrics
from autopyverifier.serve._proxy._board import Board, Conversation, Record, clip, prefixes
from autopyverifier.serve._proxy._choose import Choice, Chooser
from autopyverifier.serve._proxy._completion import REPORT, as_openai, replay, total_usage
from autopyverifier.serve._proxy._upstream import Upstream
from autopyverifier.serve._wire import read_object, refusal, reply
from autopyverifier.verifier import Verdict

_MOST_TRACKING = 64
_PAGE = {
    "/": ("index.html", "text/html"),
    "/live.js": ("live.js", "text/javascript"),
    "/live.css": ("live.css", "text/css"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class _Ask:
    """A client's request, checked before anything is paid for."""

    body: dict[str, Any]
    query: str
    context: dict[str, Any]
    steps: list[str]
    """Each message as text."""
    opening: int
    """How many messages come before the model's first."""
    choices: int

    @classmethod
    def of(cls, body: dict[str, Any], best_of: int) -> "_Ask":
        messages, choices = body.get("messages"), 1 if body.get("n") is None else body["n"]
        if not (messages and isinstance(messages, list) and all(map(_is_message, messages))):
            raise InputError("The body needs 'messages', a list of objects that each have a role.")
        if type(choices) is not int or not 1 <= choices <= best_of:
            raise InputError(f"n must be from 1 to --best-of ({best_of}); got {choices!r:.40}.")
        if not isinstance(body.get("stream_options"), dict | None):
            raise InputError("stream_options must be an object.")
        query, _, context = make_arguments(messages, "", body.get("verifier_context"))
        opening = [*(message["role"] for message in messages), "assistant"].index("assistant")
        return cls(body, query, context, list(map(step_text, messages)), opening, choices)


class Proxy:
    """`track` spends one more judge call on each request, after the reply, for the curve."""

    def __init__(
        self, upstream: Upstream, chooser: Chooser, best_of: int, metrics: Metrics, *, track: bool
    ) -> None:
        self._upstream, self._chooser, self._best_of = upstream, chooser, best_of
        self._metrics, self._tracks = metrics, track
        self._board = Board()
        self._tracking: set[asyncio.Task[None]] = set()

    def attach(self, app: FastAPI) -> None:
        app.post("/v1/chat/completions")(self._complete)
        app.get("/v1/models")(self._models)
        app.get("/live.json")(self._changes)
        for path in _PAGE:
            app.get(path)(_page)

    async def _models(self, request: Request) -> Response:
        answer = await self._upstream.models(request.headers.get("authorization"))
        return self._pass_on(answer) if isinstance(answer, Refusal) else reply(answer)

    async def _changes(self, run: str = "", since: int = 0) -> Response:
        return reply(self._board.changes(run, since), headers=_PAGE_HEADERS)

    async def _complete(self, request: Request) -> Response:
        ask = _Ask.of(await read_object(request), self._best_of)
        name, title = request.headers.get("x-conversation-id"), ask.steps[max(ask.opening - 1, 0)]
        conversation = self._board.conversation(prefixes(ask.steps), name, title)
        record = self._board.open(
            conversation=conversation.id,
            model=str(ask.body.get("model") or "")[:200],
            prompt=clip(ask.steps[-1]),
            status="sampling",
            candidates=[{} for _ in range(self._best_of)],
        )
        try:
            return await self._answer(
                ask, request.headers.get("authorization"), record, conversation
            )
        finally:
            if record["status"] in ("sampling", "choosing"):
                self._board.update(record, status="abandoned")
            self._metrics.completions.labels(record["status"]).inc()

    async def _answer(
        self, ask: _Ask, authorization: str | None, record: Record, conversation: Conversation
    ) -> Response:
        sample = partial(self._sample, ask, authorization, record)
        answers = await asyncio.gather(*map(sample, range(self._best_of)))
        samples = {i: answer for i, answer in enumerate(answers) if not isinstance(answer, Refusal)}
        if not samples:
            refused = max((a for a in answers if isinstance(a, Refusal)), key=lambda a: a.status)
            self._board.update(record, status="failed", error=refused.message)
            return self._pass_on(refused)
        places, (completions, rows) = list(samples), zip(*samples.values(), strict=True)

        def checked(verdicts: list[Verdict]) -> None:
            self._metrics.count(verdicts)
            for place, verdict in zip(places, verdicts, strict=True):
                record["candidates"][place]["verdict"] = verdict._asdict()
            self._board.update(record)

        self._board.update(record, status="choosing")
        choice = await self._chooser.choose(list(rows), checked)
        best = [completions[place] for place in choice.ranking[: ask.choices]]
        completion = {
            **best[0],
            "choices": [{**each["choices"][0], "index": i} for i, each in enumerate(best)],
            "usage": total_usage(completions, choice.usage),
            REPORT: _report(choice, record["id"]),
        }
        self._show(record, choice, places, completion)
        self._follow(ask, conversation, record, rows[choice.ranking[0]], completion[REPORT])
        headers = {"X-Autopyverifier-Status": completion[REPORT]["status"]}
        if not ask.body.get("stream"):
            return reply(completion, headers=headers)
        include_usage = bool((ask.body.get("stream_options") or {}).get("include_usage"))
        events = replay(completion, include_usage=include_usage)
        return Response(events, headers=headers, media_type="text/event-stream")

    async def _sample(
        self, ask: _Ask, authorization: str | None, record: Record, index: int
    ) -> tuple[dict[str, Any], Row] | Refusal:
        answer = await self._upstream.sample(ask.body, index, authorization)
        if not isinstance(answer, Refusal):
            try:
                message = {**answer["choices"][0]["message"], "role": "assistant"}
                row = Row(ask.query, make_arguments("", [message])[1], ask.context)
            except InputError as error:
                answer = Refusal(0, str(error))
            else:
                record["candidates"][index]["text"] = clip(row.output)
                self._board.update(record)
                return answer, row
        record["candidates"][index]["error"] = answer.message or f"HTTP {answer.status}"
        self._board.update(record)
        return answer

    def _show(self, record: Record, choice: Choice, places: list[int], completion: Record) -> None:
        """The page numbers candidates as they were sampled, failed ones included."""
        for place, preference in zip(places, choice.preferences, strict=False):
            record["candidates"][place]["preference"] = preference
        games = [
            g._replace(first=places[g.first], second=places[g.second]) for g in choice.comparisons
        ]
        self._board.update(
            record,
            status=completion[REPORT]["status"],
            error=choice.error,
            winner=places[choice.ranking[0]],
            comparisons=[game._asdict() for game in games],
            tokens=completion["usage"]["total_tokens"],
        )

    def _follow(
        self, ask: _Ask, conversation: Conversation, record: Record, winner: Row, report: Record
    ) -> None:
        """Add a point to the conversation's curve. The client does not wait for it."""
        steps = [*ask.steps, step_text({"role": "assistant", "content": winner.output})]
        conversation.asked, conversation.answered = prefixes(steps)[-2:]
        point = self._board.add_point(conversation, record["id"])
        settle = partial(self._board.score_point, conversation, point)
        if not (self._tracks and (judge := self._chooser.judge)):
            verdict = report["verdict"] or {"score": None, "error": "Not scored (--no-track)."}
            return settle(verdict["score"], verdict["error"])
        if len(self._tracking) >= _MOST_TRACKING:
            return settle(None, "Not scored: the judge was too far behind.")

        async def track() -> None:
            opening = Row(*make_arguments(ask.body["messages"][: ask.opening], "", ask.context))
            settle(*await self._chooser.progress(judge, opening, "\n".join(steps[ask.opening :])))

        task = asyncio.create_task(track())
        self._tracking.add(task)
        return task.add_done_callback(self._tracking.discard)

    def _pass_on(self, refused: Refusal) -> Response:
        """The upstream's own error, which clients read: a full context, say, or a rate limit."""
        wait = refused.retry_after
        headers = None if wait is None else {"Retry-After": str(math.ceil(wait))}
        if refused.status < 400:
            return refusal(502, f"The upstream {self._upstream.url} failed: {refused.message}")
        with suppress(ValueError):
            return reply(json.loads(refused.body), refused.status, headers)
        return refusal(refused.status, refused.message, headers)


def _report(choice: Choice, request: int) -> Record:
    return {
        "status": "selected" if choice.verified else "unverified",
        "request": request,
        "candidates": len(choice.ranking),
        "verdict": choice.verdicts[choice.ranking[0]]._asdict() if choice.verdicts else None,
        "comparisons": len(choice.comparisons),
        "judge_usage": as_openai(choice.usage),
        "error": choice.error,
    }


def _is_message(message: Any) -> bool:
    return isinstance(message, dict) and isinstance(message.get("role"), str)


async def _page(request: Request) -> Response:
    name, kind = _PAGE[request.scope["path"]]
    content = files(__package__).joinpath("page", name).read_bytes()
    return Response(content, headers=_PAGE_HEADERS, media_type=kind)
