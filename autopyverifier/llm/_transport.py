"""Requests to one server, with retries. This is the only module that sees the client's key."""

import json
import os
import re
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from threading import TIMEOUT_MAX
from time import monotonic, sleep, time
from typing import Any
from urllib.parse import urlsplit

from autopyverifier.errors import InputError
from autopyverifier.llm._errors import ModelSetupError, Refusal, failure_in

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 10.0
RETRIES = 6
FIX_URL = "Correct --base-url or OPENAI_BASE_URL (it usually ends in /v1)."
_NEVER_CONNECTED = ("ConnectError", "ConnectTimeout", "ProxyError")
_SHORTEST_SECRET = 8  # Local servers take placeholders such as "x", which are not worth hiding.
_LONGEST_BACKOFF = 16

Json = dict[str, Any]


def resolve_url(base_url: str | None) -> str:
    """The server's address. It is shown in messages and stored, so it may hold no secret."""
    url = (base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")
    if "@" in url or "?" in url:
        raise InputError(
            "The base URL may hold no user name, password or query. Put the key in OPENAI_API_KEY."
        )
    return url.removesuffix("/chat/completions")


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


class Transport:
    """Posts chat requests to one server, and turns every failure into a value."""

    def __init__(self, url: str, api_key: str | None) -> None:
        self._url = url
        self._key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        self._worked = False
        self.down = False
        self._resume = 0.0

    def deadline(self, seconds: float) -> float:
        """Importing `openai` takes seconds that no deadline should count."""
        self._create  # noqa: B018
        return monotonic() + seconds

    def send(
        self, body: Json, deadline: float, mendable: Callable[[Refusal], Any]
    ) -> Json | Refusal:
        """Wait out the failures that pass, unless the caller finds one `mendable`.

        A rate limit uses up no retry. While the server is `down`, calls get one try each, or
        every row of a long file would sit through the whole back-off.
        """
        import tenacity

        backoff = tenacity.wait_exponential(0.5, _LONGEST_BACKOFF) + tenacity.wait_random(0, 0.25)
        failures = 0

        def is_retried(answer: Json | Refusal) -> bool:
            nonlocal failures
            if not isinstance(answer, Refusal) or not answer.transient or mendable(answer):
                return False
            failures += not answer.rate_limited
            return True

        def hold_back_others(state: tenacity.RetryCallState) -> None:
            if asked := _answer(state).wait:
                self._resume = monotonic() + asked

        retrying = tenacity.Retrying(
            sleep=sleep,
            retry=tenacity.retry_if_result(is_retried),
            wait=lambda state: _answer(state).wait or backoff(state),
            before_sleep=hold_back_others,
            stop=lambda state: (
                self.down or failures > RETRIES or monotonic() + state.upcoming_sleep > deadline
            ),
            retry_error_callback=_answer,
        )
        if (paused := min(self._resume, deadline) - monotonic()) > 0:
            sleep(paused)
        return retrying(self.post, body, deadline)

    def post(self, body: Json, deadline: float) -> Json | Refusal:
        """One try: the completion, or what went wrong."""
        import openai

        try:
            text = self._read(body, deadline)
        except openai.APIStatusError as error:
            text = self._hide_key(error.response.text)
            return Refusal(error.status_code, text, _wait(error.response.headers, text))
        except Exception as error:  # A failed read raises the HTTP library's own errors.
            if monotonic() >= deadline:
                return Refusal(0, "no reply within the deadline, which --timeout sets")
            if type(error.__cause__).__name__ in _NEVER_CONNECTED and not self._worked:
                problem = f"Cannot connect to {self._url}. Is the server running? {FIX_URL}"
                raise ModelSetupError(problem) from None
            return Refusal(0, self._hide_key(str(error.__cause__ or error)))
        if text.lstrip().startswith("<") and not self._worked:
            raise ModelSetupError(f"{self._url} is not an OpenAI-compatible API. {FIX_URL}")
        try:
            completion: Json = json.loads(text)
        except ValueError:
            return Refusal(200, text)
        if failure := failure_in(completion):
            return failure
        match completion:
            case {"choices": [{"message": {}}, *_]}:
                self._worked, self.down = True, False
                return completion
        return Refusal(200, text)

    def _read(self, body: Json, deadline: float) -> str:
        """HTTP libraries time each read, so keep-alive bytes would hold a request for ever."""
        import openai

        left = min(max(deadline - monotonic(), 0.001), TIMEOUT_MAX)
        timeout = openai.Timeout(left, connect=min(left, CONNECT_SECONDS))
        # A lone surrogate in a row cannot be encoded, and must not stop the call.
        body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        text = ""
        with self._create(model="", messages=[], extra_body=body, timeout=timeout) as response:
            for piece in response.iter_text():
                if monotonic() > deadline:
                    raise TimeoutError
                text += piece
        return self._hide_key(text)

    @cached_property
    def _create(self) -> Any:
        import openai

        if not is_web_address(self._url):
            raise ModelSetupError(f"{self._url!r} is not a server's address. {FIX_URL}")
        if not self._key and self._url == OPENAI_URL:
            raise ModelSetupError(
                "No key is set. Set OPENAI_API_KEY, or name another server with --base-url."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelSetupError("OPENAI_API_KEY holds a line break or a non-ASCII character.")
        # Its own retries cannot see a failure with status 200, and would run past a deadline.
        client = openai.OpenAI(base_url=self._url, api_key=self._key or "none", max_retries=0)
        return client.chat.completions.with_streaming_response.create

    def _hide_key(self, text: str) -> str:
        """Some servers repeat a wrong key in their error, as it is or as JSON escapes it."""
        if len(self._key) < _SHORTEST_SECRET:
            return text
        return re.sub(r"\\?".join(map(re.escape, self._key)), "[key]", text)


def _answer(state: Any) -> Any:
    return state.outcome.result()


def _wait(headers: Any, body: str) -> float | None:
    """The seconds that a server asks for, in a header or, as Gemini does, in the body."""
    if (milliseconds := headers.get("retry-after-ms", "")).isdecimal():
        return int(milliseconds) / 1000
    header = headers.get("retry-after", "")
    if date := parsedate_tz(header):
        return max(mktime_tz(date) - time(), 0)
    seconds = re.match(r"(\d+\.?\d*)", header) or re.search(r'"retryDelay":\s*"(\d+\.?\d*)', body)
    return float(seconds[1]) if seconds else None
