"""OpenAI's chat completions."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.serve._proxy._api import REPORT, Api, Events, Json, listed_messages, without


@dataclass
class _Events(Events):
    include_usage: bool

    def keep_alive(self) -> Iterator[str]:
        yield ": choosing\n\n"  # A comment, so that the first chunk can carry the report.

    def replay(self, reply: Json) -> Iterator[str]:
        head = without(reply, "choices", "usage", REPORT) | {"object": "chat.completion.chunk"}
        pieces = [piece for choice in reply["choices"] for piece in _pieces(choice)]
        chunks = [{**head, "choices": [piece]} for piece in pieces]
        chunks[0][REPORT] = reply[REPORT]
        if self.include_usage:
            chunks.append({**head, "choices": [], "usage": reply.get("usage")})
        for data in [*map(json.dumps, chunks), "[DONE]"]:
            yield f"data: {data}\n\n"

    def fail(self, error: Json) -> Iterator[str]:
        yield f"data: {json.dumps({'error': error})}\n\n"


class Chat(Api):
    path = "/chat/completions"
    token_names = ("prompt_tokens", "completion_tokens")

    def events(self, request: Json) -> Events:
        options = request.get("stream_options") or {}
        return _Events(bool(options.get("include_usage")))

    def messages(self, request: Json) -> list[Json]:
        if not isinstance(request.get("stream_options"), dict | None):
            raise InputError("stream_options must be an object.")
        return listed_messages(request)

    def message(self, reply: Json) -> Json | None:
        match reply:
            case {"choices": [{"message": dict(message)}, *_]}:
                return {**message, "role": "assistant"}
        return None

    def was_filtered(self, reply: Json) -> bool:
        return "content_filter" in str(reply["choices"][0].get("finish_reason"))

    def choices(self, request: Json) -> Any:
        return 1 if request.get("n") is None else request["n"]

    def sample(self, request: Json, index: int) -> Json:
        """Servers limit or ignore `n`, so each candidate is a call of its own."""
        body = without(super().sample(request, index), "n")
        if isinstance(body.get("seed"), int) and body["seed"] >= 0:
            body["seed"] += index  # One seed would give N equal replies.
        return body

    def combine(self, best: Sequence[Json]) -> Json:
        choices = [{**reply["choices"][0], "index": index} for index, reply in enumerate(best)]
        return {**best[0], "choices": choices}


def _pieces(choice: Json) -> Iterator[Json]:
    message = choice["message"]
    piece = {"index": choice["index"], "finish_reason": None}
    yield {**piece, "delta": {"role": message.get("role", "assistant")}}
    said = without(message, "role", "tool_calls")
    yield {**piece, "delta": said, "logprobs": choice.get("logprobs")}
    for index, call in enumerate(message.get("tool_calls") or ()):
        yield {**piece, "delta": {"tool_calls": [{**call, "index": index}]}}
    yield {**without(choice, "message", "logprobs"), "delta": {}}
