"""One HTTP request through `openai`. This is the only module that sees the client's key."""

import json
import math
import os
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import ModelSetupError, Refusal
from autopyverifier.llm._pace import Deadline
from autopyverifier.llm._workers import Workers

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 10.0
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

    def __init__(self, url: str, api_key: str | None) -> None:
        self._url = url
        self._key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def prepare(self) -> None:
        """Import and set up `openai`, which takes seconds that no deadline should count."""
        self._client.chat.completions  # noqa: B018

    def post(self, body: dict[str, Any], deadline: Deadline) -> str | Refusal:
        """The text of a successful response, or what went wrong. Raises TimeoutError.

        HTTP libraries time each read, so keep-alive bytes would hold a request open for ever.
        It therefore runs on a thread that can be left behind.
        """
        request = partial(self._post, encodable(body), deadline)
        return Workers(1).submit(request).result(deadline.left)

    def _post(self, body: dict[str, Any], deadline: Deadline) -> str | Refusal:
        import openai

        limit = openai.Timeout(deadline.left, connect=min(deadline.left, CONNECT_SECONDS))
        create = self._client.chat.completions.with_streaming_response.create
        text = ""
        try:
            with create(model="", messages=[], extra_body=body, timeout=limit) as response:
                for piece in response.iter_text():
                    if not deadline.left:
                        break
                    text += piece
        except Exception as error:  # A failed read raises the HTTP library's own errors.
            if deadline.left:
                return as_refusal(error, [self._key])
        if not deadline.left:
            raise TimeoutError
        return hide_keys(text, [self._key])

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        self._check()
        # Its retries cannot see a failure with status 200, a wait named in the body or a 500
        # that is about a parameter, and they would go on through a pause and past a deadline.
        return openai.OpenAI(base_url=self._url, api_key=self._key or "none", max_retries=0)

    def _check(self) -> None:
        if not is_web_address(self._url):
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


def encodable(body: dict[str, Any]) -> Any:
    """A lone surrogate in a row cannot be encoded, and must not stop the call."""
    return json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))


def as_refusal(error: Exception, keys: Iterable[str]) -> Refusal:
    """A failed request as a value. Some servers repeat a wrong key in their error."""
    import openai

    if isinstance(error, openai.APIStatusError):
        wait = _retry_after(error.response.headers)
        return Refusal(error.status_code, hide_keys(error.response.text, keys), wait)
    cause = error.__cause__ if isinstance(error, openai.APIError) else error
    unreachable = type(cause).__name__ in _NEVER_CONNECTED
    return Refusal(0, hide_keys(str(cause or "") or str(error), keys), None, unreachable)


def hide_keys(text: str, keys: Iterable[str]) -> str:
    """Hide each key, both as it is and as JSON may escape it."""
    for key in keys:
        if len(key) >= _SHORTEST_SECRET:
            escaped = json.dumps(key)[1:-1]
            for spelling in (key, escaped, escaped.replace("/", r"\/")):
                text = text.replace(spelling, "[key]")
    return text


def is_web_address(url: str) -> bool:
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
