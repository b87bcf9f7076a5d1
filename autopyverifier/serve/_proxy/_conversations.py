"""Which conversation a request belongs to, and each conversation's curve."""

import itertools
from collections import deque
from dataclasses import dataclass, field, replace

from autopyverifier.judge._tracker import flag_of, step_text
from autopyverifier.serve._proxy._ask import Ask, Json, dialogue
from autopyverifier.serve._proxy._card import KEPT, Card

_TITLE_CHARS = 200


@dataclass(eq=False)
class Point:
    """One reply. Its score, or the reason why it has none, comes later."""

    step: int
    request: int
    turn: tuple[int, int]
    asked: int
    answered: int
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
    opening: list[Json]
    """The first request, up to the user's last message. Progress is scored against it."""
    points: list[Point] = field(default_factory=list)
    id: int = 0
    """0 until the first reply."""
    version: int = 0

    def work(self, messages: list[Json]) -> str:
        """What has happened since the opening, or all that is left of a rewritten history."""
        start = len(self.opening)
        if messages[start - 1 : start] == self.opening[-1:]:
            messages = messages[start:]
        return "\n".join(map(step_text, dialogue(messages)))

    @property
    def is_scored(self) -> bool:
        return all(point.score is not None or point.error for point in self.points[-1:])

    @property
    def alarm(self) -> str | None:
        """The latest point's flag, measured from where the user last chose to go on."""
        start = max((n for n, point in enumerate(self.points) if point.continued), default=0)
        return _flag(self.points[start:])

    def view(self) -> Json:
        """Scores arrive in any order, so flags are worked out when they are looked at."""
        points = [
            {name: getattr(point, name) for name in ("step", "request", "score", "error")}
            | {"flag": _flag(self.points[:count])}
            for count, point in enumerate(self.points, 1)
        ]
        return {"id": self.id, "title": self.title, "points": points}


class Conversations:
    """The latest conversations that have had a reply, the most recently active last."""

    def __init__(self) -> None:
        self.known: deque[Conversation] = deque(maxlen=KEPT)
        self._numbers = itertools.count(1)

    def find(self, ask: Ask, card: Card) -> Conversation:
        """The conversation that this request continues, or else a new one."""
        name = given = ask.request.headers.get("x-conversation-id")
        # An agent's side calls, to another model or with no tools, are no part of its session.
        if not name and ask.session and (ask.body.get("tools") or ask.body.get("tool_choice")):
            name = f"{ask.session} {ask.model}"
        if found := self._named(name) if name else self._by_history(ask.messages):
            found.points = _before(ask, found.points)
            return found
        ends = [
            n
            for n, each in enumerate(ask.messages, 1)
            if each["role"] == "user" and each["content"]
        ]
        opening = ask.messages[: max(ends, default=None)]
        return Conversation(
            name, card.shown(given or opening[-1]["content"])[:_TITLE_CHARS], opening
        )

    def add_point(
        self, conversation: Conversation, ask: Ask, reply: Json, card: Card
    ) -> Conversation:
        """Another request may have started the conversation, or taken this turn, meanwhile."""
        conversation = self._named(conversation.name) or conversation
        earlier = _before(ask, conversation.points)
        if earlier != conversation.points and not conversation.name:
            conversation = replace(conversation, id=0)
        if conversation in self.known:
            self.known.remove(conversation)
        self.known.append(conversation)
        conversation.id = conversation.id or next(self._numbers)
        step = earlier[-1].step + 1 if earlier else 1
        *_, asked, answered = _digests([*ask.messages, reply])
        point = Point(step, card.id, _turn(ask), asked, answered)
        conversation.points = [*earlier, point][-KEPT:]
        return conversation

    def _named(self, name: str | None) -> Conversation | None:
        return next((each for each in self.known if name and each.name == name), None)

    def _by_history(self, messages: list[Json]) -> Conversation | None:
        """The one that shares the most messages. Going back before its last reply branches it."""
        lengths = {digest: length for length, digest in enumerate(_digests(messages[:-1]))}
        best, found = (0, True), None
        for conversation in reversed(self.known):
            points = [] if conversation.name else conversation.points
            for count, point in enumerate(points, 1):
                is_last = count == len(points)
                shared = lengths.get(point.answered, 0)
                if is_last:  # The client may have rewritten its reply.
                    shared = shared or lengths.get(point.asked, 0)
                if (shared, is_last) > best:
                    best, found = (shared, is_last), conversation
                    if not is_last:
                        found = replace(conversation, id=0, points=points[:count])
        return found


def _digests(messages: list[Json]) -> list[int]:
    """A digest of no message, of the first, of the first two, and so on."""
    found = [0]
    for message in messages:
        found.append(hash((found[-1], message["role"], message["content"].strip())))
    return found


def _turn(ask: Ask) -> tuple[int, int]:
    """How the dialogue starts, and how many replies it holds. Agents rewrite the rest."""
    roles = [message["role"] for message in ask.messages]
    start = ask.messages[: [*roles, "assistant"].index("assistant")]
    return _digests(dialogue(start))[-1], roles.count("assistant")


def _before(ask: Ask, points: list[Point]) -> list[Point]:
    """A request that asks a turn again takes the place of that turn, and of those after it."""
    turn = _turn(ask)
    return list(itertools.takewhile(lambda point: point.turn != turn, points))


def _flag(points: list[Point]) -> str | None:
    """The flag that the last point's score raises."""
    scores = [point.score for point in points if point.score is not None]
    return flag_of(scores) if scores and points[-1].score is not None else None
