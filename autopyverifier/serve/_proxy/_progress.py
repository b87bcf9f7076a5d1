"""Score each conversation's progress, hold one that has dropped or stalled, and show it all."""

import asyncio
import logging
import secrets
from collections import deque

from fastapi import FastAPI, Response

from autopyverifier.hybrid import Opinions
from autopyverifier.report import render
from autopyverifier.rows import Row
from autopyverifier.serve._proxy._ask import Ask
from autopyverifier.serve._proxy._card import KEPT, Card, versions
from autopyverifier.serve._proxy._choose import Chooser
from autopyverifier.serve._proxy._conversations import Conversation, Conversations
from autopyverifier.serve._wire import Refused, reply
from autopyverifier.toolkit import as_text
from autopyverifier.verifier import Verdict

_MOST_SCORING = 64
_POLL_SECONDS = 0.05
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Progress:
    """`tracks` spends one more judge call on each request, after the reply, for the curve."""

    def __init__(self, chooser: Chooser, tracks: bool, holds: bool) -> None:
        self.cards: deque[Card] = deque(maxlen=KEPT)
        self._conversations = Conversations()
        self._chooser, self._tracks, self._holds = chooser, tracks, holds
        self._scoring: set[asyncio.Task[None]] = set()
        self._held: dict[int, Conversation] = {}
        self._run = secrets.token_hex(8)

    def attach(self, app: FastAPI) -> None:
        @app.get("/")
        async def page() -> Response:
            return Response(render("serve/_proxy/page/live.html"), 200, _HEADERS, "text/html")

        app.get("/live.json")(self._changes)
        # Not POST, which the gate refuses when the server is full of held requests.
        app.put("/live/continue", status_code=204)(self._continue)

        @app.put("/live/hold", status_code=204)
        async def hold(on: bool) -> None:
            self._holds = on

    async def admit(self, ask: Ask, card: Card) -> Conversation:
        """Find the request's conversation, and return once it may go on."""
        conversation = self._conversations.find(ask, card)
        card.update(conversation=conversation.id)
        try:
            while self._holds and (conversation.alarm or not conversation.is_scored):
                if ask.request.app.state.server.should_exit:  # Nobody can press Continue now.
                    raise Refused(503, "The server shut down while this request was held.")
                if conversation.alarm and card.id not in self._held:
                    self._held[card.id] = conversation
                    card.update("held")
                    logging.getLogger("autopyverifier").warning(
                        "Request %d is held: continue from the live page.", card.id
                    )
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._held.pop(card.id, None)
        return conversation

    def follow(
        self, conversation: Conversation, ask: Ask, card: Card, text: str, code: Verdict | None
    ) -> None:
        """Add the reply to its conversation's curve. The client does not wait for the score."""
        said = {"role": "assistant", "content": text}
        conversation = self._conversations.add_point(conversation, ask, said, card)
        point = conversation.points[-1]
        card.update(conversation=conversation.id)

        def settle(score: float | None, error: str | None) -> None:
            point.score, point.error = score, card.shown(error)
            conversation.version = next(versions)

        async def score(judge: Opinions) -> None:
            task, work = as_text(conversation.opening), conversation.work([*ask.messages, said])
            settle(*await self._chooser.progress(judge, Row(task, work, ask.context)))

        if len(self._scoring) >= _MOST_SCORING:
            settle(None, "Not scored: the judge was too far behind.")
        elif self._tracks and self._chooser.judge:
            settle(None, None)
            task = asyncio.create_task(score(self._chooser.judge))
            self._scoring.add(task)
            task.add_done_callback(self._scoring.discard)
        elif code is None:
            settle(None, "Not scored: there was no check and no tracking.")
        else:
            settle(code.score, code.error)

    async def _continue(self, conversation: int, request: int | None = None) -> None:
        """Let a held conversation go on, and measure its progress afresh from here."""
        for number, held in self._held.items():
            if held.id == conversation and held.alarm and request in (None, number):
                held.points[-1].continued = True
                return
        raise Refused(409, "That request is no longer held.")

    async def _changes(self, run: str = "", since: int = 0) -> Response:
        """A page left open across a restart names another run, and is sent everything."""
        since = since if run == self._run else 0
        conversations = sorted(self._conversations.known, key=lambda each: each.id)
        held = [
            {"request": request, "conversation": each.id, "title": each.title, "flag": each.alarm}
            for request, each in self._held.items()
        ]
        changes = {
            "run": self._run,
            "version": next(versions),
            "holds": self._holds,
            "held": held,
            "requests": [card.record for card in self.cards if card.record["version"] > since],
            "conversations": [each.view() for each in conversations if each.version > since],
            "request_ids": [card.id for card in self.cards],
            "conversation_ids": [each.id for each in conversations],
        }
        return reply(changes, headers=_HEADERS)
