"""Which conversation a request belongs to, and each conversation's curve."""

import asyncio
import itertools
from collections import deque
from dataclasses import dataclass, field, replace

from autopyverifier.judge._tracker import flag_of, step_text
from autopyverifier.serve._proxy._api import Json
from autopyverifier.serve._proxy._ask import Ask, chained, dialogue
from autopyverifier.serve._proxy._board import KEPT, Card, Record
from autopyverifier.toolkit import as_text

_TITLE_CHARS = 200


@dataclass(eq=False)
class Point:
    """One reply. Its score comes later."""

    step: int
    request: int
    asked: bytes
    answered: bytes
    """The digests of the request, without and with the reply."""
    score: float | None = None
    error: str | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(eq=False)
class Conversation:
    name: str | None
    """What the client calls it, if it does."""
    title: str
    task: str
    """The opening, against which progress is scored."""
    asked: Json
    """The opening's last message, after which the work starts."""
    opening: int
    """How many messages the opening had."""
    points: deque[Point] = field(default_factory=lambda: deque(maxlen=KEPT))
    id: int | None = None
    """None until the first reply."""
    continued_at: int = 0
    """The step at which the user last chose to go on."""
    version: int = 0

    def work(self, messages: list[Json]) -> str:
        """What has happened since the opening, or all that is left of a rewritten history."""
        if messages[self.opening - 1 : self.opening] == [self.asked]:
            messages = messages[self.opening :]
        return "\n".join(map(step_text, dialogue(messages)))

    @property
    def alarm(self) -> str | None:
        """The latest point's flag, measured from where the user last chose to go on."""
        recent = [point for point in self.points if point.step >= self.continued_at]
        if not recent or recent[-1].score is None:
            return None
        return flag_of([point.score for point in recent if point.score is not None])

    def view(self) -> Record:
        """Scores arrive in any order, so flags are worked out when they are looked at."""
        points, scores = [], []
        for point in self.points:
            flag = None
            if point.score is not None:
                scores.append(point.score)
                flag = flag_of(scores)
            place = {"step": point.step, "request": point.request}
            points.append({**place, "score": point.score, "error": point.error, "flag": flag})
        return {"id": self.id, "title": self.title, "points": points}


class Conversations:
    """The latest conversations that have had a reply, the most recently active last."""

    def __init__(self) -> None:
        self.known: deque[Conversation] = deque(maxlen=KEPT)
        self._numbers = itertools.count(1)

    def find(self, ask: Ask, card: Card) -> Conversation:
        """The conversation that this request continues or asks again, or else a new one."""
        name = ask.conversation
        if found := self._named(name) if name else self._by_history(ask.digests):
            return found
        asked = ask.opening[-1]
        title = card.shown(ask.request.headers.get("x-conversation-id") or asked["content"])
        task = as_text(ask.opening)
        return Conversation(name, title[:_TITLE_CHARS], task, asked, len(ask.opening))

    def add_point(
        self, conversation: Conversation, ask: Ask, reply: Json, request: int
    ) -> tuple[Conversation, Point]:
        """The conversation may be one that a request of the same name has started meanwhile."""
        conversation = self._named(conversation.name) or conversation
        if conversation in self.known:
            self.known.remove(conversation)
        self.known.append(conversation)
        conversation.id = conversation.id or next(self._numbers)
        step = conversation.points[-1].step + 1 if conversation.points else 1
        point = Point(step, request, ask.digests[-1], chained(ask.digests[-1], reply))
        conversation.points.append(point)
        return conversation, point

    def _named(self, name: str | None) -> Conversation | None:
        return next((each for each in self.known if name and each.name == name), None)

    def _by_history(self, digests: list[bytes]) -> Conversation | None:
        """The one that shares the most messages. Going back before its last turn branches it."""
        lengths = {digest: length for length, digest in enumerate(digests, 1)}
        best, found = (0, True), None
        for conversation in reversed(self.known):
            if conversation.name:
                continue
            for point in conversation.points:
                is_last = point is conversation.points[-1]
                shared = lengths.get(point.answered, 0)
                if is_last:  # Its reply may have been regenerated, or rewritten by the client.
                    shared = shared or lengths.get(point.asked, 0)
                if (shared, is_last) > best:
                    best, found = (shared, is_last), (conversation, point)
        return _going_on_from(*found) if found else None


def _going_on_from(conversation: Conversation, point: Point) -> Conversation:
    if point is conversation.points[-1]:
        return conversation
    earlier = [each for each in conversation.points if each.step <= point.step]
    return replace(conversation, id=None, points=deque(earlier, KEPT), continued_at=0)
