"""Keep results in order when a few of them are slow."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

from autopyverifier.llm import Workers

Result = TypeVar("Result")

WINDOW = 4096
"""The most results that wait behind a slow one."""

_JOBS_PER_WORKER = 8  # How far paid work may run ahead of a reader who might stop.
_END = object()


def in_order(
    items: Iterable[Result | Callable[[], Result]], workers: int
) -> Generator[Result, None, None]:
    """Yield each item, or if it is a job, what it returns. Jobs run on `workers` threads.

    Ready items do not use up the places of jobs, so rare jobs still overlap. `items` is read in
    another thread, so a source that waits for its next item holds no finished result back.
    """
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    room, room_for_jobs = (
        threading.Semaphore(WINDOW),
        threading.Semaphore(workers * _JOBS_PER_WORKER),
    )
    pool, stopped = Workers(workers), threading.Event()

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

    threading.Thread(target=read, daemon=True).start()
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
