"""How a model call fails, and how to tell from a server's answer which failure it was."""

import json
import re
from dataclasses import dataclass
from typing import Any

from autopyverifier.errors import RunError


class ModelError(RunError):
    """This call failed, after any retries. Another call may succeed."""


class ModelOutage(ModelError):
    """The server is failing whatever it is asked, so this request is not to blame."""


class ModelSetupError(ModelOutage):
    """The key, the model's name or the URL is wrong, so every call will fail."""


class ContextOverflow(ModelError):
    """The request does not fit the model. The sizes are in tokens, if the server gave them."""

    def __init__(
        self, message: str, n_ctx: int | None = None, prompt_tokens: int | None = None
    ) -> None:
        super().__init__(message)
        self.n_ctx = n_ctx
        self.prompt_tokens = prompt_tokens


_OVERFLOW = re.compile(
    r"""
    exceed_context_size | exceeds?\ the\ (?:available\ )?context  # llama.cpp
    | context_length_exceeded | maximum\ (?:context|model)\ length  # OpenAI, vLLM
    | request\ too\ large\ for  # OpenAI: more tokens than the account may send in a minute
    | prompt\ (?:is\ )?too\ long | longer\ than\ the\ context\ length  # Anthropic, Ollama
    | input\ token\ count.*exceeds  # Gemini
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CONTEXT_SIZE = re.compile(
    r"(?:n_ctx\W+|context length (?:is|of) |model length of |tokens > |allowed \()(\d+)"
)
_PROMPT_SIZE = re.compile(
    r"(?:n_prompt_tokens\W+|resulted in |request has |too long: |token count \()(\d+)"
)
_BAD_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"""
    model_not_found | (?:invalid|unknown|no\ such)\ model | not\ a\ valid\ model
    | \bmodel\b\W*\S*\s*(?:is\ |was\ |does\ )?not\ (?:found|exist)  # model 'm' not found
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MODERATION = re.compile(r"moderation|flagged|guardrail(?!_budget)|content_filter", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_BROKE_OFF = ("error", "abort", "insufficient_system_resource")
_SHOWN_CHARS = 400


@dataclass(frozen=True, slots=True)
class Refusal:
    """An answer that is not a completion. `status` is 0 when no answer came."""

    status: int
    body: str
    retry_after: float | None = None
    unreachable: bool = False
    """No connection could be made, as opposed to one that was lost."""

    @property
    def message(self) -> str:
        """The server's own words, from whichever envelope it uses."""
        return " ".join(_words(self.body).split())[:_SHOWN_CHARS]

    @property
    def said(self) -> str:
        return f"HTTP {self.status}: {self.message}" if self.status else self.message

    @property
    def wait(self) -> float | None:
        """The seconds that the server asks for, in a header or, as Gemini does, in the body."""
        if self.retry_after is None and (delay := _RETRY_DELAY.search(self.body)):
            return float(delay[1])
        return self.retry_after

    @property
    def rate_limited(self) -> bool:
        """OpenRouter says 402 while the requests in flight might overdraw the account."""
        if self.status == 402:
            return self.wait is not None or "in_flight_budget" in self.body
        return self.status == 429 and "insufficient_quota" not in self.body

    @property
    def transient(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status in (0, 200, 408, 409) or self.status >= 500

    @property
    def moderated(self) -> bool:
        """The refusal is about this request's words, which it may quote."""
        return self.status in (400, 403) and bool(_MODERATION.search(self.body))

    @property
    def takes_no_images(self) -> bool:
        """llama.cpp says so with status 500, though no retry can help."""
        return self.status == 500 and "image input is not supported" in self.body

    def overflow(self, model: str) -> ContextOverflow | None:
        """The error to raise if the request was too long."""
        if self.status != 413 and not _OVERFLOW.search(self.body):
            return None
        n_ctx, prompt_tokens = (
            int(match[1]) if (match := pattern.search(self.body)) else None
            for pattern in (_CONTEXT_SIZE, _PROMPT_SIZE)
        )
        size = f" of {n_ctx} tokens" if n_ctx else ""
        return ContextOverflow(
            f"The request does not fit the context{size} of {model}. Shorten the input, or use "
            f"a model or server with a larger context. The server said: {self.message}",
            n_ctx,
            prompt_tokens,
        )

    def setup_fault(self, model: str, url: str, *, has_key: bool, worked: bool) -> str | None:
        """What the user must change, if no retry can help. `worked`: a call has succeeded."""
        if self.rate_limited or self.moderated:
            return None
        if "insufficient_quota" in self.body or self.status == 402:
            return f"The account at {url} has no credit left. Add some, or use another key."
        # After a success, these statuses are about the row, whose words the server may quote.
        if worked and self.status in (400, 403, 422):
            return None
        if self.status == 404 and "DeploymentNotFound" in self.body:
            return f"{url} has no deployment named {model!r}. Give the model's deployment name."
        if _BAD_MODEL.search(self.body) and self.status in (400, 403, 404, 422):
            return f"{url} has no model named {model!r}. Use a name listed at {url}/models."
        if self.status in (401, 403) or (self.status == 400 and _BAD_KEY.search(self.body)):
            fault = "refused the key" if has_key else "needs a key"
            return f"{url} {fault}. Set OPENAI_API_KEY to a key for this server."
        if worked:
            return None
        fix = "--base-url or OPENAI_BASE_URL (it usually ends in /v1)"
        if self.unreachable:
            return f"Cannot connect to {url}. Start the server, or correct {fix}."
        if self.status in (404, 405) or (self.status == 200 and self.body.lstrip()[:1] == "<"):
            return f"{url} is not an OpenAI-compatible API. Correct {fix}."
        return None


def failure_in(completion: Any) -> Refusal | None:
    """The failure in an answer with status 200. Any text that comes with one is a fragment."""
    match completion:
        case {"choices": [{"finish_reason": str(reason)}, *_]} if "content_filter" in reason:
            return _refusal(400, "a content filter stopped the reply (content_filter)")
        case {"error": error} if error:
            return _refusal(_status_of(error), error)
        case {"choices": [{"error": error}, *_]} if error:
            return _refusal(_status_of(error), error)
        case {"choices": [{"finish_reason": reason}, *_]} if reason in _BROKE_OFF:
            return _refusal(502, f"the reply broke off, with finish_reason {reason!r}")
    return None


def _refusal(status: int, error: Any) -> Refusal:
    described = error if isinstance(error, dict) else {"message": str(error)}
    return Refusal(status, json.dumps({"error": described}))


def _status_of(error: Any) -> int:
    match error:
        case {"code": int(code)} if 400 <= code < 600:
            return code
    return 502


def _words(error: Any) -> str:
    """A gateway puts its provider's error, itself often JSON text, in `metadata.raw`."""
    match error:
        case str():
            try:
                inner = json.loads(error)
            except (ValueError, RecursionError):
                return error
            return _words(inner) if isinstance(inner, dict | list) else error
        case [first, *_]:
            return _words(first)
        case {"message": message, "metadata": {"raw": cause}}:
            return f"{_words(message)}: {_words(cause)}"
        case dict():
            for name in ("error", "detail", "message"):
                if error.get(name):
                    return _words(error[name])
    return str(error)
