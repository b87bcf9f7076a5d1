"""What one server accepts, learned from its refusals of real requests.

A probe would not do: a one-token request can pass where the real one fails.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from autopyverifier.llm._errors import Refusal
from autopyverifier.llm._reply import Message, Request

_THINKING_ALLOWANCES = (4096, 16384)
_PREFILL = re.compile(
    r"""
    continue_final_message | add_generation_prompt | prefill | assistant\ message
    | (?:last|final)\ (?:message|role)  # Expected last role User or Tool
    | ends?\ with\ a\ user  # The conversation must end with a user message
    """,
    re.VERBOSE,
)
_SYSTEM = re.compile(r"system\W* (?:role|message)|support\w* \W?system|developer instruction")
_TOO_FEW_TOKENS = re.compile(r"limit was reached|below minimum|higher max_tokens")


@dataclass(frozen=True, slots=True)
class Dialect:
    """Starts hopeful. Each refusal gives up as little as it can."""

    dropped: frozenset[str] = frozenset()
    """Parameters never sent, and the features `prefill` and `system`."""
    limit_name: str = "max_tokens"
    max_tokens: int | None = None
    max_logprobs: int | None = None
    effort_none: bool = False
    """Logprobs come only with `reasoning_effort="none"`."""
    thinking_tokens: int = 0
    """Added to every limit, for a model whose thinking counts against it."""

    def prefill(self, request: Request) -> str:
        """The prefill that this server is sent."""
        return "" if "prefill" in self.dropped else request.prefill

    def body(self, model: str, request: Request) -> dict[str, Any]:
        """The JSON to post."""
        messages = list(request.messages)
        if "system" in self.dropped:
            messages = _without_system(messages)
        body: dict[str, Any] = {"model": model, "messages": messages}
        if prefill := self.prefill(request):
            messages.append({"role": "assistant", "content": prefill})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if request.max_tokens is not None:
            limit = request.max_tokens + self.thinking_tokens
            body[self.limit_name] = min(limit, self.max_tokens or limit)
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.sample or request.temperature:
            body["seed"] = request.sample
        if request.stop:
            body["stop"] = list(request.stop)
        if request.logprobs and "logprobs" not in self.dropped:
            top = min(request.logprobs, self.max_logprobs or request.logprobs)
            body |= {"logprobs": True, "top_logprobs": top}
            if self.effort_none:
                body["reasoning_effort"] = "none"
        return {name: value for name, value in body.items() if name not in self.dropped}

    def after(self, refusal: Refusal, sent: dict[str, Any]) -> "Dialect | None":
        """The dialect to try next, or None if the refusal is not about a parameter."""
        if refusal.status not in (400, 403, 422, 500, 501) or refusal.moderated:
            return None
        said = refusal.message.lower()
        if "continue_final_message" in sent and _PREFILL.search(said):
            return self._drop("prefill")
        if refusal.status == 500:  # A chat template's complaint arrives as a server error.
            return self._after_system(said)
        if "logprobs" in sent and re.search(r"log_?prob", said):
            return self._after_logprobs(said, sent["top_logprobs"])
        if refusal.status == 403:  # OpenAI uses it for logprobs, and for no other parameter.
            return None
        if "reasoning_effort" in sent and re.search(r"reasoning|thinking", said):
            return self._drop("logprobs")
        if self.limit_name in sent and re.search(r"max_\w*tokens", said):
            return self._after_limit(said, sent[self.limit_name])
        for name in ("temperature", "seed", "stop"):
            if name in sent and re.search(rf"\b{name}\b", said):
                return self._drop(name)
        if "continue_final_message" in sent and not _SYSTEM.search(said):
            return self._drop("prefill") if re.search(r"unknown|unrecog|extra", said) else None
        return self._after_system(said)

    def with_room_to_think(self) -> "Dialect | None":
        """The next larger allowance for thinking, if there is one."""
        larger = [size for size in _THINKING_ALLOWANCES if size > self.thinking_tokens]
        return replace(self, thinking_tokens=larger[0]) if larger else None

    def _after_system(self, said: str) -> "Dialect | None":
        refused = "system" not in self.dropped and _SYSTEM.search(said)
        return self._drop("system") if refused else None

    def _after_logprobs(self, said: str, asked: int) -> "Dialect":
        if cap := _cap(said, asked):
            return replace(self, max_logprobs=cap)
        return self._drop("logprobs") if self.effort_none else replace(self, effort_none=True)

    def _after_limit(self, said: str, asked: int) -> "Dialect | None":
        if _TOO_FEW_TOKENS.search(said):
            return self.with_room_to_think()
        if cap := _cap(said, asked):
            return replace(self, max_tokens=cap)
        if self.limit_name == "max_tokens":
            return replace(self, limit_name="max_completion_tokens")
        return self._drop(self.limit_name)

    def _drop(self, name: str) -> "Dialect":
        return replace(self, dropped=self.dropped | {name})


def _cap(said: str, asked: int) -> int | None:
    """The limit that an error names: its largest number below the one that we asked for."""
    numbers = [int(number) for number in re.findall(r"(?<![\w.-])\d+(?![\w-]|\.\d)", said)]
    return max((number for number in numbers if 0 < number < asked), default=None)


def _without_system(messages: list[Message]) -> list[Message]:
    if len(messages) < 2 or messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    content = first["content"]
    if isinstance(content, str):
        content = f"{system['content']}\n\n{content}"
    else:
        content = [{"type": "text", "text": system["content"]}, *content]
    return [{**first, "content": content}, *rest]
