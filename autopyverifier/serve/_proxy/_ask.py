"""A client's request, checked before anything is paid for."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from hashlib import blake2b
from typing import Any

from fastapi import Request

from autopyverifier.errors import InputError
from autopyverifier.judge._tracker import step_text
from autopyverifier.rows import make_arguments
from autopyverifier.serve._proxy._api import Api, Json
from autopyverifier.serve._wire import read_object
from autopyverifier.toolkit import as_text


@dataclass(frozen=True)
class Ask:
    api: Api
    request: Request
    body: Json
    messages: list[Json]
    """The conversation as chat messages of plain text, tool calls included."""
    context: dict[str, Any]
    unread: list[str]
    """The kinds of content that the model is given, and that the checks and judge cannot see."""

    @classmethod
    async def read(cls, api: Api, request: Request) -> "Ask":
        body = await read_object(request)
        whole = api.messages(body)
        messages = [{"role": message["role"], "content": text_of(message)} for message in whole]
        if not messages:
            raise InputError("The messages are all empty.")
        context = make_arguments("", "", body.get("verifier_context"))[2]
        given = [message for message in whole if message["role"] != "assistant"]
        return cls(api, request, body, messages, context, sorted(set(_unread(given))))

    @property
    def model(self) -> str:
        return str(self.body.get("model") or "")

    @cached_property
    def query(self) -> str:
        return as_text(self.messages)

    @cached_property
    def digests(self) -> list[bytes]:
        """A digest of the first message, of the first two, and so on."""
        digests = [b""]
        for message in self.messages:
            digests.append(chained(digests[-1], message))
        return digests[1:]

    @property
    def turn(self) -> tuple[bytes, int]:
        """How the dialogue starts, and how many replies it holds. Agents rewrite the rest."""
        start = itertools.takewhile(lambda each: each["role"] != "assistant", self.messages)
        replies = sum(message["role"] == "assistant" for message in self.messages)
        return reduce(chained, dialogue(list(start)), b""), replies

    @property
    def opening(self) -> list[Json]:
        """The messages up to the user's latest. Examples and earlier exchanges come before it."""
        for place in reversed(range(len(self.messages))):
            if self.messages[place]["role"] == "user" and self.messages[place]["content"]:
                return self.messages[: place + 1]
        return self.messages

    @property
    def latest(self) -> str:
        """The last thing that was said."""
        texts = [message["content"] for message in dialogue(self.messages) if message["content"]]
        return texts[-1] if texts else ""

    @property
    def follows_a_tool(self) -> bool:
        """Whether a tool has answered since the model last spoke."""
        for message in reversed(self.messages):
            if message["role"] in ("assistant", "tool", "function"):
                return bool(message["role"] != "assistant")
        return False

    @property
    def conversation(self) -> str | None:
        """An agent's side calls, to another model or with no tools, are no part of its session."""
        if name := self.request.headers.get("x-conversation-id"):
            return name
        session = self.api.conversation(self.body, self.request.headers)
        has_tools = self.body.get("tools") or self.body.get("tool_choice")
        return f"{session} {self.model}" if session and has_tools else None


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


def chained(digest: bytes, message: Json) -> bytes:
    """The digest of a conversation, once it has one more message."""
    text = step_text(message).strip().encode(errors="replace")
    return blake2b(digest + text, digest_size=16).digest()
