"""How a model call fails, and how to tell from a server's answer which failure it was."""

import json
import re
from dataclasses import dataclass
from typing import Any

from autopyverifier.errors import RunError


class ModelError(RunError):
    """This call failed, after any retries. Another call may succeed."""


class ModelSetupError(ModelError):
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
    r"exceed_context_size|context_length_exceeded|maximum context length|prompt is too long"
    r"|exceeds? the (?:available )?context|maximum model length|input token count.*exceeds",
    re.IGNORECASE,
)
_CONTEXT_SIZE = re.compile(
    r"(?:n_ctx\W+|context length (?:is|of) |model length of |tokens > |allowed \()(\d+)"
)
_PROMPT_SIZE = re.compile(
    r"(?:n_prompt_tokens\W+|resulted in |request has |too long: |token count \()(\d+)"
)
_BAD_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown|no such) model|not a valid model"
    r"|\bmodel\b\W*\S*\s*(?:is |was |does )?not (?:found|exist)",
    re.IGNORECASE,
)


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
        try:
            found: Any = json.loads(self.body)
        except ValueError:
            found = self.body
        if isinstance(found, list) and found:
            found = found[0]
        for name in ("error", "detail", "message"):
            if isinstance(found, dict) and found.get(name):
                found = found[name]
        return " ".join(str(found).split())[:400]

    @property
    def transient(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status in (0, 200, 408, 409, 429) or self.status >= 500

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
        if "insufficient_quota" in self.body or self.status == 402:
            return f"The account at {url} has no credit left. Add some, or use another key."
        # After a success, these statuses are about the row, whose words the server may quote.
        if worked and self.status in (400, 403, 422):
            return None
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
