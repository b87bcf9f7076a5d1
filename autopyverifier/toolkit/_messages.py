"""The one rule by which chat messages become text."""

import json
from typing import Any

__all__ = ["as_text"]


def as_text(value: Any) -> str:
    """Text as it is, chat messages as their text and tool calls, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    blocks = []
    messages = value if isinstance(value, (list, tuple)) else [value]
    for message in messages:
        role = message.get("role") if isinstance(message, dict) else None
        if not role or not (role == "assistant" or "content" in message):
            return json.dumps(value, ensure_ascii=False, default=str)
        parts = [message.get("content"), message.get("tool_calls")]
        text = "\n".join(filter(None, map(message_part, parts)))
        lone = len(messages) == 1 and role in ("user", "assistant")
        blocks.append(text if lone else f"{role}: {text}")
    return "\n\n".join(blocks)


def message_part(part: Any) -> str:
    """The text in a message's content, with a JSON line for a tool call. Media gives none."""
    if isinstance(part, (list, tuple)):
        return "\n".join(filter(None, map(message_part, part)))
    call = (part.get("function") or part) if isinstance(part, dict) else None
    if not isinstance(call, dict) or not part.keys() & {"type", "function", "arguments"}:
        return as_text(part)
    if not call.get("name"):
        return message_part(part.get("text") or part.get("refusal") or part.get("content"))
    given: Any = call.get("arguments") or call.get("input") or {}
    try:
        arguments = json.loads(given)
    except (TypeError, ValueError, RecursionError):
        arguments = given
    return as_text({"name": call["name"], "arguments": arguments})
