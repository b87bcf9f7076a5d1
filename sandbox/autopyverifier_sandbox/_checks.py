"""Shares programs and rows out among the workers, for `Sandbox.run_checks`."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from autopyverifier_sandbox._batches import BatchSize
from autopyverifier_sandbox._runner import Runner, Settings
from autopyverifier_sandbox._types import Failure, LoadError, Program

Columns = dict[str, list[bool | float | Failure | None]]
# Loading a program into one more worker is not worth it for fewer rows than this.
_ROWS_FOR_A_WORKER = 32


class _Job:
    """One program's progress over the rows. Any number of threads may work on it."""

    def __init__(self, program: Program, rows: list[bytes], max_timeouts: int) -> None:
        self.program = program
        self.runners: list[Runner] = []
        self.refusal: Failure | None = None
        self._rows = rows
        self._taken = 0
        self._size = BatchSize()
        self._lock = threading.Lock()
        self._columns: list[list[Any]] = [[None] * len(rows) for _ in program.functions]
        self._timeouts: dict[int, list[int]] = {}
        self._max_timeouts = max_timeouts
        self._drop = Failure("dropped", f"dropped after {max_timeouts} timeouts")

    @property
    def remaining(self) -> int:
        return len(self._rows) - self._taken

    def run_batch(self, runner: Runner) -> int:
        """Run the next rows that nobody has taken, and say how many those were."""
        with self._lock:
            start = self._taken
            batch = self._size.take(self._rows[start : start + self._size.rows])
            self._taken += len(batch)
        if batch and self._columns:
            began = time.perf_counter()
            values = runner.run(
                batch,
                lambda row: {f: self._drop for f, at in self._drops().items() if at <= start + row},
                lambda row, function: self._note_timeout(start + row, function),
            )
            self._size.observe(len(batch), time.perf_counter() - began)
            for index, column in enumerate(self._columns):
                column[start : start + len(batch)] = values[index :: len(self._columns)]
        return len(batch)

    def abandon(self) -> None:
        with self._lock:
            self._taken = len(self._rows)

    def result(self) -> Columns | Failure:
        if self.refusal:
            return self.refusal
        # Other workers may have run ahead. The result must not depend on how far they got.
        for function, row in self._drops().items():
            self._columns[function][row:] = [self._drop] * (len(self._rows) - row)
        return dict(zip(self.program.functions, self._columns, strict=True))

    def _note_timeout(self, row: int, function: int) -> None:
        with self._lock:
            self._timeouts.setdefault(function, []).append(row)

    def _drops(self) -> dict[int, int]:
        """For each function that has timed out too often, the row from which it is dropped."""
        with self._lock:
            return {
                function: sorted(rows)[self._max_timeouts - 1] + 1
                for function, rows in self._timeouts.items()
                if len(rows) >= self._max_timeouts
            }


class CheckRun:
    """Each thread takes a program of its own, and helps with the others' once none is left."""

    def __init__(self, settings: Settings, programs: Sequence[Program], rows: list[bytes]) -> None:
        self._settings = settings
        self._jobs = [_Job(program, rows, settings.limits.max_timeouts) for program in programs]
        self._total = len(programs) * len(rows)
        self._lock = threading.Lock()
        self._stopped = False
        # Numbers of rows done, then from each thread its exception or None.
        self._events: queue.SimpleQueue[int | BaseException | None] = queue.SimpleQueue()

    def run(self, progress: Callable[[int, int], None]) -> list[Columns | Failure]:
        useful = len(self._jobs) + self._total // _ROWS_FOR_A_WORKER
        running, done = min(self._settings.workers, useful), 0
        try:
            for _ in range(running):
                threading.Thread(target=self._work, name="sandbox-checks", daemon=True).start()
            while running:
                event = self._events.get()
                if isinstance(event, BaseException):
                    raise event
                if event is None:
                    running -= 1
                else:
                    done += event
                    progress(done, self._total)
        finally:
            self._stop()
        if done < self._total:  # A refused program's rows are done too.
            progress(self._total, self._total)
        return [job.result() for job in self._jobs]

    def _work(self) -> None:
        try:
            while assignment := self._assign():
                self._work_on(*assignment)
        except BaseException as error:
            self._events.put(error)
        else:
            self._events.put(None)

    def _assign(self) -> tuple[_Job, Runner] | None:
        with self._lock:
            if self._stopped:
                return None
            job = next((job for job in self._jobs if not job.runners), None)
            if job is None:
                job = max(self._jobs, key=lambda job: job.remaining / len(job.runners))
                if job.remaining < _ROWS_FOR_A_WORKER:
                    return None
            job.runners.append(Runner(self._settings, job.program, as_checks=True))
            return job, job.runners[-1]

    def _work_on(self, job: _Job, runner: Runner) -> None:
        try:
            runner.start()
            while rows := job.run_batch(runner):
                self._events.put(rows)
        except LoadError as error:
            job.refusal = Failure("load", str(error))
            job.abandon()
        finally:
            runner.close()

    def _stop(self) -> None:
        with self._lock:
            self._stopped = True
        for job in self._jobs:
            for runner in job.runners:
                runner.cancel()
