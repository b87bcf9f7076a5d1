"""What one server accepts, learned from its refusals of real requests.

A probe would not do: a one-token request can pass where the real one fails.
"""

import re
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from autopyverifier.llm._errors import Refusal
from autopyverifier.llm._reply import Request, with_text

_THINKING_ALLOWANCES = (4096, 16384)
_SYSTEM = r"system\W* (role|message)|support\w* \W?system|developer instruction"


@dataclass(frozen=True, slots=True)
class Dialect:
    """Starts hopeful. Each refusal gives up as little as it can."""

    dropped: frozenset[str] = frozenset()
    """Parameters never sent, and the features `prefill` and `system`."""
    limit_name: str = "max_tokens"
    max_tokens: float = inf
    max_logprobs: float = inf
    effort_none: bool = False
    """Logprobs come only with `reasoning_effort="none"`."""
    thinking_tokens: int = 0
    """Added to every limit, for a model whose thinking counts against it."""

    def body(self, model: str, request: Request) -> dict[str, Any]:
        """The JSON to post."""
        messages = list(request.messages)
        if "system" in self.dropped and len(messages) > 1 and messages[0]["role"] == "system":
            system, first = messages[:2]
            joined = with_text(first["content"], before=f"{system['content']}\n\n")
            messages[:2] = [{**first, "content": joined}]
        limit = request.max_tokens and request.max_tokens + self.thinking_tokens
        body = {
            "model": model,
            "messages": messages,
            self.limit_name: limit and min(limit, self.max_tokens),
            "temperature": request.temperature,
            "seed": request.sample if request.sample or request.temperature else None,
            "stop": request.stop or None,
        }
        if request.prefill and "prefill" not in self.dropped:
            messages.append({"role": "assistant", "content": request.prefill})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if request.logprobs and "logprobs" not in self.dropped:
            body |= {"logprobs": True, "top_logprobs": min(request.logprobs, self.max_logprobs)}
            if self.effort_none:
                body["reasoning_effort"] = "none"
        return {
            k: value for k, value in body.items() if value is not None and k not in self.dropped
        }

    def after(self, sent: dict[str, Any], refusal: Refusal) -> "Dialect | None":
        """The dialect to try next, or None if there is nothing more to give up."""
        if refusal.status not in (400, 403, 422, 500, 501) or refusal.about_content:
            return None
        said = refusal.message.lower()
        if "logprobs" in sent and re.search(r"log_?prob", said):
            if cap := _cap(said, sent["top_logprobs"]):
                return replace(self, max_logprobs=cap)
            return self._drop("logprobs") if self.effort_none else replace(self, effort_none=True)
        if "reasoning_effort" in sent and re.search(r"reasoning|thinking", said):
            return self._drop("logprobs")
        if self.limit_name in sent and re.search(r"max_\w*tokens", said):
            if cap := _cap(said, sent[self.limit_name]):
                return replace(self, max_tokens=cap)
            if self.limit_name == "max_tokens":
                return replace(self, limit_name="max_completion_tokens")
            return self._drop(self.limit_name)
        for name in ("temperature", "seed", "stop"):
            if name in sent and re.search(rf"\b{name}\b", said):
                return self._drop(name)
        if "system" not in self.dropped and re.search(_SYSTEM, said):
            return self._drop("system")
        # Servers refuse a prefill in too many ways to list, and it costs little to do without.
        if "continue_final_message" in sent and (refusal.status != 500 or "assistant" in said):
            return self._drop("prefill")
        return None

    def with_room_to_think(self) -> "Dialect | None":
        """The next larger allowance for thinking, if there is one."""
        larger = [size for size in _THINKING_ALLOWANCES if size > self.thinking_tokens]
        return replace(self, thinking_tokens=larger[0]) if larger else None

    def _drop(self, name: str) -> "Dialect":
        return replace(self, dropped=self.dropped | {name})


def _cap(said: str, asked: int) -> int | None:
    """The limit that an error names: its largest number below the one that we asked for."""
    numbers = [int(number) for number in re.findall(r"(?<![\w.-])\d+(?![\w-]|\.\d)", said)]
    return max((number for number in numbers if 0 < number < asked), default=None)
