"""Run trusted code in a process of its own, so that a call can be stopped."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from typing import Any, NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns
from autopyverifier.verifier._engine import Arguments, Engine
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


class _Lost(Exception):
    """The worker ended without an answer."""


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "autopyverifier.verifier._worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            text=True,
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, self._process, os.getpid())

    def ask(self, request: object, time_limit: float) -> Any:
        assert self._process.stdin and self._process.stdout
        began, line = time.monotonic(), ""
        try:
            with suppress(BrokenPipeError):
                print(json.dumps(request), file=self._process.stdin, flush=True)
                line = self._process.stdout.readline()
        finally:
            if not line:  # After Ctrl-C too, or the next request would get this one's answer.
                self.stop()
        if line:
            return json.loads(line)
        if time.monotonic() - began >= time_limit:
            raise _Lost(f"it took more than {time_limit:g} seconds")
        raise _Lost(f"its process ended, with status {self._process.returncode}")


def _stop(process: "subprocess.Popen[str]", owner: int) -> None:
    """End the worker, and whatever it started. A fork must leave its parent's worker alone."""
    if os.getpid() != owner:
        return
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(BrokenPipeError), process:  # This closes the pipes, and waits.
        pass


class Timed(Engine):
    """An engine with one worker, which is replaced when a call ends it."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.columns = Columns()
        """Those that a reward asks for by name."""
        # By process id, so that a fork has its own.
        self._locks: dict[int, threading.Lock] = {}
        self._workers: dict[int, _Worker] = {}
        self._worker()

    def one(self, arguments: Arguments) -> Verdict:
        with self._lock():
            try:
                return as_verdict(self._worker().ask(arguments, self._program.time_limit))
            except _Lost as lost:
                return no_verdict(str(lost))

    def close(self) -> None:
        with self._lock():
            if worker := self._workers.pop(os.getpid(), None):
                worker.stop()

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _worker(self) -> _Worker:
        worker = self._workers.get(os.getpid())
        if worker and worker.stop.alive:
            return worker
        worker = _Worker()
        try:
            loaded = worker.ask(self._program, LOADING_SECONDS)
        except _Lost as lost:
            raise InputError(f"{self._program.file} cannot be loaded: {lost}.") from None
        if "error" in loaded:
            worker.stop()
            raise InputError(loaded["error"])
        named = loaded["columns"]
        self.columns = Columns(reference=named["reference"], context=tuple(named["context"]))
        self._workers[os.getpid()] = worker
        return worker
