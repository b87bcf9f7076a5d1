"""Anthropic's Messages, which Claude Code speaks."""

import json
from collections.abc import Iterator

from autopyverifier.serve._proxy._ask import Ask, Json, event, objects

_SESSION_HEADERS = ("x-claude-code-session-id", "x-claude-code-agent-id")
_ENDING = ("stop_reason", "stop_sequence", "stop_details")


class Messages(Ask):
    path = "/messages"

    def read(self) -> list[Json]:
        self.session = "".join(self.request.headers.get(name, "") for name in _SESSION_HEADERS)
        turns = [{"role": "system", "content": self.body.get("system") or []}, *super().read()]
        return [message for turn in turns for message in _as_chat(turn)]

    def said(self, reply: Json) -> tuple[Json, bool] | None:
        match reply:
            case {"content": list(blocks)}:
                return _assistant(objects(blocks)), reply.get("stop_reason") == "refusal"
        return None

    def keep_alive(self) -> str:
        """A ping may come first, so `message_start` can wait for the winner's id and usage."""
        return event("ping")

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

    def fail(self, error: Json) -> str:
        return event("error", error={"type": "api_error", **error})


def _as_chat(turn: Json) -> Iterator[Json]:
    """A user's turn may hold tool results and an agent's notes, so each block is a message."""
    content = turn.get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)
    if turn["role"] == "assistant":
        yield _assistant(blocks)
        return
    for block in blocks:
        role = "tool" if block.get("type") == "tool_result" else turn["role"]
        yield {"role": role, "content": [_opened(block)]}


def _opened(block: Json) -> Json:
    """A document that is text, as a block of that text."""
    match block:
        case {"source": {"type": "text", "data": text} | {"content": text}}:
            return {"type": "document", "content": [block.get("title"), block.get("context"), text]}
        case {"content": list(inner)}:
            return block | {"content": list(map(_opened, objects(inner)))}
    return block


def _assistant(blocks: list[Json]) -> Json:
    texts = [block for block in blocks if block.get("type") == "text"]
    calls = [block for block in blocks if block.get("type") == "tool_use"]
    return {"role": "assistant", "content": texts, "tool_calls": calls}


def _taken_apart(block: Json) -> tuple[Json, list[Json]]:
    """The fields that start empty, and the deltas that fill them. Other blocks start whole."""
    match block:
        case {"type": "tool_use" | "server_tool_use", "input": given}:
            return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(given)}]
        case {"type": "text" | "thinking"}:
            empty: Json = {name: "" for name in ("text", "thinking", "signature") if name in block}
            return empty, [{"type": f"{name}_delta", name: block[name]} for name in empty]
    return {}, []
