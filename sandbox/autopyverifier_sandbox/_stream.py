"""Ordered, streaming, parallel calls, for `Function.map`."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autopyverifier_sandbox._batches import MAX_BYTES, BatchSize
from autopyverifier_sandbox._wire import Packer

_MIN_ROWS_AHEAD = 64


@dataclass
class _Batch:
    rows: int
    size: int
    results: list[Any] | None = None


class Stream:
    """One thread reads the input, one for each worker runs batches, and the caller gets results.

    Reading has its own thread so that results are never held back while the input is waited for.
    """

    def __init__(self, run: Callable[[list[bytes]], list[Any]], workers: int) -> None:
        self._run = run
        self._workers = workers
        self._size = BatchSize()
        self._changed = threading.Condition()
        self._waiting: deque[bytes] = deque()
        self._batches: deque[_Batch] = deque()
        self._idle = 0
        self._rows_given = self._bytes_given = 0
        self._input_ended = self._stopped = False
        self._input_error: BaseException | None = None
        self._run_error: BaseException | None = None

    def results(self, calls: Iterable[Sequence[Any]]) -> Iterator[Any]:
        try:
            threading.Thread(target=self._read, args=(calls,), daemon=True).start()
            for _ in range(self._workers):
                threading.Thread(target=self._work, daemon=True).start()
            while results := self._next_results():
                yield from results
            if self._input_error:  # Raised in its place: after the results of the rows before it.
                raise self._input_error
        finally:
            with self._changed:
                self._stopped = True
                self._changed.notify_all()

    def _next_results(self) -> list[Any] | None:
        with self._changed:
            while not (self._batches and self._batches[0].results):
                if self._run_error:
                    raise self._run_error
                if self._input_ended and not self._waiting and not self._batches:
                    return None
                self._changed.wait()
            batch = self._batches.popleft()
            self._rows_given += batch.rows
            self._bytes_given += batch.size
            self._changed.notify_all()
            return batch.results

    def _read(self, calls: Iterable[Sequence[Any]]) -> None:
        size, pack = 0, Packer().pack
        try:
            for rows, arguments in enumerate(calls, 1):
                row = pack(arguments)
                size += len(row)
                self._waiting.append(row)
                if (self._idle and len(self._waiting) == 1) or self._is_ahead(rows, size):
                    with self._changed:
                        self._changed.notify_all()
                        while self._is_ahead(rows, size) and not self._stopped:
                            self._changed.wait()
                if self._stopped:
                    break
        except BaseException as error:
            self._input_error = error
        with self._changed:
            self._input_ended = True
            self._changed.notify_all()

    def _is_ahead(self, rows: int, size: int) -> bool:
        """Whether enough has been read to keep every worker busy."""
        batches = 2 * self._workers + 1
        unanswered = rows - self._rows_given
        if size - self._bytes_given > batches * MAX_BYTES and unanswered > self._workers:
            return True
        return unanswered > _MIN_ROWS_AHEAD and unanswered > batches * self._size.rows

    def _work(self) -> None:
        try:
            while taken := self._take():
                batch, rows = taken
                began = time.perf_counter()
                results = self._run(rows)
                self._size.observe(len(rows), time.perf_counter() - began)
                with self._changed:
                    batch.results = results
                    self._changed.notify_all()
        except BaseException as error:
            with self._changed:
                self._run_error = error
                self._changed.notify_all()

    def _take(self) -> tuple[_Batch, list[bytes]] | None:
        with self._changed:
            self._idle += 1
            self._changed.wait_for(lambda: self._waiting or self._input_ended or self._stopped)
            self._idle -= 1
            if self._stopped or not self._waiting:
                return None
            rows = self._size.take(self._waiting.popleft() for _ in range(len(self._waiting)))
            self._batches.append(_Batch(len(rows), sum(map(len, rows))))
            self._changed.notify_all()
            return self._batches[-1], rows
