"""Requests and responses of the chat completions API."""

import math
import re
from dataclasses import dataclass, field


@dataclass
class Request:
    body: dict
    headers: dict
    path: str = "/v1/chat/completions"

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prefill(self):
        last = self.messages[-1]
        return last["content"] if last["role"] == "assistant" else ""

    @property
    def text(self):
        """The text of every message but the prefill."""
        messages = self.messages[:-1] if self.prefill else self.messages
        return "\n\n".join(_text(message["content"]) for message in messages)

    @property
    def limit(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")


def _text(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


@dataclass
class Answer:
    """A completion. Each token is text, or a dict of probabilities whose first key is chosen."""

    tokens: list
    reasoning: str | None = None
    finish_reason: str = "stop"

    @classmethod
    def of(cls, reply):
        return cls(re.findall(r"\s?\w+|\s?\S|\s", reply)) if isinstance(reply, str) else reply

    @property
    def text(self):
        return "".join(t if isinstance(t, str) else next(iter(t)) for t in self.tokens)


@dataclass
class Raw:
    """Any HTTP response. A body that is not text is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


HANG_UP = Raw(0, "")
"""Close the connection without a response."""
ENDLESS = Raw(200, "")
"""Send keep-alive bytes for as long as the client listens."""


def error(status, message, retry_after=None, **fields):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Raw(status, {"error": {"message": message, **fields}}, headers)


def completion(request, answer):
    """The JSON body for an answer, with logprobs if they were asked for."""
    message = {"role": "assistant", "content": answer.text or None}
    if answer.reasoning is not None:
        message["reasoning_content"] = answer.reasoning
    choice = {"index": 0, "message": message, "finish_reason": answer.finish_reason}
    if request.body.get("logprobs"):
        top = request.body.get("top_logprobs", 0)
        choice["logprobs"] = {"content": [_entry(token, top) for token in answer.tokens]}
    usage = {"prompt_tokens": len(request.text) // 4, "completion_tokens": len(answer.tokens)}
    return {"object": "chat.completion", "choices": [choice], "usage": usage}


def _entry(token, top):
    probabilities = {token: 1.0} if isinstance(token, str) else token
    listed = [
        {"token": t, "logprob": math.log(p) if p else -9999} for t, p in probabilities.items()
    ]
    return {**listed[0], "top_logprobs": sorted(listed, key=lambda e: -e["logprob"])[:top]}
