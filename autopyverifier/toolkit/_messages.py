"""Turn what model APIs and frameworks return into chat messages, and those into text."""

import json
import re
from contextlib import suppress
from typing import Any

from autopyverifier.toolkit._chat import chat_text

__all__ = ["as_text"]

# The paths that tell a response from JSON data, and last the one to its message or text.
RESPONSE_PATHS = [
    ("choices.0.message.role", "choices.0.message"),  # Chat completions.
    ("choices.0.finish_reason", "choices.0.text"),  # Text completions.
    ("usage", "choices.0.text"),
    ("candidates.0.content.parts", "candidates.0.content"),  # Gemini.
    ("status_code", "body.choices", "body"),  # A batch's result.
    ("status_code", "body.object", "body"),
    ("status_code", "body.role", "body"),
    ("custom_id", "response"),
    ("custom_id", "result.message"),
    ("stopReason", "output.message"),  # Bedrock.
    ("finish_reason", "message"),  # One choice, and Cohere.
    ("finish_reason", "text"),
    ("done", "message.role", "message"),  # Ollama.
    ("eval_count", "response"),
    ("prompt_token_ids", "outputs.0.text"),  # vLLM.
    ("meta_info", "text"),  # SGLang.
    ("generated_text",),  # Transformers.
    ("tokenUsage", "output"),  # promptfoo.
]
ROLE_FOR = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "gpt", "ai", "model", "function_call"], "assistant"),
    **dict.fromkeys(["tool", "observation"], "tool"),
    "system": "system",
}
# The types of content blocks and of the Responses API's items, with the keys that one may have.
BLOCK_KEYS = {
    **dict.fromkeys(["text", "output_text", "input_text"], ("text",)),
    "refusal": ("refusal",),
    "thinking": ("thinking",),
    "redacted_thinking": ("data",),
    "reasoning": ("summary", "reasoning", "text", "content"),
}
CALL_KEYS = ("function", "custom", "functionCall", "function_call", "toolUse")


def as_text(value: Any, data: bool = True) -> str:
    """Text as it is; messages, API responses and content blocks as their text and tool calls.

    JSON data becomes JSON text. Any other object is a ValueError that names it, and so is JSON
    data if `data` is false.
    """
    found = unwrapped(value)
    if messages := plain_messages(found if isinstance(found, list) else [found]):
        return chat_text(messages)
    if not (data or found in (None, []) or isinstance(found, str)):
        raise ValueError(f"{value!r:.80} is no known message: pass its text")
    return chat_text(found)


def unwrapped(value: Any) -> Any:
    """What an API's response holds, also if it is alone in a list. Anything else stays."""
    if isinstance(value, (list, tuple)):
        items = list(map(dumped, value))
        inner = inside_response(items[0]) if len(items) == 1 else None
        return items if inner is None else unwrapped(inner)
    inner = inside_response(dumped(value))
    return dumped(value) if inner is None else unwrapped(inner)


def dumped(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else value


def inside_response(response: Any) -> Any:
    """The messages or the text in an API's response. None if this is no response."""
    if not isinstance(response, dict):
        return None
    if response.get("object") == "response":
        return response.get("output")
    chat = response.get("messages")
    if isinstance(chat, list) and any(turn["role"] == "assistant" for turn in plain_messages(chat)):
        return chat
    for paths in RESPONSE_PATHS:
        with suppress(LookupError, TypeError):
            if (found := [at_path(response, path) for path in paths][-1]) is not None:
                return found
    return None


def at_path(value: Any, path: str) -> Any:
    for step in path.split("."):
        value = value[0 if step == "0" else step]
    return value


def plain_messages(items: list[Any]) -> list[dict[str, str]]:
    """Each message as a role and a text. There are none if the items are data.

    Content blocks alone make one message. The Responses API lists calls beside their message.
    """
    found = list(map(plain_message, items))
    if not any(found):
        return [message_of("assistant", items)] if any(map(is_block, items)) else []
    messages = []
    for place, item in enumerate(items):
        if message := found[place]:
            messages.append(message)
        elif type_of(item).endswith("_call"):
            goes_on = messages and messages[-1]["role"] == "assistant"
            said = messages.pop()["content"] if goes_on else ""
            messages.append(message_of("assistant", said, item))
        elif not is_block(item):
            return []
    return messages


def plain_message(item: Any) -> dict[str, str] | None:
    """Any library's message as a role and a text."""
    if not isinstance(item, dict):
        return None
    if type_of(item).endswith("_call_output") and "output" in item:
        return message_of("tool", item.get("output"))
    if isinstance(item.get("parts"), list) and item.keys() <= {"role", "parts"}:  # Gemini.
        return message_of(ROLE_FOR.get(str(item.get("role")), "assistant"), item["parts"])
    if str(item.get("from")) in ROLE_FOR and "value" in item:  # ShareGPT.
        return message_of(ROLE_FOR[item["from"]], item["value"])
    role = item.get("role") or ROLE_FOR.get(type_of(item))  # LangChain has types for roles.
    if not (role and "content" in item) and item.get("role") != "assistant":
        return None
    content, calls = item.get("content"), item.get("tool_calls") or item.get("function_call")
    if isinstance(content, dict) and "type" not in content:
        content = as_text(content)  # Data, whatever its keys. Only a list holds parts with no type.
    return message_of(str(role), content, item.get("refusal"), calls)


def message_of(role: str, *parts: Any) -> dict[str, str]:
    return {"role": role, "content": part_text(parts)}


def part_text(part: Any) -> str:
    """The text in a message's content, with a JSON line for a call. Media and thought give none."""
    if isinstance(part, (list, tuple)):
        return "\n".join(filter(None, map(part_text, part)))
    if not isinstance(part, dict):
        return as_text(part)
    is_thought = part.get("thought") is True or "reasoningContent" in part
    if is_thought or re.search("reasoning|_tool_result", type_of(part)):
        return ""
    call = next((part[key] for key in CALL_KEYS if isinstance(part.get(key), dict)), part)
    name = call.get("name") or call.get("function")  # Inspect has the second.
    if name and (call is not part or part.keys() & {"type", "arguments", "args"}):
        arguments: Any = call.get("arguments") or call.get("args") or call.get("input") or {}
        with suppress(TypeError, ValueError, RecursionError):
            arguments = json.loads(arguments)
        return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    if "type" in part or isinstance(part.get("text"), str):
        return part_text(part.get("text") or part.get("refusal") or part.get("content"))
    return as_text(part)


def is_block(item: Any) -> bool:
    """Whether this is a content block of text or of reasoning."""
    return any(key in item for key in BLOCK_KEYS.get(type_of(item), ()))


def type_of(item: Any) -> str:
    return str(item.get("type")) if isinstance(item, dict) else ""
