"""One request, as the live page shows it. No key is ever written here."""

import itertools
import time
from typing import Any

from autopyverifier.serve._proxy._ask import Json
from autopyverifier.serve._proxy._secrets import Secrets

KEPT = 100
"""The requests, the conversations, and the points of each curve."""
versions = itertools.count(1)
"""Each change has a version, so that the page can ask for the newer ones."""


class Card:
    """All text passes through `shown` on its way to the record."""

    def __init__(self, number: int, secrets: Secrets) -> None:
        self.id, self._secrets = number, secrets
        self.record: Json = {"id": number, "time": time.time(), "candidates": []}

    def update(self, status: str = "", **fields: Any) -> None:
        """The status is a word of ours, which must stay whatever a client calls its key."""
        self.record.update(self.shown(fields), version=next(versions))
        if status:
            self.record["status"] = status

    def candidate(self, place: int, **fields: Any) -> None:
        """Candidates first come in the order of their places."""
        candidates = self.record["candidates"]
        if place == len(candidates):
            candidates.append({})
        candidates[place] |= self.shown(fields)
        self.update()

    def shown(self, value: Any) -> Any:
        match value:
            case dict():
                return {field: self.shown(inner) for field, inner in value.items()}
            case list() | tuple():
                return list(map(self.shown, value))
        return self._secrets.hide(value) if isinstance(value, str) else value
