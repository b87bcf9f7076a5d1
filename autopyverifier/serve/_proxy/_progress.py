"""Score each conversation's progress, and hold one that has dropped or stalled."""

import asyncio
import logging

from autopyverifier.hybrid import Opinions
from autopyverifier.rows import Row
from autopyverifier.serve._proxy._ask import Ask
from autopyverifier.serve._proxy._board import Board, Card
from autopyverifier.serve._proxy._choose import Chooser
from autopyverifier.serve._proxy._conversations import Conversation, Conversations
from autopyverifier.verifier import Verdict, no_verdict

_log = logging.getLogger("autopyverifier")
_MOST_SCORING = 64


class Progress:
    """`tracks` spends one more judge call on each request, after the reply, for the curve."""

    def __init__(self, board: Board, chooser: Chooser, *, tracks: bool, holds: bool) -> None:
        self.conversations = Conversations()
        self.holds = holds
        self._board, self._chooser, self._tracks = board, chooser, tracks
        self._scoring: set[asyncio.Task[None]] = set()
        self._held: list[Conversation] = []
        self._released = asyncio.Event()

    async def admit(self, ask: Ask, card: Card) -> Conversation:
        """Find the request's conversation, and return once it may go on."""
        conversation = self.conversations.find(ask, card)
        card.update(conversation=conversation.id)
        if not (self.holds and conversation.id):
            return conversation
        await conversation.points[-1].settled.wait()
        if self.holds and conversation.alarm:
            _log.warning(
                "Conversation %d has %s. Its next request is held: continue from the live page.",
                conversation.id,
                conversation.alarm,
            )
            card.update(status="held")
        self._held.append(conversation)
        try:
            while self.holds and conversation.alarm:
                await self._released.wait()
        finally:
            self._held.remove(conversation)
        return conversation

    def go_on(self, number: int) -> None:
        """Let one conversation continue, and measure its progress afresh from here."""
        for conversation in self._held:
            if conversation.id == number:
                conversation.continued_at = conversation.points[-1].step
        self._release()

    def set_holding(self, holds: bool) -> None:
        self.holds = holds
        self._release()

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
            point.score, point.error = score, card.shown(error, "error")
            point.settled.set()
            conversation.version = self._board.tick()

        async def score(judge: Opinions) -> None:
            so_far = Row(conversation.task, conversation.work([*ask.messages, reply]), ask.context)
            settle(*await self._chooser.progress(judge, so_far))

        if not (self._tracks and self._chooser.judge):
            verdict = code or no_verdict("Not scored: there was no check and no tracking.")
            settle(verdict.score, verdict.error)
        elif len(self._scoring) >= _MOST_SCORING:
            settle(None, "Not scored: the judge was too far behind.")
        else:
            task = asyncio.create_task(score(self._chooser.judge))
            self._scoring.add(task)
            task.add_done_callback(self._scoring.discard)

    def _release(self) -> None:
        """Wake every held request, to look again at whether it is held."""
        self._released.set()
        self._released = asyncio.Event()
