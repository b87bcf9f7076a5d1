"""Turn what model APIs and frameworks return into chat messages, and those into text."""

import json
import re
from contextlib import suppress
from typing import Any

from autopyverifier.toolkit._chat import chat_text

__all__ = ["as_text"]

# Where a response keeps its message. The first key must be there beside it, to tell it from data.
RESPONSE_PATHS: list[tuple[str, tuple[str | int, ...]]] = [
    ("choices", ("choices", 0, "message")),  # Chat completions.
    ("choices", ("choices", 0, "text")),  # Text completions.
    ("candidates", ("candidates", 0, "content")),  # Gemini.
    ("status_code", ("body",)),  # A batch's result.
    ("custom_id", ("response",)),
    ("custom_id", ("result", "message")),
    ("stopReason", ("output", "message")),  # Bedrock.
    ("finish_reason", ("message",)),  # One choice, and Cohere.
    ("finish_reason", ("text",)),
    ("done", ("message",)),  # Ollama.
    ("eval_count", ("response",)),
    ("prompt_token_ids", ("outputs", 0, "text")),  # vLLM.
    ("meta_info", ("text",)),  # SGLang.
    ("generated_text", ("generated_text",)),  # Transformers.
    ("tokenUsage", ("output",)),  # promptfoo.
]
ROLE_FOR = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "gpt", "ai", "model", "function_call"], "assistant"),
    **dict.fromkeys(["tool", "observation"], "tool"),
    "system": "system",
}
# The types of content blocks and of the Responses API's items, each with a key that it must have.
BLOCK_KEYS = {
    "text": ("text",),
    "output_text": ("text",),
    "input_text": ("text",),
    "refusal": ("refusal",),
    "thinking": ("thinking",),
    "redacted_thinking": ("data",),
    "reasoning": ("summary", "reasoning", "text", "content"),
}


def as_text(value: Any, data: bool = True) -> str:
    """Text as it is; messages, API responses and content blocks as their text and tool calls.

    JSON data becomes JSON text. Any other object is a ValueError that names it, and so is JSON
    data if `data` is false.
    """
    found = as_messages(value)
    messages = found if isinstance(found, list) else [found]
    if all(map(is_message, messages)):
        return chat_text(list(map(with_plain_content, messages)))
    if not data and not (found is None or isinstance(found, str)):
        raise ValueError(f"{value!r:.80} is no known message: pass its text")
    return chat_text(found)


def with_plain_content(message: dict[str, Any]) -> dict[str, str]:
    text = message_part([message["content"], message.get("tool_calls")])
    return {"role": str(message["role"]), "content": text}


def message_part(part: Any) -> str:
    """The text in a message's content, with a JSON line for a call. Media and thought give none."""
    if isinstance(part, (list, tuple)):
        return "\n".join(filter(None, map(message_part, part)))
    if not isinstance(part, dict) or not part.keys() & {"type", "function", "arguments"}:
        return as_text(part)
    if re.search("reasoning|_tool_result", str(part.get("type"))):
        return ""
    call = part.get("function") or part.get("custom") or part
    if not isinstance(call, dict):
        return as_text(part)
    if not call.get("name"):
        return message_part(part.get("text") or part.get("refusal") or part.get("content"))
    arguments: Any = call.get("arguments") or call.get("input") or {}
    with suppress(TypeError, ValueError, RecursionError):
        arguments = json.loads(arguments)
    return json.dumps({"name": call["name"], "arguments": arguments}, ensure_ascii=False)


def as_messages(value: Any) -> Any:
    """The messages or the text that a value holds. What is not known comes back as it is."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value, dict):
        inner = inside_response(value)
        if inner is not None:
            return as_messages(inner)
        return as_message([value] if is_block(value) else value)
    if not isinstance(value, (list, tuple)):
        return value
    items = [item.model_dump() if hasattr(item, "model_dump") else item for item in value]
    if len(items) == 1 and isinstance(items[0], dict) and inside_response(items[0]) is not None:
        return as_messages(items[0])
    messages = [as_message(item) for item in items]
    if not any(map(is_message, messages)):
        return as_message(items)
    return with_items_as_messages([item for item in messages if not is_block(item)])


def inside_response(response: dict[str, Any]) -> Any:
    """The message or text in an API's response. None if this is no response."""
    if response.get("object") == "response":
        return response.get("output")
    if "messages" in response and isinstance(response["messages"], list):
        messages = [as_message(item) for item in response["messages"]]
        if any(is_message(message) and message["role"] == "assistant" for message in messages):
            return messages
    for sign, path in RESPONSE_PATHS:
        found = at_path(response, path) if sign in response else None
        if found is not None and is_reply(found, response, sign):
            return found
    return None


def is_reply(found: Any, response: dict[str, Any], sign: str) -> bool:
    """Whether a path with everyday keys led to a model's words, and not into a quiz or a list."""
    if sign not in ("choices", "candidates", "done", "status_code"):
        return True
    if isinstance(found, dict):
        return bool(found.keys() & {"role", "content", "parts", "choices", "object"})
    return at_path(response, ("choices", 0, "finish_reason")) is not None or "usage" in response


def at_path(value: Any, path: tuple[str | int, ...]) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def is_message(item: Any) -> bool:
    return isinstance(item, dict) and bool(item.get("role")) and "content" in item


def is_block(item: Any) -> bool:
    """Whether this is a content block of text or of reasoning."""
    if not isinstance(item, dict):
        return False
    return any(key in item for key in BLOCK_KEYS.get(str(item.get("type")), ()))


def as_message(item: Any) -> Any:
    """Content blocks, or another library's message, as a chat message. Anything else stays."""
    if isinstance(item, list):
        return {"role": "assistant", "content": item} if any(map(is_block, item)) else item
    if not isinstance(item, dict):
        return item
    if isinstance(item.get("parts"), list) and item.keys() <= {"role", "parts"}:  # Gemini.
        role = ROLE_FOR.get(str(item.get("role")), "assistant")
        return {"role": role, "content": list(map(as_block, item["parts"]))}
    if str(item.get("from")) in ROLE_FOR and "value" in item:  # ShareGPT.
        return {"role": ROLE_FOR[item["from"]], "content": item["value"]}
    if "role" not in item and str(item.get("type")) in ROLE_FOR and "content" in item:  # LangChain.
        calls = [as_block({"functionCall": call}) for call in item.get("tool_calls") or []]
        return {"role": ROLE_FOR[item["type"]], "content": item["content"], "tool_calls": calls}
    if item.get("role") != "assistant":
        return item
    content = item.get("content")
    if isinstance(content, list):
        content = list(map(as_block, content))
    if content is None:
        content = item.get("refusal")
    made = item.get("tool_calls") or item.get("function_call")
    if isinstance(made, list):
        made = list(map(as_block, made))
    return {"role": "assistant", "content": content, "tool_calls": made}


def as_block(part: Any) -> Any:
    """A part without a type, as Gemini and Bedrock write them, as a content block."""
    if not isinstance(part, dict):
        return part
    if isinstance(part.get("function"), str) and "arguments" in part:  # Inspect.
        return {"name": part["function"], "arguments": part["arguments"]}
    if "type" in part:
        return part
    if part.get("thought") or "reasoningContent" in part:
        return None
    call = part.get("functionCall") or part.get("function_call") or part.get("toolUse")
    if isinstance(call, dict):
        return {"name": call.get("name"), "arguments": call.get("args") or call.get("input")}
    return part["text"] if isinstance(part.get("text"), str) else part


def with_items_as_messages(items: list[Any]) -> list[Any]:
    """Put the calls and results that the Responses API lists beside messages into messages."""
    messages: list[Any] = []
    for item in items:
        kind = str(item.get("type")) if isinstance(item, dict) else ""
        last = messages[-1] if messages else None
        if kind.endswith("_call_output"):
            messages.append({"role": "tool", "content": item.get("output")})
        elif not kind.endswith("_call"):
            messages.append(item)
        elif last and is_message(last) and last["role"] == "assistant":
            messages[-1] = {**last, "tool_calls": [last.get("tool_calls"), item]}
        else:
            messages.append({"role": "assistant", "content": [item]})
    return messages
