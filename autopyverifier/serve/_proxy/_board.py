"""What the live page shows: the latest requests and conversations, in bounded memory."""

import itertools
import secrets
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from autopyverifier.judge._tracker import flag_of

KEPT = 100
"""The requests, the conversations, and the points of each curve."""
_SHOWN_CHARS = 4000

Record = dict[str, Any]


def clip(text: str) -> str:
    """Both ends, since an answer is usually at the last."""
    half, extra = _SHOWN_CHARS // 2, len(text) - _SHOWN_CHARS
    return f"{text[:half]}\n[{extra:,} characters left out]\n{text[-half:]}" if extra > 0 else text


def prefixes(messages: Sequence[str]) -> list[bytes]:
    """A digest of the first message, of the first two, and so on."""
    running, digests = blake2b(digest_size=16), []
    for message in messages:
        running.update(message.strip().encode(errors="replace") + b"\0")
        digests.append(running.digest())
    return digests


@dataclass
class Conversation:
    id: int
    title: str
    name: str | None
    """What the client called it, if it did."""
    version: int = 0
    asked: bytes = b""
    answered: bytes = b""
    """The digests of its last request, without and with the reply."""
    points: deque[Record] = field(default_factory=lambda: deque(maxlen=KEPT))

    def view(self) -> Record:
        """Scores arrive in any order, so flags are worked out when they are looked at."""
        points, scores = [], []
        for point in self.points:
            flag = None
            if point["score"] is not None:
                scores.append(point["score"])
                flag = flag_of(scores)
            points.append({**point, "flag": flag})
        return {"id": self.id, "title": self.title, "points": points}


class Board:
    """Used only from the event loop. Each change has a version, so the page asks for the newer."""

    def __init__(self) -> None:
        self._run = secrets.token_hex(8)
        self._version = 0
        self._requests: deque[Record] = deque(maxlen=KEPT)
        self._conversations: deque[Conversation] = deque(maxlen=KEPT)
        self._request_ids, self._conversation_ids = itertools.count(1), itertools.count(1)

    def conversation(self, digests: list[bytes], name: str | None, title: str) -> Conversation:
        """The conversation that this request continues, or a new one.

        Several may open alike, so one whose reply is repeated here wins over one whose is not.
        """
        if name:
            known = [each for each in self._conversations if each.name == name]
        else:
            seen, earlier = set(digests), set(digests[:-1])
            unnamed = [each for each in self._conversations if not each.name]
            known = [each for each in unnamed if each.answered in seen]
            known = known or [each for each in unnamed if each.asked in earlier]
        if known:
            conversation = known[-1]
            self._conversations.remove(conversation)
        else:
            conversation = Conversation(next(self._conversation_ids), (name or title)[:200], name)
        self._conversations.append(conversation)
        conversation.version = self._tick()
        return conversation

    def open(self, **fields: Any) -> Record:
        record = {"id": next(self._request_ids), "time": time.time()}
        self._requests.append(record)
        self.update(record, **fields)
        return record

    def update(self, record: Record, **fields: Any) -> None:
        record.update(fields, version=self._tick())

    def add_point(self, conversation: Conversation, request: int) -> Record:
        step = conversation.points[-1]["step"] + 1 if conversation.points else 1
        conversation.points.append({"step": step, "request": request, "score": None, "error": None})
        conversation.version = self._tick()
        return conversation.points[-1]

    def score_point(
        self, conversation: Conversation, point: Record, score: float | None, error: str | None
    ) -> None:
        point.update(score=score, error=error)
        conversation.version = self._tick()

    def changes(self, run: str, since: int) -> Record:
        """A page left open across a restart names another run, and is sent everything."""
        since = since if run == self._run else 0
        return {
            "run": self._run,
            "version": self._version,
            "requests": [record for record in self._requests if record["version"] > since],
            "conversations": [each.view() for each in self._conversations if each.version > since],
            "request_ids": [record["id"] for record in self._requests],
            "conversation_ids": [each.id for each in self._conversations],
        }

    def _tick(self) -> int:
        self._version += 1
        return self._version
