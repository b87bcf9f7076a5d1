"""Run trusted code in a process of its own, so that a call can be stopped."""

import os
import pickle
import signal
import sys
import threading
import time
import weakref
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import Any, NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.verifier._engine import Arguments, Engine, unloadable
from autopyverifier.verifier._verdict import Verdict, as_verdict, no_verdict

LOADING_SECONDS = 300.0


class Program(NamedTuple):
    """What the worker runs."""

    source: str
    file: str
    function: str | None
    """A reward. Without one, the source is a verifier's script."""
    time_limit: float
    """Seconds by the wall clock, for one row."""


class _Worker:
    """A process that has loaded the program. `columns` are those that a reward asks for by name."""

    def __init__(self, program: Program) -> None:
        self._process = Popen(
            [sys.executable, "-P", "-m", "autopyverifier.verifier._worker"],
            stdin=PIPE,
            stdout=PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, self._process, os.getpid())
        try:
            self.columns = self.ask(program, LOADING_SECONDS)
        except ChildProcessError as error:
            raise unloadable(program.file, error) from None

    def ask(self, request: object, time_limit: float) -> Any:
        assert self._process.stdin and self._process.stdout
        began, answer = time.monotonic(), None
        try:
            with suppress(BrokenPipeError, EOFError):
                pickle.dump(request, self._process.stdin)
                self._process.stdin.flush()
                answer = pickle.load(self._process.stdout)
        finally:
            if answer is None:  # After Ctrl-C too, or the next request would get this one's answer.
                self.stop()
        if isinstance(answer, InputError):
            raise answer
        if answer is not None:
            return answer
        if time.monotonic() - began >= time_limit:
            raise ChildProcessError(f"it took more than {time_limit:g} seconds")
        raise ChildProcessError(f"its process ended, with status {self._process.returncode}")


def _stop(process: Popen[bytes], owner: int) -> None:
    """End the worker, and whatever it started. A fork must leave its parent's worker alone."""
    if os.getpid() == owner:
        with suppress(OSError), process:  # Leaving closes the pipes, and waits.
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)


class Timed(Engine):
    """An engine with one worker, which is replaced when a call ends it."""

    def __init__(self, program: Program) -> None:
        self._program = program
        # By process id, so that a fork has its own.
        self._locks: dict[int, threading.Lock] = {}
        self._workers: dict[int, _Worker] = {}
        self.columns = self._worker().columns

    def one(self, arguments: Arguments) -> Verdict:
        with self._lock():
            try:
                return as_verdict(self._worker().ask(arguments, self._program.time_limit))
            except ChildProcessError as error:
                return no_verdict(str(error))

    def close(self) -> None:
        with self._lock():
            for worker in self._workers.values():
                worker.stop()

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _worker(self) -> _Worker:
        worker = self._workers.get(os.getpid())
        if not (worker and worker.stop.alive):
            worker = self._workers[os.getpid()] = _Worker(self._program)
        return worker
