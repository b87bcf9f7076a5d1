"""The judge calls of one batch: concurrent, each row once, and under one deadline."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from hashlib import blake2b
from typing import TypeVar

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid._opinions import Opinions
from autopyverifier.judge import Judgement
from autopyverifier.llm._workers import Workers
from autopyverifier.rows import Row, cell

Result = TypeVar("Result")


class Calls:
    """Asks the judge on behalf of one batch.

    Args:
        workers: The threads that all batches share, so that the judge's concurrency holds.
        timeout: The seconds that the batch waits for the judge in all, from its first call.
        tolerant: A wrong key, model or URL is each row's error, and is not raised.
    """

    def __init__(
        self, opinions: Opinions, workers: Workers, timeout: float | None, *, tolerant: bool
    ) -> None:
        self._opinions, self._workers = opinions, workers
        self._timeout, self._tolerant = timeout, tolerant
        self._began: float | None = None
        self._started: dict[str, Future[Judgement]] = {}
        self._abandoned = False

    def ask(self, rows: Sequence[Row]) -> list[Judgement]:
        """A judgement for each row. One that comes too late is a failed call."""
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
        recorded = [cell(row.record, column) for column in self._opinions.uses]
        name = f"{fingerprint(row)} {recorded}"
        if name not in self._started:
            self._started[name] = self._workers.submit(partial(self._call, row))
        return self._started[name]

    def _call(self, row: Row) -> Judgement:
        if self._abandoned:
            return Judgement(None, error="The caller stopped waiting for the judge.")
        try:
            return self._opinions(row)
        except (InputError, RunError) as error:
            if self._tolerant:
                return Judgement(None, error=str(error))
            raise

    def _collect(self, call: Future[Judgement]) -> Judgement:
        if call.done() and not call.cancelled():
            return call.result()
        return self._too_late()

    def _too_late(self) -> Judgement:
        return Judgement(None, error=too_slow(self._timeout or 0))


async def run_in_thread(work: Callable[[], Result], *batches: Calls) -> Result:
    """Await work that asks the judge. If the caller leaves, its calls are abandoned."""
    try:
        return await asyncio.wrap_future(Workers(1).submit(work))
    finally:
        for calls in batches:
            calls.abandon()


def too_slow(seconds: float) -> str:
    return f"The judge did not answer within {seconds:g} s (judge_timeout, or --judge-timeout)."


def fingerprint(row: Row) -> str:
    """The same for rows that a verifier or a judge cannot tell apart."""
    return blake2b(json.dumps(row.arguments).encode(), digest_size=8).hexdigest()
