"""The one rule by which plain chat messages become text. Every script holds a copy."""

import json
import re
from typing import Any

__all__ = ["chat_text"]

# Signs that an object wraps a model's reply, and is not JSON data that the model wrote.
NOT_DATA = r"""(?x) ^" | \ object\ at\ 0x | "(?:(?:total|completion|output)_tokens|\w+TokenCount)":
    | "(?:finish|stop|done)_?[rR]eason": | "(?:generated_text|tokenUsage|token_ids)":
    | "(?:role|from)":\ "(?:assistant"|gpt"|\w+",\ "content"|\w+",\ "parts")
    | "type":\ "(?:text",\ "text|output_text|thinking|ai|image(?:_url)?",\ "(?:image|source))"""
# A line inside a message that looks like the start of another. It is indented, so as not to be.
FORGED_TURN = r"\n(?=\[?(?:system|developer|user|assistant|tool|function|ipython)(?:[]:\n]|\Z))"


def chat_text(value: Any) -> str:
    """Text as it is, messages as their text and tool calls, and JSON data as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    messages = value if isinstance(value, list) else [value]
    try:
        turns = list(map(turn_text, messages))
    except (LookupError, TypeError, ValueError):
        text = json.dumps(value, ensure_ascii=False, default=str)
        if re.search(NOT_DATA, text):
            raise ValueError(f"{value!r:.80} is no known message: pass its text") from None
        return text
    if len(turns) == 1:
        return re.sub("^(?:user|assistant): ", "", turns[0])
    return "\n\n".join(re.sub(FORGED_TURN, "\n ", turn) for turn in turns)


def turn_text(message: Any) -> str:
    """A message as "role: text", with a JSON line for each tool call."""
    content = message["content"] or []
    lines = [content] if isinstance(content, str) else [block["text"] for block in content]
    for call in message.get("tool_calls") or []:
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        lines.append(json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False))
    return f"{message['role']}: " + "\n".join(lines)
