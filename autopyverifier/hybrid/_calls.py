"""Calls to the judge: concurrent, paid for once, and for one batch under one deadline."""

import asyncio
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid._opinions import Opinions
from autopyverifier.judge import Judgement
from autopyverifier.llm import Workers
from autopyverifier.rows import Row, cell, content

Result = TypeVar("Result")


@dataclass
class _Answer:
    lock: threading.Lock = field(default_factory=threading.Lock)
    judgement: Judgement | None = None


class Memory:
    """A judge's threads and its latest answers, which all batches share. Failures are not kept."""

    def __init__(self, opinions: Opinions, size: int = 10_000) -> None:
        self.opinions, self._size = opinions, size
        self.workers = Workers(opinions.concurrency)
        self._answers: OrderedDict[tuple[int, str], _Answer] = OrderedDict()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory, (self.opinions, self._size)

    def key(self, row: Row) -> str:
        """The same for rows that the judge cannot tell apart."""
        return f"{content(row)} {[cell(row.record, column) for column in self.opinions.uses]}"

    def ask(self, key: str, row: Row) -> Judgement:
        # A fork may copy a lock while it is held, so each process has its own answers.
        answer = self._answers.setdefault((os.getpid(), key), _Answer())
        if len(self._answers) > self._size:
            self._answers.popitem(last=False)
        with answer.lock:
            if answer.judgement is None or answer.judgement.error:
                answer.judgement = self.opinions(row)
            return answer.judgement


class Calls:
    """Asks the judge on behalf of one batch.

    Args:
        timeout: The seconds that the batch waits for the judge in all, from its first call.
        tolerant: A wrong key, model or URL is each row's error, and is not raised.
    """

    def __init__(self, memory: Memory, timeout: float | None, *, tolerant: bool) -> None:
        self.memory, self._timeout, self._tolerant = memory, timeout, tolerant
        self._began: float | None = None
        self._started: dict[str, Future[Judgement]] = {}
        self._abandoned = False

    @property
    def made(self) -> int:
        """The distinct rows that have been asked about."""
        return len(self._started)

    def ask(self, rows: Sequence[Row]) -> list[Judgement]:
        """A judgement for each row. One that comes too late is an outage."""
        if not rows:
            return []
        self._began = self._began or time.monotonic()
        if self._seconds_left() == 0:
            return [self._too_late()] * len(rows)
        calls = [self._start(row) for row in rows]
        try:
            wait(calls, self._seconds_left())
        finally:
            for call in calls:
                call.cancel()
        return [self._collect(call) for call in calls]

    def abandon(self) -> None:
        """Drop the calls that have not begun."""
        self._abandoned = True

    def _seconds_left(self) -> float | None:
        if self._timeout is None or self._began is None:
            return None
        return max(0, self._began + self._timeout - time.monotonic())

    def _start(self, row: Row) -> Future[Judgement]:
        key = self.memory.key(row)
        if key not in self._started:
            self._started[key] = self.memory.workers.submit(partial(self._call, key, row))
        return self._started[key]

    def _call(self, key: str, row: Row) -> Judgement:
        if self._abandoned:
            return Judgement(None, error="The caller stopped waiting for the judge.", outage=True)
        try:
            return self.memory.ask(key, row)
        except (InputError, RunError) as error:
            if self._tolerant:
                return Judgement(None, error=str(error), outage=True)
            raise

    def _collect(self, call: Future[Judgement]) -> Judgement:
        return call.result() if call.done() and not call.cancelled() else self._too_late()

    def _too_late(self) -> Judgement:
        return Judgement(None, error=too_slow(self._timeout or 0), outage=True)


async def run_in_thread(work: Callable[[], Result], *batches: Calls) -> Result:
    """Await work that asks the judge. If the caller leaves, its calls are abandoned."""
    try:
        return await asyncio.wrap_future(Workers(1).submit(work))
    finally:
        for calls in batches:
            calls.abandon()


def too_slow(seconds: float) -> str:
    return f"The judge did not answer within {seconds:g} s (judge_timeout, or --judge-timeout)."
