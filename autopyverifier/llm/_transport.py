"""Requests to one model, with retries. This is the only module that uses the client's key."""

import json
import os
import re
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from threading import TIMEOUT_MAX, Lock, Semaphore
from time import monotonic, sleep, time
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from autopyverifier.errors import InputError
from autopyverifier.llm._dialect import Dialect
from autopyverifier.llm._errors import (
    ContextOverflow,
    ModelError,
    ModelOutage,
    ModelSetupError,
    Refusal,
    failure_in,
)
from autopyverifier.llm._reply import Usage, usage_of

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 10.0
_RETRIES = 6
_CONTROL_SECONDS = 20
_NEVER_CONNECTED = ("ConnectError", "ConnectTimeout", "ProxyError")
_SHORTEST_SECRET = 8  # Local servers take placeholders such as "x", which are not worth hiding.
_FIX_URL = "Correct --base-url or OPENAI_BASE_URL (it usually ends in /v1)."
_SETUP_FIXES = {
    401: "Set OPENAI_API_KEY to a key for this server.",
    402: "The account has no credit left. Add some, or use another key.",
    404: f"Check the model's name, or on Azure its deployment's. {_FIX_URL}",
}

Json = dict[str, Any]
Charge = Callable[[Usage], None]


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
    """What all of a client's calls in one process share."""

    dialect = Dialect()
    _worked = _down = False
    _resume = 0.0
    _create: Any = None

    def __init__(self, model: str, url: str, key: str, concurrency: int, timeout: float) -> None:
        self._model, self._url, self._timeout = model, url, timeout
        self._key = (key or os.environ.get("OPENAI_API_KEY", "")).strip()
        self.slots = Semaphore(concurrency)
        self.lock = Lock()
        self.in_flight: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()

    def deadline(self) -> float:
        """Connect first: importing `openai` takes seconds that no deadline should count."""
        self._create = self._create or _connect(self._url, self._key)
        return monotonic() + self._timeout

    def send(
        self, body: Json, deadline: float, mendable: Callable[[Refusal], Any], charge: Charge
    ) -> Json:
        """Wait out the failures that pass, unless the caller finds one `mendable`.

        A rate limit uses up no retry. While the server is down, calls get one try each, or every
        row of a long file would sit through the whole back-off. While it answers other requests
        there is nothing to wait for, and a row that is to blame is found before callers give up.
        """
        import tenacity

        backoff = tenacity.wait_exponential(0.5, max=16) + tenacity.wait_random(0, 0.25)
        failures = 0

        def is_retried(error: BaseException) -> bool:
            nonlocal failures
            if not isinstance(error, Refusal) or not error.transient or mendable(error):
                return False
            failures += not error.rate_limited
            return failures <= _RETRIES and not self._down

        def wait(state: Any) -> float:
            refusal: Refusal = state.outcome.exception()
            if refusal.wait:
                if monotonic() + refusal.wait <= deadline:  # Hold the other calls back too.
                    self._resume = monotonic() + refusal.wait
                return refusal.wait
            suspect = failures > 1 and not refusal.rate_limited
            return 0.1 if suspect and not self._control(charge) else backoff(state)

        if (paused := min(self._resume, deadline) - monotonic()) > 0:
            sleep(paused)
        retrying = tenacity.Retrying(
            sleep=sleep,
            retry=tenacity.retry_if_exception(is_retried),
            wait=wait,
            stop=lambda state: monotonic() + state.upcoming_sleep > deadline,
            reraise=True,
        )
        return retrying(self._post, body, deadline, charge)

    def blame(self, refusal: Refusal, charge: Charge) -> ModelError:
        """The request is to blame, unless a harmless one fails as well."""
        name = f"{self._model} at {self._url}"
        if refusal.too_long:
            fix = "Shorten the input, or use a model with a larger context."
            return ContextOverflow(f"The request does not fit {name}. {fix} ({refusal.said})")
        plain = refusal.about_content or refusal.rate_limited
        control = refusal if plain else self._control(charge)
        if control and control.status < 500 and not (control.transient or control.about_content):
            fix = _SETUP_FIXES.get(control.status, "Check OPENAI_API_KEY, credit and model's name.")
            return ModelSetupError(f"{name} refuses every request. {fix} ({control.said})")
        if control and refusal.transient:
            self._down = True
            return ModelOutage(
                f"{name} keeps failing. Check the server and quota. ({refusal.said})"
            )
        return ModelError(f"{name} refused the request ({refusal.said})")

    def _control(self, charge: Charge) -> Refusal | None:
        """How a harmless request fails, if it does."""
        body = {"model": self._model, "messages": [{"role": "user", "content": "Reply with OK."}]}
        try:
            self._post(body, monotonic() + min(self._timeout, _CONTROL_SECONDS), charge)
        except Refusal as refusal:
            return refusal
        return None

    def _post(self, body: Json, deadline: float, charge: Charge) -> Json:
        """One try. It raises a Refusal unless a completion comes."""
        import openai

        try:
            text = self._read(body, deadline)
        except openai.APIStatusError as error:
            text = self._hide_key(error.response.text)
            raise Refusal(error.status_code, text, _wait(error.response.headers, text)) from None
        except Exception as error:  # A failed read raises the HTTP library's own errors.
            if monotonic() >= deadline:
                raise Refusal(0, "no reply within the deadline, which --timeout sets") from None
            if type(error.__cause__).__name__ in _NEVER_CONNECTED and not self._worked:
                problem = f"Cannot connect to {self._url}. Is the server running? {_FIX_URL}"
                raise ModelSetupError(problem) from None
            raise Refusal(0, self._hide_key(str(error.__cause__ or error))) from None
        if text.lstrip().startswith("<") and not self._worked:
            raise ModelSetupError(f"{self._url} is not an OpenAI-compatible API. {_FIX_URL}")
        try:
            completion: Json = json.loads(text)
        except ValueError:
            completion = {}
        failure = failure_in(completion)
        match completion:
            case {"choices": [{"message": {}}, *_]} if not failure:
                self._worked, self._down = True, False
                charge(usage_of(completion))
                return completion
        raise failure or Refusal(200, text)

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

    def _hide_key(self, text: str) -> str:
        """Some servers repeat a wrong key in their error, as it is or as JSON escapes it."""
        if len(self._key) < _SHORTEST_SECRET:
            return text
        return re.sub(r"\\?".join(map(re.escape, self._key)), "[key]", text)


def _connect(url: str, key: str) -> Any:
    import openai

    if not is_web_address(url):
        raise ModelSetupError(f"{url!r} is not a server's address. {_FIX_URL}")
    if not key and url == OPENAI_URL:
        raise ModelSetupError("Set OPENAI_API_KEY, or name another server with --base-url.")
    if not (key.isascii() and key.isprintable()):
        raise ModelSetupError("OPENAI_API_KEY holds a line break or a non-ASCII character.")
    # Its own retries cannot see a failure with status 200, and would run past a deadline.
    client = openai.OpenAI(base_url=url, api_key=key or "none", max_retries=0)
    return client.chat.completions.with_streaming_response.create


def _wait(headers: Any, body: str) -> float | None:
    """The seconds that a server asks for, in a header or, as Gemini does, in the body."""
    if (milliseconds := headers.get("retry-after-ms", "")).isdecimal():
        return int(milliseconds) / 1000
    header = headers.get("retry-after", "")
    if date := parsedate_tz(header):
        return max(mktime_tz(date) - time(), 0)
    seconds = re.match(r"(\d+\.?\d*)", header) or re.search(r'"retryDelay":\s*"(\d+\.?\d*)', body)
    return float(seconds[1]) if seconds else None
