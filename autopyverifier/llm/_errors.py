"""How a model call fails. What kind of failure it was comes from the status, not the wording."""

import json
import re
from dataclasses import dataclass
from typing import Any

from autopyverifier.errors import RunError

_TOO_LONG = re.compile(
    r"(context|model)[ _](length|size|window)|(prompt|input|request).{0,30}(too l|exceeds)", re.I
)
_FILTERED = re.compile(r"filter|moderat|flagged", re.I)


class ModelError(RunError):
    """This call failed, after any retries. Another call may succeed."""


class ModelOutage(ModelError):
    """The server is failing whatever it is asked, so this request is not to blame."""


class ModelSetupError(ModelOutage):
    """The key, the account, the model's name or the URL is wrong, so waiting will not help."""


class ContextOverflow(ModelError):
    """The request does not fit the model."""

    @property
    def n_ctx(self) -> int | None:
        """The size of the context in tokens, if the server named it."""
        size = re.search(r"(?:context (?:size|length)(?: is| of)? \(?|tokens > )(\d+)", str(self))
        return int(size[1]) if size else None


@dataclass
class Refusal(Exception):
    """An answer that is not a completion. `status` is 0 when no answer came."""

    status: int
    body: str
    wait: float | None = None
    """The seconds that the server asks for."""

    @property
    def message(self) -> str:
        """The server's own words, from whichever envelope it uses."""
        return " ".join(_words(self.body).split())[:400]

    @property
    def said(self) -> str:
        return f"HTTP {self.status}: {self.message}" if self.status else self.message

    @property
    def too_long(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(self.body))

    @property
    def about_content(self) -> bool:
        """It is plainly about this request's size or words, which it may quote."""
        return self.too_long or (self.status in (400, 403) and bool(_FILTERED.search(self.body)))

    @property
    def rate_limited(self) -> bool:
        """A 402 that names a wait is about the requests in flight, not the account."""
        if self.status == 402:
            return self.wait is not None
        return self.status == 429 and "insufficient_quota" not in self.body

    @property
    def transient(self) -> bool:
        """Whether the same request may succeed later."""
        passes = self.rate_limited or self.status in (0, 200, 408, 409) or self.status >= 500
        return passes and not self.too_long and "not supported" not in self.body


def failure_in(completion: Any) -> Refusal | None:
    """The failure in an answer with status 200. Any text that comes with one is a fragment."""
    match completion:
        case {"choices": [{"finish_reason": str(reason)}, *_]} if "content_filter" in reason:
            return Refusal(400, "a content filter stopped the reply (content_filter)")
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            code: Any = error.get("code") if isinstance(error, dict) else None
            return Refusal(code if code in range(400, 600) else 502, json.dumps({"error": error}))
        case {"choices": [{"finish_reason": "error" | "abort" | "insufficient_system_resource"}]}:
            return Refusal(502, "the reply broke off")
    return None


def _words(error: Any) -> str:
    """A gateway puts its provider's error, itself often JSON text, in `metadata.raw`."""
    match error:
        case str() if error.lstrip().startswith(("{", "[")):
            try:
                return _words(json.loads(error))
            except (ValueError, RecursionError):
                return error
        case {"metadata": {"raw": inner}} | {"error": inner} | {"message": inner} | [inner, *_]:
            return _words(inner)
    return str(error)
