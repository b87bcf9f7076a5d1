"""A chat model behind any OpenAI-compatible server."""

import copy
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from threading import Semaphore
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.llm._cache import ReplyCache, cache_folder
from autopyverifier.llm._errors import ContextOverflow, ModelOutage, Refusal
from autopyverifier.llm._reply import Message, Reply, Request, Usage, parse_reply, usage_of
from autopyverifier.llm._transport import Json, Transport, resolve_url
from autopyverifier.llm._truncation import was_shortened
from autopyverifier.llm._workers import PerProcess


class _Key(str):
    """A key that a pickle leaves behind."""

    def __reduce__(self) -> tuple[Any, ...]:
        return str, ()


class _Meter:
    usage = Usage()


class Client:
    """Calls one model. Safe to share between threads, to fork and to pickle.

    `timeout` is the deadline for one call, with all its waits and retries.
    A pickled copy reads its key from `OPENAI_API_KEY`, and each process counts its own usage.
    """

    stopped = False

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
        if concurrency < 1 or not timeout > 0:
            raise InputError("concurrency must be at least 1, and timeout above 0 seconds.")
        self.model = model
        self.base_url = resolve_url(base_url)
        self.concurrency = concurrency
        self._cache = ReplyCache(cache_folder() if cache else None)
        self._transport = PerProcess(
            partial(Transport, model, self.base_url, _Key(api_key or ""), concurrency, timeout)
        )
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

    def complete(self, messages: str | Sequence[Message], **options: Any) -> Reply:
        """Get one reply, from the cache if this very request was made before.

        `options` are the fields of `Request`. A server that refuses one is asked without it.
        Raises ModelError, or one of its kinds.
        """
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        request = Request(messages, **options)
        identity = json.dumps([self.base_url, self.model, asdict(request)], sort_keys=True)
        key = hashlib.sha256(identity.encode()).hexdigest()
        transport = self._transport.get()
        with transport.lock:
            turn = transport.in_flight.setdefault(key, Semaphore())
        with turn:  # Equal requests wait for the first, and then find it in the cache.
            if reply := self._cache.get(key):
                self._count(Usage(cached_replies=1))
                return reply
            with transport.slots:
                reply = replace(self._fetch(request, transport), key=key)
            if reply.generated.strip() or reply.reasoning.strip() or reply.tokens:
                self._cache.put(reply)
            return reply

    def forget(self, reply: Reply) -> None:
        """Drop a useless reply from the cache, so that a later run asks again."""
        self._cache.execute("DELETE FROM replies WHERE key = ?", reply.key)

    def _count(self, usage: Usage) -> None:
        with self._transport.get().lock:
            for meter in self._meters:
                meter.get().usage += usage

    def _fetch(self, request: Request, transport: Transport) -> Reply:
        """Ask until the request is in a form that the server takes."""
        if self.stopped:
            raise ModelOutage("The caller stopped waiting for the model.")
        deadline = transport.deadline()
        known = dialect = transport.dialect

        def send(body: Json) -> Json:
            return transport.send(body, deadline, partial(dialect.after, body), self._count)

        def count(messages: list[Message]) -> int:
            try:
                answer = send(body | {"messages": messages, dialect.limit_name: 1})
            except Refusal:
                return 0
            return usage_of(answer).prompt_tokens

        while True:
            body = dialect.body(self.model, request)
            try:
                answer = send(body)
            except Refusal as refusal:
                if refusal.too_long and dialect.thinking_tokens and request.max_tokens:
                    request = replace(request, max_tokens=None)  # Our allowance may be the excess.
                elif adapted := dialect.after(body, refusal):
                    dialect = adapted
                else:
                    raise transport.blame(refusal, self._count) from None
                continue
            reply = parse_reply(answer, "" if "prefill" in dialect.dropped else request.prefill)
            roomier = dialect.with_room_to_think()
            if not (roomier and request.max_tokens and reply.spent_on_thinking):
                break
            dialect = roomier
        # Only a success proves a dialect: a refusal of a bad row may quote any parameter's name.
        if transport.dialect == known:
            transport.dialect = dialect
        if was_shortened(body["messages"], answer, count):
            raise ContextOverflow(
                f"The request does not fit {self.model}: the server read only part of it. Shorten "
                "it, or give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)."
            )
        return reply
