"""The requests that the live page shows, in bounded memory. No key is ever written here."""

import itertools
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from autopyverifier.llm._transport import hide_keys

KEPT = 100
"""The requests, the conversations, and the points of each curve."""
_SHOWN_CHARS = 4000
_PART_OF_A_KEY = 8
_LIKE_A_KEY = re.compile(r"\bsk-[\w*.-]{12,}")
_WORD = re.compile(r"[\w*+/=~-]+(?:\.+[\w*+/=~-]+)*")

Record = dict[str, Any]


def clip(text: str) -> str:
    """Both ends, since an answer is usually at the last."""
    half, extra = _SHOWN_CHARS // 2, len(text) - _SHOWN_CHARS
    if extra <= 0:
        return text
    return f"{text[:half]}\n[{extra:,} characters left out]\n{text[-half:]}"


class Card:
    """One request on the page. All text passes through `shown` on its way there."""

    def __init__(
        self, number: int, digest: bytes, keys: Sequence[str], tick: Callable[[], int]
    ) -> None:
        self.record: Record = {"id": number, "time": time.time(), "candidates": []}
        self.digest = digest
        self._keys = [key for key in keys if key]
        self._tick = tick

    def update(self, **fields: Any) -> None:
        self.record.update(self.shown(fields), version=self._tick())

    def expect(self, count: int) -> None:
        candidates = self.record["candidates"]
        candidates += [{} for _ in range(count - len(candidates))]
        self.update()

    def candidate(self, place: int, **fields: Any) -> None:
        self.record["candidates"][place].update(self.shown(fields))
        self.update()

    def shown(self, value: Any, name: str = "") -> Any:
        """A value with its keys hidden and its long texts clipped."""
        if isinstance(value, dict):
            return {field: self.shown(inner, field) for field, inner in value.items()}
        if isinstance(value, list):
            return [self.shown(inner) for inner in value]
        if not isinstance(value, str):
            return value
        text = clip(_LIKE_A_KEY.sub("[key]", hide_keys(value, self._keys)))
        return _WORD.sub(self._hide_echo, text) if name == "error" else text

    def _hide_echo(self, found: re.Match[str]) -> str:
        """An error may quote part of a key, or a key too short to look for in other text."""
        word = found[0]
        for key in self._keys:
            starts = range(len(key) - _PART_OF_A_KEY + 1)
            if word == key or any(key[n : n + _PART_OF_A_KEY] in word for n in starts):
                return "[key]"
        return word


class Board:
    """Used only from the event loop. Each change has a version, so the page asks for the newer."""

    def __init__(self) -> None:
        self.version = 0
        self.cards: list[Card] = []
        self._numbers = itertools.count(1)

    def open(self, digest: bytes, keys: Sequence[str], **fields: Any) -> Card:
        """A retry takes the place of the try that got no reply."""
        tries = 1
        for earlier in list(self.cards):
            if earlier.digest == digest and earlier.record["status"] in ("failed", "abandoned"):
                tries += earlier.record["tries"]
                self.cards.remove(earlier)
        card = Card(next(self._numbers), digest, keys, self.tick)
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
