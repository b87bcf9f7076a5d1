"""What is asked of a model, what comes back, and what it cost."""

import math
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any, NamedTuple

Message = Mapping[str, Any]

_THINKING = re.compile(r"\A\s*<(think|thinking)>(.*?)(?:</\1>\s*|\Z)", re.DOTALL)
_NOT_IN_THE_TOP = -9000.0  # OpenAI and DeepSeek write -9999.


@dataclass(frozen=True, slots=True)
class Usage:
    """What has been paid for. Replies from the local cache add no tokens."""

    calls: int = 0
    cached_replies: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    """The part of `prompt_tokens` that the server found in its own prefix cache."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.add, astuple(self), astuple(other)))

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.sub, astuple(self), astuple(other)))


@dataclass(frozen=True, slots=True)
class Request:
    """What the caller wants, before it is fitted to a server. It is also the cache's key."""

    messages: Sequence[Message]
    max_tokens: int | None = None
    """It is raised for a model that spends it on thinking."""
    temperature: float | None = None
    logprobs: int = 0
    """How many alternatives to ask for at each token."""
    prefill: str = ""
    """The start of the answer."""
    stop: tuple[str, ...] = ()
    sample: int = 0
    """Numbers distinct replies to one prompt."""


class Token(NamedTuple):
    """A generated token, and the probability of each token that could have stood there."""

    text: str
    alternatives: tuple[tuple[str, float], ...]
    """The chosen token is among them."""


@dataclass(frozen=True, slots=True)
class Reply:
    """One completion, in the same shape from every server."""

    text: str
    """The whole answer, without thinking. It starts with the prefill if that was continued."""
    reasoning: str = ""
    tokens: tuple[Token, ...] = ()
    """The generated tokens. Empty if the server gave no usable probabilities."""
    truncated: bool = False
    """The token limit cut the reply short."""
    prefill: str = ""
    """The start of `text` that the model did not generate."""
    usage: Usage = field(default=Usage(), compare=False)
    """What the reply cost when it was first fetched."""
    cached: bool = field(default=False, compare=False)
    key: str = field(default="", compare=False, repr=False)

    @property
    def generated(self) -> str:
        """The part of `text` that the model wrote."""
        return self.text[len(self.prefill) :]

    @property
    def spent_on_thinking(self) -> bool:
        """A reasoning parser may misfile a one-letter answer as thinking: that is no cut-off."""
        return self.truncated and not self.generated.strip() and len(self.reasoning.strip()) != 1


def parse_reply(completion: Any, prefill: str) -> Reply:
    """Read a chat completion."""
    choice = completion["choices"][0]
    message = choice["message"]
    text = content_text(message.get("content") or message.get("refusal"))
    reasoning = content_text(message.get("reasoning_content") or message.get("reasoning"))
    if thinking := _THINKING.match(text):
        text, reasoning = text[thinking.end() :], reasoning + thinking[2]
    # Some servers repeat the prefill, some start a new answer, and some leave it out.
    if not text.startswith(prefill):
        if prefill.strip().partition("\n")[0] in text:
            prefill = ""
        text = prefill + text
    truncated = choice.get("finish_reason") == "length"
    return Reply(text, reasoning, _tokens(choice), truncated, prefill, usage_of(completion))


def with_text(content: Any, *, before: str = "", after: str = "") -> Any:
    """A message's content, with more text round it."""
    if isinstance(content, str):
        return before + content + after
    parts = [{"type": "text", "text": before}, *content, {"type": "text", "text": after}]
    return [part for part in parts if part.get("text") != ""]


def content_text(content: Any) -> str:
    """A message's content is text, or a list of parts."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if isinstance(part, dict))
    return "" if content is None else str(content)


def _tokens(choice: Any) -> tuple[Token, ...]:
    try:
        entries = choice["logprobs"]["content"]
        tokens = tuple(map(_token, entries))
        listed = max(len(entry.get("top_logprobs") or ()) for entry in entries)
    except (AttributeError, LookupError, TypeError, ValueError):
        return ()
    # Alternatives that are absent or all impossible say no more than the sampled text does.
    informative = any(len(token.alternatives) > 1 for token in tokens)
    return tokens if informative or listed == 1 else ()


def _token(entry: Any) -> Token:
    listed = entry.get("top_logprobs") or []
    if all(other["token"] != entry["token"] for other in listed):
        listed = [*listed, entry]
    possible = tuple(
        (str(other["token"]), math.exp(min(logprob, 0)))
        for other in listed
        if (logprob := other.get("logprob")) is not None and logprob > _NOT_IN_THE_TOP
    )
    return Token(str(entry["token"]), possible)


def usage_of(completion: Any) -> Usage:
    usage = completion.get("usage") or {}
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    counts = usage.get("prompt_tokens"), usage.get("completion_tokens"), cached
    return Usage(1, 0, *(count or 0 for count in counts))
