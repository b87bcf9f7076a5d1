"""The requests that the live page shows, in bounded memory. No key is ever written here."""

import itertools
import time
from dataclasses import dataclass
from typing import Any

from autopyverifier.serve._proxy._ask import Json
from autopyverifier.serve._proxy._secrets import Secrets

KEPT = 100
"""The requests, the conversations, and the points of each curve."""
versions = itertools.count(1)
"""Each change has a version, so that the page can ask for the newer ones."""


@dataclass(eq=False)
class Card:
    """One request on the page. All text passes through `shown` on its way there."""

    id: int
    digest: int
    secrets: Secrets
    record: Json

    def update(self, status: str = "", **fields: Any) -> None:
        """The status is a word of ours, which must stay whatever a client calls its key."""
        self.record.update(self.shown(fields), version=next(versions))
        if status:
            self.record["status"] = status

    def candidate(self, place: int, **fields: Any) -> None:
        candidates = self.record["candidates"]
        candidates += [{} for _ in range(len(candidates), place + 1)]
        candidates[place] |= self.shown(fields)
        self.update()

    def shown(self, value: Any) -> Any:
        match value:
            case dict():
                return {field: self.shown(inner) for field, inner in value.items()}
            case list() | tuple():
                return list(map(self.shown, value))
        return self.secrets.hide(value) if isinstance(value, str) else value


class Board:
    """Used only from the event loop."""

    def __init__(self) -> None:
        self.cards: list[Card] = []
        self._numbers = itertools.count(1)

    def open(self, digest: int, secrets: Secrets, **fields: Any) -> Card:
        """A retry takes the place of the try that got no reply. A held request always stays."""
        number, tries = next(self._numbers), 1
        for earlier in list(self.cards):
            if earlier.digest == digest and earlier.record["status"] in ("failed", "abandoned"):
                tries += earlier.record["tries"]
                self.cards.remove(earlier)
        card = Card(number, digest, secrets, {"id": number, "candidates": []})
        card.update(tries=tries, time=time.time(), **fields)
        self.cards.append(card)
        if len(self.cards) > KEPT:
            self.cards.remove(next(each for each in self.cards if each.record["status"] != "held"))
        return card
