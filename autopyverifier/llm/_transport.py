"""One HTTP request through `openai`. This is the only module that sees the key."""

import json
import math
import os
import time
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import ModelSetupError, Refusal

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 10.0
_NEVER_CONNECTED = {"ConnectError", "ConnectTimeout", "ProxyError", "UnsupportedProtocol"}
_SHORTEST_SECRET = 8  # Local servers take placeholders such as "x", which are not worth hiding.


def resolve_url(base_url: str | None) -> str:
    """The server's address. It is shown in messages and stored, so it may hold no secret."""
    url = (base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")
    if "@" in url or "?" in url:
        raise InputError(
            "The base URL may hold no user name, password or query. Put the key in OPENAI_API_KEY."
        )
    return url.removesuffix("/chat/completions")


class Transport:
    """Posts chat requests to one server, and turns every failure into a value."""

    def __init__(self, url: str, api_key: str | None, timeout: float) -> None:
        self._url = url
        self._key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        self._timeout = timeout

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def post(self, body: dict[str, Any]) -> str | Refusal:
        """The text of a successful response, or what went wrong."""
        import openai

        # A lone surrogate in a row cannot be encoded, and must not stop the call.
        body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        try:
            return self._hide_key(self._client.post("/chat/completions", body=body, cast_to=str))
        except openai.APIStatusError as error:
            response = error.response
            wait = _retry_after(response.headers)
            return Refusal(response.status_code, self._hide_key(response.text), wait)
        except openai.APIConnectionError as error:
            unreachable = type(error.__cause__).__name__ in _NEVER_CONNECTED
            if isinstance(error, openai.APITimeoutError) and not unreachable:
                return Refusal(0, f"no reply within {self._timeout:g} seconds")
            return Refusal(0, self._hide_key(str(error.__cause__ or error)), None, unreachable)

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        self._check()
        return openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            max_retries=0,
            timeout=openai.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS)),
        )

    def _check(self) -> None:
        if not _is_web_address(self._url):
            raise ModelSetupError(
                f"{self._url!r} is not a server's address. Set --base-url or OPENAI_BASE_URL to "
                "one such as http://127.0.0.1:8080/v1."
            )
        if not self._key and self._url == OPENAI_URL:
            raise ModelSetupError(
                "No key is set. Set OPENAI_API_KEY, or name another server with --base-url or "
                "OPENAI_BASE_URL."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelSetupError(
                "The key holds a line break or a non-ASCII character. Set OPENAI_API_KEY again."
            )

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _retry_after(headers: Any) -> float | None:
    """The wait that a server asks for, in seconds. It may give milliseconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name)) * unit
        except (TypeError, ValueError):
            continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    try:
        date = parsedate_to_datetime(headers.get("retry-after") or "")
    except ValueError:
        return None
    return max(date.timestamp() - time.time(), 0.0)
