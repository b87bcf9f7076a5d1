"""What the proxy needs to know about a protocol. Everything else in a body passes untouched."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.llm import Usage

Json = dict[str, Any]

REPORT = "autopyverifier"
"""The one field that the proxy adds to a reply."""


class Events(ABC):
    """Writes one request's server-sent events."""

    @abstractmethod
    def keep_alive(self) -> Iterator[str]:
        """What tells the client to go on waiting."""

    @abstractmethod
    def replay(self, reply: Json) -> Iterator[str]:
        """A finished reply, as the upstream would have streamed it."""

    @abstractmethod
    def fail(self, error: Json) -> Iterator[str]:
        """An error object, once it is too late for an HTTP status."""


class Api(ABC):
    """One protocol. The core reads requests and replies as chat messages."""

    path: str
    token_names = ("input_tokens", "output_tokens")

    @abstractmethod
    def events(self, request: Json) -> Events:
        """The writer of this request's stream."""

    @abstractmethod
    def messages(self, request: Json) -> list[Json]:
        """The conversation so far. Raises InputError if the request has none."""

    @abstractmethod
    def message(self, reply: Json) -> Json | None:
        """What the model said. None if this is not a reply."""

    @abstractmethod
    def was_filtered(self, reply: Json) -> bool:
        """Whether a content filter cut the reply short."""

    def conversation(self, request: Json, headers: Mapping[str, str]) -> str | None:
        """An agent's name for its session, if the protocol has one."""
        return None

    def choices(self, request: Json) -> Any:
        """How many replies the client wants."""
        return 1

    def sample(self, request: Json, index: int) -> Json:
        """The request for one candidate."""
        return without(request, "stream", "stream_options", "verifier_context")

    def combine(self, best: Sequence[Json]) -> Json:
        """The client's reply, from as many of the best as it wants."""
        return dict(best[0])

    def usage(self, used: Usage) -> Json:
        """The judge's tokens, under this protocol's names."""
        counts = (used.prompt_tokens, used.completion_tokens)
        return dict(zip(self.token_names, counts, strict=True), total_tokens=sum(counts))

    def total_usage(self, replies: Iterable[Json], judge: Usage) -> Json:
        """What the samples and the judge took together. Some servers leave out the total."""
        total = self.usage(judge)
        for reply in replies:
            usage = _added({}, reply.get("usage"))
            counts = [usage.get(name) for name in self.token_names]
            usage.setdefault("total_tokens", sum(n for n in counts if isinstance(n, int)))
            total = _added(total, usage)
        return total


def listed_messages(request: Json) -> list[Json]:
    messages = request.get("messages")
    if not (messages and isinstance(messages, list) and all(map(_has_role, messages))):
        raise InputError("The body needs 'messages', a list of objects that each have a role.")
    return messages


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def without(fields: Mapping[str, Any], *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def event(kind: str, **fields: Any) -> str:
    """An event that is named both on its first line and in its data."""
    return f"event: {kind}\ndata: {json.dumps({**fields, 'type': kind})}\n\n"


def _has_role(message: Any) -> bool:
    return isinstance(message, dict) and isinstance(message.get("role"), str)


def _added(total: Any, usage: Any) -> Json:
    """Add every count, nested ones too, whichever fields the server reports."""
    added = dict(total) if isinstance(total, dict) else {}
    for name, value in usage.items() if isinstance(usage, dict) else ():
        so_far = added.get(name)
        if isinstance(value, dict):
            added[name] = _added(so_far, value)
        elif type(value) in (int, float) and isinstance(so_far, int | float):
            added[name] = so_far + value
        elif so_far is None:
            added[name] = value
    return added
