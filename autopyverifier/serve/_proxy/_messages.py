"""Anthropic's Messages, which Claude Code speaks."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from autopyverifier.serve._proxy._api import Api, Events, Json, event, listed_messages, objects

_SESSION_HEADERS = ("x-claude-code-session-id", "x-claude-code-agent-id")
_ENDING = ("stop_reason", "stop_sequence", "stop_details")


class _Events(Events):
    def keep_alive(self) -> Iterator[str]:
        """A ping may come first, so `message_start` can wait for the winner's id and usage."""
        yield event("ping")

    def replay(self, reply: Json) -> Iterator[str]:
        ending = {name: reply[name] for name in _ENDING if name in reply}
        yield event("message_start", message={**reply, **dict.fromkeys(ending), "content": []})
        for index, block in enumerate(objects(reply["content"])):
            empty, deltas = _taken_apart(block)
            yield event("content_block_start", index=index, content_block=block | empty)
            for delta in deltas:
                yield event("content_block_delta", index=index, delta=delta)
            yield event("content_block_stop", index=index)
        yield event("message_delta", delta=ending, usage=reply.get("usage") or {"output_tokens": 0})
        yield event("message_stop")

    def fail(self, error: Json) -> Iterator[str]:
        yield event("error", error={"type": "api_error", **error})


class Messages(Api):
    path = "/messages"

    def events(self, request: Json) -> Events:
        return _Events()

    def messages(self, request: Json) -> list[Json]:
        turns = listed_messages(request)
        if request.get("system"):
            turns = [{"role": "system", "content": request["system"]}, *turns]
        return [message for turn in turns for message in _as_chat(turn)]

    def message(self, reply: Json) -> Json | None:
        content = reply.get("content")
        return _assistant(objects(content)) if isinstance(content, list) else None

    def was_filtered(self, reply: Json) -> bool:
        return reply.get("stop_reason") == "refusal"

    def conversation(self, request: Json, headers: Mapping[str, str]) -> str | None:
        return " ".join(headers[name] for name in _SESSION_HEADERS if name in headers)


def _as_chat(turn: Json) -> list[Json]:
    """A user's turn may hold tool results and an agent's notes, so each block is a message."""
    content = turn.get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)
    if turn["role"] == "assistant":
        return [_assistant(blocks)]
    messages = []
    for block in blocks:
        role = "tool" if block.get("type") == "tool_result" else turn["role"]
        messages.append({"role": role, "content": [_opened(block)]})
    return messages


def _opened(block: Json) -> Json:
    """A document that is text, as a block of that text."""
    match block:
        case {"source": {"type": "text", "data": content} | {"content": content}}:
            return {
                "type": "document",
                "content": [block.get("title"), block.get("context"), content],
            }
        case {"content": list(inner)}:
            return {**block, "content": [_opened(each) for each in objects(inner)]}
    return block


def _assistant(blocks: list[Json]) -> Json:
    texts = [block for block in blocks if block.get("type") == "text"]
    calls = [block for block in blocks if block.get("type") == "tool_use"]
    return {"role": "assistant", "content": texts, "tool_calls": calls}


def _taken_apart(block: Json) -> tuple[Json, list[Json]]:
    """The fields that start empty, and the deltas that fill them. Other blocks start whole."""
    empty: dict[str, Any] = {}
    deltas = []
    for name in ("text", "thinking", "signature"):
        if block.get("type") in ("text", "thinking") and name in block:
            empty[name] = ""
            deltas.append({"type": f"{name}_delta", name: block[name]})
    if block.get("type") in ("tool_use", "server_tool_use"):
        empty["input"] = {}
        arguments = json.dumps(block.get("input", {}))
        deltas.append({"type": "input_json_delta", "partial_json": arguments})
    return empty, deltas
