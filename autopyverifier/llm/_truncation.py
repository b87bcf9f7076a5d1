"""Notice a prompt that the server shortened without saying so.

When a prompt does not fit, Ollama keeps the system messages and the last one, cuts those down if
it must, and answers as usual. The only trace is its count of the prompt's tokens.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from autopyverifier.llm._reply import Message, content_text, usage_of, with_text

_ALWAYS_FITS = 2048
"""Bytes. No default context holds fewer tokens, and no token is shorter than a byte."""
_CHARACTERS_PER_TOKEN = 6
"""More than prose or code has with any common tokenizer."""
_PADDING = " and so on" * 4


def was_shortened(
    messages: list[Message], completion: dict[str, Any], count: Callable[[list[Message]], int]
) -> bool:
    """`count` asks the server how many tokens it reads of other messages, at a call each.

    If the first turn was read to its end, a few more words there must raise the count.
    """
    counted = usage_of(completion).prompt_tokens
    if not counted or len(json.dumps(messages)) < _ALWAYS_FITS:
        return False
    if completion.get("system_fingerprint") != "fp_ollama" and not _too_few(messages, counted):
        return False
    if count([{"role": "user", "content": "Hi."}]) == counted:
        return False  # This server's counts are not real.
    first = next(message for message in messages if message["role"] != "system")
    longer = {**first, "content": with_text(first["content"], after=_PADDING)}
    return 0 < count([longer if message is first else message for message in messages]) <= counted


def _too_few(messages: Sequence[Message], counted: int) -> bool:
    """Too few tokens for all the messages, yet enough for those that are always kept."""
    kept = [message for message in messages[:-1] if message["role"] == "system"]
    least = min(_length([*kept, messages[-1]]) / 8, _ALWAYS_FITS / 2)
    return least <= counted < _length(messages) / _CHARACTERS_PER_TOKEN


def _length(messages: Sequence[Message]) -> int:
    """Indentation takes few tokens, so a run of spaces counts as one character."""
    text = " ".join(content_text(message.get("content")) for message in messages)
    return len(" ".join(text.split()))
