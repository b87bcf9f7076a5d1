"""Score each conversation's progress, and hold one that has dropped or stalled."""

import asyncio
import logging

from autopyverifier.hybrid import Opinions
from autopyverifier.rows import Row
from autopyverifier.serve._proxy._ask import Ask
from autopyverifier.serve._proxy._board import Board, Card, Record
from autopyverifier.serve._proxy._choose import Chooser
from autopyverifier.serve._proxy._conversations import Conversation, Conversations
from autopyverifier.serve._wire import Refused
from autopyverifier.verifier import Verdict

_log = logging.getLogger("autopyverifier")
_MOST_SCORING = 64


class Progress:
    """`tracks` spends one more judge call on each request, after the reply, for the curve."""

    def __init__(self, board: Board, chooser: Chooser, *, tracks: bool, holds: bool) -> None:
        self.conversations = Conversations()
        self.holds = holds
        self._board, self._chooser, self._tracks = board, chooser, tracks
        self._scoring: set[asyncio.Task[None]] = set()
        self._held: dict[int, Conversation] = {}
        self._changed = asyncio.Event()
        self._is_stopping = False

    @property
    def held(self) -> list[Record]:
        """Each request that waits for the user, and why."""
        return [
            {"request": request, "conversation": each.id, "title": each.title, "flag": each.alarm}
            for request, each in self._held.items()
        ]

    async def admit(self, ask: Ask, card: Card) -> Conversation:
        """Find the request's conversation, and return once it may go on."""
        conversation = self.conversations.find(ask, card)
        card.update(conversation=conversation.id)
        while self.holds and not conversation.is_scored:
            await self._change()
        if self.holds and conversation.alarm:
            await self._hold(conversation, card)
        return conversation

    def go_on(self, number: int, request: int | None) -> None:
        """Let a held conversation continue, and measure its progress afresh from here."""
        for held, conversation in self._held.items():
            if conversation.id == number and request in (None, held):
                conversation.points[-1].continued = True
                self._wake()
                return
        raise Refused(409, "That request is no longer held.")

    def set_holding(self, holds: bool) -> None:
        self.holds = holds
        self._wake()

    def stop(self) -> None:
        """Nobody can press Continue on a server that is shutting down."""
        self._is_stopping = True
        self._wake()

    def follow(
        self, conversation: Conversation, ask: Ask, card: Card, text: str, code: Verdict | None
    ) -> None:
        """Add the reply to its conversation's curve. The client does not wait for the score."""
        reply = {"role": "assistant", "content": text}
        request = card.record["id"]
        conversation, point = self.conversations.add_point(conversation, ask, reply, request)
        conversation.version = self._board.tick()
        card.update(conversation=conversation.id)

        def settle(score: float | None, error: str | None) -> None:
            point.score, point.error = score, card.shown(error)
            conversation.version = self._board.tick()
            self._wake()

        async def score(judge: Opinions) -> None:
            so_far = Row(conversation.task, conversation.work([*ask.messages, reply]), ask.context)
            settle(*await self._chooser.progress(judge, so_far))

        if len(self._scoring) >= _MOST_SCORING:
            settle(None, "Not scored: the judge was too far behind.")
        elif self._tracks and self._chooser.judge:
            task = asyncio.create_task(score(self._chooser.judge))
            self._scoring.add(task)
            task.add_done_callback(self._scoring.discard)
        elif code is None:
            settle(None, "Not scored: there was no check and no tracking.")
        else:
            settle(code.score, code.error)

    async def _hold(self, conversation: Conversation, card: Card) -> None:
        request = card.record["id"]
        _log.warning(
            "Request %d is held, as progress has %s: continue from the live page.",
            request,
            conversation.alarm,
        )
        card.update(status="held")
        self._held[request] = conversation
        try:
            while self.holds and conversation.alarm:
                await self._change()
        finally:
            del self._held[request]

    async def _change(self) -> None:
        if self._is_stopping:
            raise Refused(503, "The server shut down while this request was held. Try again.")
        await self._changed.wait()

    def _wake(self) -> None:
        """Every waiting request looks again at whether it must wait."""
        self._changed.set()
        self._changed = asyncio.Event()
