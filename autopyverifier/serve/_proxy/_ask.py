"""A client's request, in any protocol. What the proxy need not know of a body passes untouched."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from fastapi import Request

from autopyverifier.errors import InputError
from autopyverifier.rows import make_arguments
from autopyverifier.toolkit import as_text

Json = dict[str, Any]

REPORT = "autopyverifier"
"""The one field that the proxy adds to a reply."""


class Ask(ABC):
    """Checked before anything is paid for. Each protocol reads it, and writes its stream."""

    path: str
    token_names = ("input_tokens", "output_tokens")
    session = ""
    """An agent's name for its session, if the protocol has one."""
    choices = 1
    """How many replies the client wants."""

    def __init__(self, request: Request, body: Json) -> None:
        self.request, self.body = request, body
        self.model = str(body.get("model") or "")
        self.context = make_arguments("", "", body.get("verifier_context"))[2]
        chat = self.read()
        if not chat:
            raise InputError("The messages are all empty.")
        self.messages = [{"role": message["role"], "content": text_of(message)} for message in chat]
        """The conversation as plain text, tool calls included."""
        given = [message for message in chat if message["role"] != "assistant"]
        self.unread = ", ".join(sorted(set(_unread(given))))
        """The kinds of content that the model is given, and that checks and judge cannot see."""

    def read(self) -> list[Json]:
        """The conversation so far, as chat messages."""
        turns = objects(self.body.get("messages"))
        has_roles = all(isinstance(turn.get("role"), str) for turn in turns)
        if not (turns and has_roles and turns == self.body["messages"]):
            raise InputError("The body needs 'messages', a list of objects that each have a role.")
        return turns

    def sample(self, index: int) -> Json:
        """The request for one candidate. Servers limit or ignore `n`, so each is its own call."""
        return without(self.body, "stream", "stream_options", "verifier_context", "n")

    def combine(self, ranked: list[Json]) -> Json:
        """The client's reply, from as many of the best as it wants."""
        return ranked[0]

    @abstractmethod
    def said(self, reply: Json) -> tuple[Json, bool] | None:
        """A finished reply as a chat message, and whether a content filter cut it short."""

    @abstractmethod
    def keep_alive(self) -> str:
        """What tells the client to go on waiting."""

    @abstractmethod
    def replay(self, reply: Json) -> Iterator[str]:
        """A finished reply, as the upstream would have streamed it."""

    @abstractmethod
    def fail(self, error: Json) -> str:
        """An error object, once it is too late for an HTTP status."""


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def event(kind: str, **fields: Any) -> str:
    """An event that is named both on its first line and in its data."""
    return f"event: {kind}\ndata: {json.dumps({**fields, 'type': kind})}\n\n"


def dialogue(messages: list[Json]) -> list[Json]:
    """The messages without the instructions, which agents also put between turns."""
    return [message for message in messages if message["role"] not in ("system", "developer")]


def text_of(message: Json) -> str:
    """A message's text, with a JSON line for each tool call."""
    try:
        return as_text([{"content": None, **message, "role": "assistant"}])
    except ValueError as error:
        raise InputError(f"A message cannot be read: {error}") from None


def _unread(part: Any) -> Iterator[str]:
    """The type of each block that holds no text, such as an image. Tools' definitions aside."""
    match part:
        case list():
            for inner in part:
                yield from _unread(inner)
        case {"content": inner}:
            yield from _unread(inner)
        case {"text": _} | {"tools": _} | {"type": "tool_result" | "tool_reference"}:
            return
        case {"type": kind}:
            yield str(kind)
