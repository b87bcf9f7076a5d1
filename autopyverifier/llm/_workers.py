"""Threads for calls that mostly wait.

`ThreadPoolExecutor` joins its threads at exit, so a hung judge would block Ctrl-C and the exit
itself, and it survives neither a fork nor a pickle.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from threading import Event, Lock, Semaphore, Thread
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

AHEAD = 8
"""Jobs for each worker: how far paid work may run ahead of a reader who might stop."""
WINDOW = 4096
"""The most results that wait behind a slow one."""
_END = object()


class PerProcess(Generic[Item]):
    """A value that is made anew after a fork or a pickle, as locks and connections must be."""

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make = make
        self._made: dict[int, Item] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, (self._make,)

    def get(self) -> Item:
        return self._made.get(os.getpid()) or self._made.setdefault(os.getpid(), self._make())


class Workers:
    """At most `size` daemon threads, which start with the work and end with it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._queue = PerProcess(_Queue)

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        queue = self._queue.get()
        future: Future[Result] = Future()
        with queue.lock:
            queue.jobs.append((job, future))
            if queue.running < self._size:
                Thread(target=queue.drain, daemon=True).start()
                queue.running += 1
        return future


class _Queue:
    def __init__(self) -> None:
        self.lock = Lock()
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


def in_order(
    items: Iterable[Result | Callable[[], Result]], workers: int
) -> Generator[Result, None, None]:
    """Yield each item, or if it is a job, what it returns. Jobs run on `workers` threads.

    Ready items do not use up the places of jobs, so rare jobs still overlap. `items` is read in
    another thread, so a source that waits for its next item holds no finished result back.
    """
    waiting: SimpleQueue[Any] = SimpleQueue()
    room, room_for_jobs = Semaphore(WINDOW), Semaphore(workers * AHEAD)
    pool, stopped = Workers(workers), Event()

    def start(job: Callable[[], Result]) -> Future[Result | None]:
        room_for_jobs.acquire()
        return pool.submit(lambda: None if stopped.is_set() else job())

    def read() -> None:
        try:
            for item in items:
                waiting.put(start(item) if callable(item) else item)
                room.acquire()
                if stopped.is_set():
                    return
            waiting.put(_END)
        except BaseException as error:  # Raised in its place, after the results before it.
            waiting.put(error)

    Thread(target=read, daemon=True).start()
    try:
        while (item := waiting.get()) is not _END:
            if isinstance(item, BaseException):
                raise item
            if isinstance(item, Future):
                item = item.result()
                room_for_jobs.release()
            room.release()
            yield item
    finally:
        stopped.set()
        room.release()
        room_for_jobs.release()


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """`map` on several threads. Results before an item that cannot be read still come out."""
    if workers == 1:
        return (function(item) for item in items)
    return in_order((partial(function, item) for item in items), workers)
