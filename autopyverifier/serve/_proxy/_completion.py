"""Build the client's reply: the usage of all calls, and a finished completion as a stream."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from autopyverifier.llm import Usage

REPORT = "autopyverifier"
"""The one field that the proxy adds to a completion."""


def sum_usage(usages: Iterable[Any]) -> dict[str, Any]:
    """Add every count, nested ones too, whichever fields the server reports."""
    total: dict[str, Any] = {}
    for usage in usages:
        for name, value in usage.items() if isinstance(usage, dict) else ():
            so_far = total.get(name)
            if isinstance(value, dict):
                total[name] = sum_usage([so_far, value])
            elif type(value) in (int, float) and isinstance(so_far, int | float):
                total[name] = so_far + value
            elif so_far is None:
                total[name] = value
    return total


def as_openai(usage: Usage) -> dict[str, int]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
    }


def total_usage(completions: Iterable[Mapping[str, Any]], judge: Usage) -> dict[str, Any]:
    """What the samples and the judge took together. Some servers leave out the total."""
    usages = [sum_usage([completion.get("usage")]) for completion in completions]
    for usage in usages:
        parts = (usage.get("prompt_tokens"), usage.get("completion_tokens"))
        usage.setdefault("total_tokens", sum(part for part in parts if isinstance(part, int)))
    return sum_usage([as_openai(judge), *usages])


def replay(completion: Mapping[str, Any], *, include_usage: bool) -> str:
    """Server-sent events. The first carries the proxy's report."""
    head = {k: v for k, v in completion.items() if k not in ("choices", "usage", REPORT)}
    head["object"] = "chat.completion.chunk"
    chunks = [
        {**head, "choices": [piece]} for each in completion["choices"] for piece in _pieces(each)
    ]
    chunks[0][REPORT] = completion[REPORT]
    if include_usage:
        chunks.append({**head, "choices": [], "usage": completion["usage"]})
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


def _pieces(choice: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    message = dict(choice["message"])
    role, calls = message.pop("role", "assistant"), message.pop("tool_calls", None) or ()
    piece = {"index": choice["index"], "finish_reason": None}
    yield {**piece, "delta": {"role": role}}
    yield {**piece, "delta": message, "logprobs": choice.get("logprobs")}
    for index, call in enumerate(calls):
        yield {**piece, "delta": {"tool_calls": [{**call, "index": index}]}}
    yield {**{k: v for k, v in choice.items() if k not in ("message", "logprobs")}, "delta": {}}
