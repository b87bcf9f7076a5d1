"""The requests that the live page shows, in bounded memory. No key is ever written here."""

import itertools
import time
from collections.abc import Callable
from typing import Any

from autopyverifier.serve._proxy._secrets import Secrets

KEPT = 100
"""The requests, the conversations, and the points of each curve."""

Record = dict[str, Any]


class Card:
    """One request on the page. All text passes through `shown` on its way there."""

    def __init__(
        self, number: int, digest: bytes, secrets: Secrets, tick: Callable[[], int]
    ) -> None:
        self.record: Record = {"id": number, "time": time.time(), "candidates": []}
        self.digest = digest
        self._secrets = secrets
        self._tick = tick

    def update(self, status: str | None = None, **fields: Any) -> None:
        """The status is a word of ours, which must stay whatever a client calls its key."""
        if status:
            self.record["status"] = status
        self.record.update(self.shown(fields), version=self._tick())

    def expect(self, count: int) -> None:
        candidates = self.record["candidates"]
        candidates += [{} for _ in range(count - len(candidates))]
        self.update()

    def candidate(self, place: int, **fields: Any) -> None:
        self.record["candidates"][place].update(self.shown(fields))
        self.update()

    def shown(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {field: self.shown(inner) for field, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self.shown(inner) for inner in value]
        return self._secrets.hide(value) if isinstance(value, str) else value


class Board:
    """Used only from the event loop. Each change has a version, so the page asks for the newer."""

    def __init__(self) -> None:
        self.version = 0
        self.cards: list[Card] = []
        self._numbers = itertools.count(1)

    def open(self, digest: bytes, secrets: Secrets, **fields: Any) -> Card:
        """A retry takes the place of the try that got no reply."""
        tries = 1
        for earlier in list(self.cards):
            if earlier.digest == digest and earlier.record["status"] in ("failed", "abandoned"):
                tries += earlier.record["tries"]
                self.cards.remove(earlier)
        card = Card(next(self._numbers), digest, secrets, self.tick)
        card.update(tries=tries, **fields)
        self.cards.append(card)
        # A held request must stay, for its button.
        droppable = [each for each in self.cards if each.record["status"] != "held"]
        for oldest in droppable[: max(len(self.cards) - KEPT, 0)]:
            self.cards.remove(oldest)
        return card

    def tick(self) -> int:
        self.version += 1
        return self.version
