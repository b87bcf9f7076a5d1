"""Threads for calls that mostly wait.

`ThreadPoolExecutor` joins its threads at exit, so Ctrl-C would wait for the slowest model call,
and it survives neither a fork nor a pickle.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

AHEAD = 4
"""Items started for each worker before the oldest must finish, so one slow call stalls no one."""


class Workers:
    """At most `size` daemon threads, which start with the work and end with it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._by_process: dict[int, _Queue] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._size,)

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        queue = self._by_process.setdefault(os.getpid(), _Queue())
        future: Future[Result] = Future()
        with queue.lock:
            queue.jobs.append((job, future))
            if queue.running < self._size:
                threading.Thread(target=queue.drain, daemon=True).start()
                queue.running += 1
        return future


class _Queue:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.jobs: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self.running = 0

    def drain(self) -> None:
        while True:
            with self.lock:
                if not self.jobs:
                    self.running -= 1
                    return
                job, future = self.jobs.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except BaseException as error:
                    future.set_exception(error)


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """`map` on several threads, reading only a bounded number of items ahead.

    If reading an item fails, the results of the items before it still come out first.
    """
    if workers == 1:
        yield from map(function, items)
        return
    pool, source = Workers(workers), iter(items)
    pending: deque[Future[Result]] = deque()
    unreadable = None
    try:
        while True:
            try:
                item = next(source)
            except StopIteration:
                break
            except Exception as error:
                unreadable = error
                break
            pending.append(pool.submit(partial(function, item)))
            while pending and (len(pending) >= workers * AHEAD or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
    if unreadable:
        raise unreadable
