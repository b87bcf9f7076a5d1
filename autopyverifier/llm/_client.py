"""A chat model behind any OpenAI-compatible server."""

import hashlib
import json
import os
import random
import threading
from collections.abc import Sequence
from dataclasses import asdict, replace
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
    failure_in,
)
from autopyverifier.llm._pace import LONGEST_LIMIT, Deadline, Pace, backoff
from autopyverifier.llm._reply import Message, Reply, Request, Usage, parse_reply
from autopyverifier.llm._transport import Transport, resolve_url
from autopyverifier.llm._truncation import was_shortened


class _Live:
    """What neither a fork nor a pickle can carry: connections, locks and the key."""

    def __init__(self, transport: Transport, concurrency: int) -> None:
        self.transport = transport
        self.slots = threading.BoundedSemaphore(concurrency)
        self.pace = Pace(concurrency)
        self.lock = threading.Lock()
        self.in_flight: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self.usage = Usage()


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
        retries: int = 6,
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
        self._api_key = api_key
        self._timeout = timeout
        self._retries = retries
        self._cache = ReplyCache(cache_folder() if cache else None)
        self._dialect = Dialect()
        self._worked = False
        self._down = False
        self._is_ollama = False
        self._by_process: dict[int, _Live] = {}

    def __repr__(self) -> str:
        return f"Client({self.model!r}, base_url={self.base_url!r})"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_api_key": None, "_by_process": {}}

    @property
    def usage(self) -> Usage:
        """Calls and tokens so far, in this process."""
        return self._live.usage

    def complete(
        self,
        messages: str | Sequence[Message],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        logprobs: int = 0,
        prefill: str = "",
        stop: Sequence[str] = (),
        sample: int = 0,
    ) -> Reply:
        """Get one reply, from the cache if this very request was made before.

        `sample` numbers distinct replies to one prompt. `logprobs` is how many alternatives to
        ask for at each token. `prefill` starts the answer. A server may refuse any of these, and
        is then asked without it. `max_tokens` is raised for a model that spends it on thinking.

        Raises ModelSetupError, ContextOverflow, or ModelError for any other failure.
        """
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        stops = (stop,) if isinstance(stop, str) else tuple(stop)
        request = Request(
            tuple(messages), max_tokens, temperature, logprobs, prefill, stops, sample
        )
        identity = json.dumps([self.base_url, self.model, asdict(request)], sort_keys=True)
        key = hashlib.sha256(identity.encode()).hexdigest()
        live = self._live
        with live.lock:
            turn = live.in_flight.setdefault(key, threading.Semaphore())
        with turn:  # Equal requests wait for the first, and then find it in the cache.
            if reply := self._cache.get(key):
                self._count(Usage(cached_replies=1))
                return reply
            with live.slots:
                reply = replace(self._fetch(request), key=key)
            if reply.generated.strip() or reply.reasoning.strip() or reply.tokens:
                self._cache.put(reply)
            return reply

    def forget(self, reply: Reply) -> None:
        """Drop a useless reply from the cache, so that a later run asks again."""
        self._cache.delete(reply.key)

    @property
    def _live(self) -> _Live:
        pid = os.getpid()
        if pid not in self._by_process:
            transport = Transport(self.base_url, self._api_key)
            self._by_process.setdefault(pid, _Live(transport, self.concurrency))
        return self._by_process[pid]

    def _count(self, usage: Usage) -> None:
        live = self._live
        with live.lock:
            live.usage += usage

    def _fetch(self, request: Request) -> Reply:
        """Ask until the request is in a form that the server takes."""
        self._live.transport.prepare()
        deadline = Deadline(self._timeout)
        known = dialect = self._dialect
        while True:
            body = dialect.body(self.model, request)
            outcome = self._send(body, dialect, dialect.prefill(request), deadline)
            if isinstance(outcome, Reply):
                roomier = dialect.with_room_to_think()
                if not (roomier and request.max_tokens and _spent_on_thinking(outcome)):
                    self._adopt(known, dialect)
                    self._check_all_was_read(body, dialect, outcome, deadline)
                    return outcome
                dialect = roomier
            elif overflow := outcome.overflow(self.model):
                if not (dialect.thinking_tokens and dialect.limit_name in body):
                    raise overflow
                request = replace(request, max_tokens=None)  # Our allowance may be the excess.
            elif adapted := dialect.after(outcome, body):
                dialect = adapted
            else:
                raise ModelError(f"{self._name} refused the request ({outcome.said})")

    def _send(
        self, body: dict[str, Any], dialect: Dialect, prefill: str, deadline: Deadline
    ) -> Reply | Refusal:
        """Send one body, and wait out the failures that pass. A refusal is about the body."""
        pace, failures, last = self._live.pace, 0, ""
        try:
            while True:
                with pace.turn(deadline):
                    outcome = self._post(body, prefill, deadline)
                    if isinstance(outcome, Reply):
                        pace.speed_up()
                        return outcome
                    if outcome.overflow(self.model) or dialect.after(outcome, body):
                        return outcome
                    self._raise_if_hopeless(outcome, failures)
                    last = f" Its last answer was {outcome.said}"
                    if outcome.rate_limited:
                        pace.slow_down(outcome.wait)
                        continue
                if not outcome.transient:
                    return outcome
                deadline.sleep(outcome.wait or backoff(failures) * random.uniform(0.75, 1.0))
                failures += 1
        except TimeoutError:
            raise ModelOutage(
                f"{self._name} gave no reply within {deadline.seconds:g} seconds. Check the "
                f"server, or raise --timeout.{last}"
            ) from None

    def _post(self, body: dict[str, Any], prefill: str, deadline: Deadline) -> Reply | Refusal:
        answer = self._live.transport.post(body, deadline)
        if isinstance(answer, Refusal):
            return answer
        try:
            completion = json.loads(answer)
            if failure := failure_in(completion):
                return failure
            reply = parse_reply(completion, prefill)
        except ValueError:
            return Refusal(200, answer)
        self._worked, self._down = True, False
        self._is_ollama = completion.get("system_fingerprint") == "fp_ollama"
        self._count(reply.usage)
        return reply

    def _check_all_was_read(
        self, body: dict[str, Any], dialect: Dialect, reply: Reply, deadline: Deadline
    ) -> None:
        def count(messages: list[Message]) -> int:
            probe = {**body, "messages": messages, dialect.limit_name: 1}
            outcome = self._send(probe, dialect, "", deadline)
            return outcome.usage.prompt_tokens if isinstance(outcome, Reply) else 0

        counted = reply.usage.prompt_tokens
        if was_shortened(body["messages"], counted, count, is_ollama=self._is_ollama):
            raise ContextOverflow(
                f"The request does not fit the context of {self.model}: the server read only "
                f"{counted} of its tokens, and gave no error. Shorten the input, or give the "
                "server a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH)."
            )

    def _adopt(self, used: Dialect, better: Dialect) -> None:
        """Keep what a success has proved, unless another thread has learned something meanwhile.

        A refusal alone proves nothing: one about a bad row may quote every parameter's name.
        """
        with self._live.lock:
            if self._dialect == used:
                self._dialect = better

    def _raise_if_hopeless(self, refusal: Refusal, failures: int) -> None:
        live = self._live
        if fault := refusal.setup_fault(
            self.model, self.base_url, has_key=live.transport.has_key, worked=self._worked
        ):
            raise ModelSetupError(f"{fault} ({refusal.said})")
        if refusal.takes_no_images:
            problem = "takes no images. Use a model that does, or send none."
        elif (refusal.wait or 0) > LONGEST_LIMIT:
            problem = f"asks for a wait of {refusal.wait:.0f} seconds. Try later."
        elif refusal.rate_limited and live.pace.exhausted:
            problem = "has been at its rate limit for ten minutes. Check the account's quota."
        elif refusal.transient and self._out_of_retries(refusal, failures):
            self._down = True
            problem = "keeps failing. Check the server, then run again."
        else:
            return
        raise ModelOutage(f"{self._name} {problem} ({refusal.said})")

    def _out_of_retries(self, refusal: Refusal, failures: int) -> bool:
        """Once one call has used up its retries, others get one try until the server is back.

        Otherwise every row of a long file would sit through the whole back-off.
        """
        return failures >= self._retries or (self._down and refusal.wait is None)

    @property
    def _name(self) -> str:
        return f"{self.model} at {self.base_url}"


def _spent_on_thinking(reply: Reply) -> bool:
    """A reasoning parser may misfile a one-letter answer as thinking: that is not a cut-off."""
    misfiled = len(reply.reasoning.strip()) == 1
    return reply.truncated and not reply.generated.strip() and not misfiled
