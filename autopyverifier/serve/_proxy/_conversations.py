"""Which conversation a request belongs to, and each conversation's curve."""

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
    """One reply. Its score, or the reason why it has none, comes later."""

    step: int
    request: int
    turn: tuple[bytes, int]
    """Which turn of which history it answered: see `Ask.turn`."""
    asked: bytes
    answered: bytes
    """The digests of the request, without and with the reply."""
    score: float | None = None
    error: str | None = None
    continued: bool = False
    """Whether the user chose to go on from here."""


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
    points: list[Point] = field(default_factory=list)
    id: int | None = None
    """None until the first reply."""
    version: int = 0

    def work(self, messages: list[Json]) -> str:
        """What has happened since the opening, or all that is left of a rewritten history."""
        if messages[self.opening - 1 : self.opening] == [self.asked]:
            messages = messages[self.opening :]
        return "\n".join(map(step_text, dialogue(messages)))

    @property
    def is_scored(self) -> bool:
        return all(point.score is not None or point.error for point in self.points[-1:])

    @property
    def alarm(self) -> str | None:
        """The latest point's flag, measured from where the user last chose to go on."""
        scores: list[float] = []
        flag = None
        for point in self.points:
            if point.continued:
                scores = []
            flag = _add_score(scores, point)
        return flag

    def view(self) -> Record:
        """Scores arrive in any order, so flags are worked out when they are looked at."""
        points = []
        scores: list[float] = []
        for point in self.points:
            flag = _add_score(scores, point)
            place = {"step": point.step, "request": point.request}
            points.append({**place, "score": point.score, "error": point.error, "flag": flag})
        return {"id": self.id, "title": self.title, "points": points}


class Conversations:
    """The latest conversations that have had a reply, the most recently active last."""

    def __init__(self) -> None:
        self.known: deque[Conversation] = deque(maxlen=KEPT)
        self._numbers = itertools.count(1)

    def find(self, ask: Ask, card: Card) -> Conversation:
        """The conversation that this request continues, or else a new one."""
        name = ask.conversation
        if found := self._named(name) if name else self._by_history(ask.digests):
            found.points = _before(ask, found.points)
            return found
        asked = ask.opening[-1]
        title = card.shown(ask.request.headers.get("x-conversation-id") or asked["content"])
        task = as_text(ask.opening)
        return Conversation(name, title[:_TITLE_CHARS], task, asked, len(ask.opening))

    def add_point(
        self, conversation: Conversation, ask: Ask, reply: Json, request: int
    ) -> tuple[Conversation, Point]:
        """Another request may have started the conversation, or taken this turn, meanwhile."""
        conversation = self._named(conversation.name) or conversation
        earlier = _before(ask, conversation.points)
        if earlier != conversation.points and not conversation.name:
            conversation = replace(conversation, id=None)
        if conversation in self.known:
            self.known.remove(conversation)
        self.known.append(conversation)
        conversation.id = conversation.id or next(self._numbers)
        step = earlier[-1].step + 1 if earlier else 1
        point = Point(step, request, ask.turn, ask.digests[-1], chained(ask.digests[-1], reply))
        conversation.points = [*earlier, point][-KEPT:]
        return conversation, point

    def _named(self, name: str | None) -> Conversation | None:
        return next((each for each in self.known if name and each.name == name), None)

    def _by_history(self, digests: list[bytes]) -> Conversation | None:
        """The one that shares the most messages. Going back before its last reply branches it."""
        lengths = {digest: length for length, digest in enumerate(digests[:-1], 1)}
        best, found = (0, True), None
        for conversation in reversed(self.known):
            if conversation.name:
                continue
            for point in conversation.points:
                is_last = point is conversation.points[-1]
                shared = lengths.get(point.answered, 0)
                if is_last:  # The client may have rewritten its reply.
                    shared = shared or lengths.get(point.asked, 0)
                if (shared, is_last) > best:
                    best, found = (shared, is_last), (conversation, point)
        return _going_on_from(*found) if found else None


def _going_on_from(conversation: Conversation, point: Point) -> Conversation:
    if point is conversation.points[-1]:
        return conversation
    earlier = [each for each in conversation.points if each.step <= point.step]
    return replace(conversation, id=None, points=earlier)


def _before(ask: Ask, points: list[Point]) -> list[Point]:
    """A request that asks a turn again takes the place of that turn, and of those after it."""
    return list(itertools.takewhile(lambda point: point.turn != ask.turn, points))


def _add_score(scores: list[float], point: Point) -> str | None:
    """Returns the flag that the point's score raises."""
    if point.score is None:
        return None
    scores.append(point.score)
    return flag_of(scores)
