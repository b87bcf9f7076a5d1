"""A chat model behind any OpenAI-compatible server."""

import copy
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from threading import Lock, Semaphore
from typing import Any
from weakref import WeakValueDictionary

from autopyverifier.errors import InputError
from autopyverifier.llm._cache import ReplyCache, cache_folder
from autopyverifier.llm._dialect import Dialect
from autopyverifier.llm._errors import (
    ContextOverflow,
    ModelError,
    ModelOutage,
    ModelSetupError,
    Refusal,
)
from autopyverifier.llm._reply import Message, Reply, Request, Usage, parse_reply, usage_of
from autopyverifier.llm._transport import FIX_URL, Json, Transport, resolve_url
from autopyverifier.llm._truncation import was_shortened
from autopyverifier.llm._workers import PerProcess

_CONTROL = [{"role": "user", "content": "Reply with OK."}]
_CONTROL_SECONDS = 20
_SETUP_FIXES = {
    401: "Set OPENAI_API_KEY to a key for this server.",
    402: "The account has no credit left. Add some, or use another key.",
    404: f"Check the model's name, or on Azure its deployment's. {FIX_URL}",
}
_ANY_SETUP_FIX = "Check OPENAI_API_KEY, the account's credit and the model's name."


class _Connection:
    """What all of a client's calls in one process share."""

    def __init__(self, url: str, key: "_Key", concurrency: int) -> None:
        self.transport = Transport(url, key.text)
        self.dialect = Dialect()
        self.slots = Semaphore(concurrency)
        self.lock = Lock()
        self.in_flight: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()


class _Key:
    """A key that a pickle leaves behind."""

    def __init__(self, text: str | None = None) -> None:
        self.text = text

    def __reduce__(self) -> tuple[Any, ...]:
        return _Key, ()


class _Meter:
    usage = Usage()


class Client:
    """Calls one model. Safe to share between threads, to fork and to pickle.

    `timeout` is the deadline for one call, with all its waits and retries.
    A pickled copy reads its key from `OPENAI_API_KEY`, and each process counts its own usage.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        cache: bool = True,
        concurrency: int = 8,
        timeout: float = 600.0,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise InputError(f"The model must be a name, such as 'gpt-4.1-mini'; got {model!r}.")
        if concurrency < 1:
            raise InputError(f"concurrency must be at least 1; got {concurrency}.")
        if not timeout > 0:
            raise InputError(f"timeout must be above 0 seconds; got {timeout}.")
        self.model = model
        self.base_url = resolve_url(base_url)
        self.concurrency = concurrency
        self.stopped = False
        self._timeout = timeout
        self._cache = ReplyCache(cache_folder() if cache else None)
        self._shared = PerProcess(partial(_Connection, self.base_url, _Key(api_key), concurrency))
        self._meters = [PerProcess(_Meter)]

    @property
    def usage(self) -> Usage:
        """Calls and tokens so far, in this process."""
        return self._meters[0].get().usage

    def share(self) -> "Client":
        """A client on this one's connection, with its own `usage` and `stopped`."""
        shared = copy.copy(self)
        shared._meters = [PerProcess(_Meter), *self._meters]
        return shared

    def complete(
        self,
        messages: str | Sequence[Message],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        logprobs: int = 0,
        prefill: str = "",
        stop: tuple[str, ...] = (),
        sample: int = 0,
    ) -> Reply:
        """Get one reply, from the cache if this very request was made before.

        `sample` numbers distinct replies to one prompt. `logprobs` is how many alternatives to
        ask for at each token. `prefill` starts the answer. A server may refuse any of these, and
        is then asked without it. `max_tokens` is raised for a model that spends it on thinking.

        Raises ModelError, or one of its kinds.
        """
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        request = Request(messages, max_tokens, temperature, logprobs, prefill, stop, sample)
        identity = json.dumps([self.base_url, self.model, asdict(request)], sort_keys=True)
        key = hashlib.sha256(identity.encode()).hexdigest()
        shared = self._shared.get()
        with shared.lock:
            turn = shared.in_flight.setdefault(key, Semaphore())
        with turn:  # Equal requests wait for the first, and then find it in the cache.
            if reply := self._cache.get(key):
                self._count(Usage(cached_replies=1))
                return reply
            with shared.slots:
                reply = replace(self._fetch(request, shared), key=key)
            if reply.generated.strip() or reply.reasoning.strip() or reply.tokens:
                self._cache.put(reply)
            return reply

    def forget(self, reply: Reply) -> None:
        """Drop a useless reply from the cache, so that a later run asks again."""
        self._cache.delete(reply.key)

    def _count(self, usage: Usage) -> None:
        with self._shared.get().lock:
            for meter in self._meters:
                meter.get().usage += usage

    def _fetch(self, request: Request, shared: _Connection) -> Reply:
        """Ask until the request is in a form that the server takes."""
        if self.stopped:
            raise ModelOutage("The caller stopped waiting for the model.")
        transport = shared.transport
        deadline = transport.deadline(self._timeout)
        known = dialect = shared.dialect

        def send(body: Json) -> Json | Refusal:
            answer = transport.send(body, deadline, partial(dialect.after, body))
            if not isinstance(answer, Refusal):
                self._count(usage_of(answer))
            return answer

        def count(messages: list[Message]) -> int:
            answer = send(body | {"messages": messages, dialect.limit_name: 1})
            return usage_of(answer).prompt_tokens

        while True:
            body = dialect.body(self.model, request)
            answer = send(body)
            if not isinstance(answer, Refusal):
                reply = parse_reply(answer, "" if "prefill" in dialect.dropped else request.prefill)
                roomier = dialect.with_room_to_think()
                if not (roomier and request.max_tokens and reply.spent_on_thinking):
                    break
                dialect = roomier
            elif answer.too_long and dialect.thinking_tokens and request.max_tokens:
                request = replace(request, max_tokens=None)  # Our allowance may be the excess.
            elif adapted := dialect.after(body, answer):
                dialect = adapted
            else:
                raise self._blame(answer, transport)
        # Only a success proves a dialect: a refusal of a bad row may quote any parameter's name.
        if shared.dialect == known:
            shared.dialect = dialect
        if was_shortened(body["messages"], answer, count):
            raise ContextOverflow(
                f"The request does not fit {self.model}: the server read only part of it, and "
                "gave no error. Shorten the input, or give the server a larger context (for "
                "Ollama, set OLLAMA_CONTEXT_LENGTH)."
            )
        return reply

    def _blame(self, refusal: Refusal, transport: Transport) -> ModelError:
        """The request is to blame, unless a harmless one fails as well."""
        name = f"{self.model} at {self.base_url}"
        if refusal.too_long:
            return ContextOverflow(
                f"The request does not fit {name}. Shorten the input, or use a model with a "
                f"larger context. ({refusal.said})"
            )
        control: Json | Refusal = refusal
        if not (refusal.about_content or refusal.rate_limited):
            deadline = transport.deadline(min(self._timeout, _CONTROL_SECONDS))
            control = transport.post({"model": self.model, "messages": _CONTROL}, deadline)
        if not isinstance(control, Refusal):
            self._count(usage_of(control))
        elif control.status < 500 and not (control.transient or control.about_content):
            fix = _SETUP_FIXES.get(control.status, _ANY_SETUP_FIX)
            return ModelSetupError(f"{name} refuses every request. {fix} ({control.said})")
        elif refusal.transient:
            transport.down = True
            return ModelOutage(
                f"{name} keeps failing. Check the server and quota. ({refusal.said})"
            )
        return ModelError(f"{name} refused the request ({refusal.said})")
