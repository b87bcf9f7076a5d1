"""Runs one program in one worker, and replaces the worker whenever it is lost."""

import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from autopyverifier_sandbox._launch import START_SECONDS, Launcher, Lost, Process
from autopyverifier_sandbox._run_tests import require_tests, run_tests_with
from autopyverifier_sandbox._types import (
    Failure,
    Limits,
    LoadError,
    Program,
    Undecided,
    out_of_memory,
    timed_out,
    wall_seconds,
)
from autopyverifier_sandbox._wire import EXIT_MEMORY, EXIT_TIMEOUT, NO_CALL, decode_check_values

_TIMEOUT_STATUSES = (EXIT_TIMEOUT, -getattr(signal, "SIGVTALRM", 26))
_MAX_TEST_RUNS = 100  # For one call. They cost it no CPU time, so nothing else would stop a loop.
_TOO_OFTEN = "run_tests was called too often; give it all the tests at once"
_REPORTED_KINDS = ("error", "timeout", "memory", "type")

# Given a row's index in the batch, the functions not to call from there on, and what they get.
Dropped = Callable[[int], dict[int, Failure]]
# By row and function: the calls that end a worker, and those under way when one was lost.
_Fatal = dict[int, dict[int, Failure]]
_Losses = set[tuple[int, int]]


@dataclass(frozen=True)
class Settings:
    """What every worker of one sandbox has in common."""

    launcher: Launcher
    limits: Limits
    workers: int
    allow_exec: bool


class Runner:
    """One thread's way to call a program. Its worker starts on first use."""

    def __init__(self, settings: Settings, program: Program, *, as_checks: bool) -> None:
        self._settings = settings
        self._program = program
        self._width = len(program.functions)
        self._as_checks = as_checks
        self._process: Process | None = None
        self._cancelled = False
        self.layers: tuple[str, ...] = ()

    def start(self) -> Process:
        """The worker, with the program loaded. Raises LoadError."""
        process = self._process
        if process is None:
            try:
                process = self._load()
            except Lost:  # Perhaps it was killed from outside.
                try:
                    process = self._load()
                except Lost as lost:
                    raise LoadError(f"loading failed: {self._explain(lost).message}") from None
            self._process = process
        if self._cancelled:
            raise RuntimeError("the run was cancelled")
        return process

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.end()

    def cancel(self) -> None:
        """From another thread: end the worker, and make the call under way raise."""
        self._cancelled = True
        self.close()

    def run(
        self,
        rows: Sequence[bytes],
        dropped: Dropped = lambda row: {},
        on_timeout: Callable[[int, int], None] = lambda row, function: None,
    ) -> list[Any]:
        """A value or a Failure for each function on each row, in one list, row by row."""
        values: list[Any] = []
        fatal: _Fatal = {}
        losses: _Losses = set()
        while (row := len(values) // self._width) < len(rows):
            known = fatal.get(row, {}) | dropped(row)
            stop = row + 1 if row in fatal else min((r for r in fatal if r > row), default=None)
            try:
                part, timeouts = self._run_part(rows[row:stop], known)
            except Lost as lost:
                self._blame(lost, row, len(rows[row:stop]), fatal, losses)
                continue
            values += part
            for offset, function in timeouts:
                on_timeout(row + offset, function)
        return values

    def _load(self) -> Process:
        if self._cancelled:
            raise RuntimeError("the run was cancelled")
        process = self._settings.launcher.start()
        try:
            request = ("program", self._program, self._settings.limits, self._settings.allow_exec)
            reply = self._converse(process, request, START_SECONDS)
            if reply["refusal"] is not None:
                raise LoadError(str(reply["refusal"]))
            self.layers = tuple(reply["layers"])
        except BaseException as error:
            process.end()
            if isinstance(error, (KeyError, TypeError)):
                raise Lost(None, stalled=False) from None
            raise
        return process

    def _run_part(
        self, rows: Sequence[bytes], known: dict[int, Failure]
    ) -> tuple[list[Any], list[tuple[int, int]]]:
        """Values for the first of these rows at least, and the calls that timed out."""
        values, failures = self._ask(rows, set(known))
        for index, failure in failures.items():
            values[index] = failure
        timeouts = [divmod(i, self._width) for i, f in failures.items() if f.kind == "timeout"]
        for function, failure in known.items():
            values[function :: self._width] = [failure] * (len(values) // self._width)
            if failure.kind == "timeout":
                timeouts.append((0, function))
        return values, timeouts

    def _ask(
        self, rows: Sequence[bytes], skipped: set[int]
    ) -> tuple[list[Any], dict[int, Failure]]:
        if len(skipped) == self._width:
            return [None] * self._width * len(rows), {}
        process = self.start()
        try:
            request = (self._as_checks, rows, skipped)
            reply = self._converse(process, request, wall_seconds(self._settings.limits))
            values, failures = self._read(reply, len(rows))
        except BaseException as error:  # After Ctrl-C too, when a reply may still be on its way.
            if isinstance(error, Lost):
                error.position = process.position
            self.close()
            raise
        if failures and any(failure.kind == "memory" for failure in failures.values()):
            self.close()  # The program may still be holding that memory.
        return values, failures

    def _converse(self, process: Process, request: object, patience: float) -> Any:
        """The worker's reply, after doing any test runs that it asks for on the way."""
        settings = self._settings
        reply = process.ask(request, patience)
        calls: list[int] = []
        while settings.allow_exec and isinstance(reply, dict) and "code" in reply:
            calls = [*calls[-_MAX_TEST_RUNS:], process.position]
            if calls.count(calls[-1]) > _MAX_TEST_RUNS:
                reply = process.ask(RuntimeError(_TOO_OFTEN), patience, resume=True)
            else:
                reply = process.ask(self._run_tests(reply), patience, resume=True)
        return reply

    def _run_tests(self, request: dict[str, Any]) -> list[bool] | Undecided:
        code, entry_point = request["code"], request.get("entry_point", "")
        launcher, limits = self._settings.launcher, self._settings.limits
        try:
            tests = require_tests(code, request.get("tests"), entry_point)
        except TypeError:
            raise Lost(None, stalled=False) from None
        try:
            return run_tests_with(launcher, limits, code, tests, entry_point)
        except Undecided as doubt:
            return doubt

    def _read(self, reply: Any, rows: int) -> tuple[list[Any], dict[int, Failure]]:
        """Check a reply's shape, since a program that escaped the policy could send anything."""
        try:
            values = decode_check_values(reply["values"]) if self._as_checks else reply["values"]
            failures = {i: Failure(kind, str(text)) for i, kind, text in reply["failures"]}
            if (
                type(values) is list
                and len(values) in range(self._width, rows * self._width + 1, self._width)
                and all(
                    type(i) is int and 0 <= i < len(values) and failure.kind in _REPORTED_KINDS
                    for i, failure in failures.items()
                )
            ):
                return values, failures
        except (KeyError, TypeError, ValueError):
            pass
        raise Lost(None, stalled=False)

    def _blame(self, lost: Lost, first: int, count: int, fatal: _Fatal, losses: _Losses) -> None:
        """Record which call ended the worker. Unless it ran out of time, it gets a second try."""
        in_call = 0 <= lost.position < count * self._width
        offset, function = divmod(lost.position, self._width) if in_call else (0, NO_CALL)
        row, failure = first + offset, self._explain(lost)
        blamed = fatal.setdefault(row, {})  # From now on this row runs by itself.
        again = (row, function) in losses
        losses.add((row, function))
        if in_call and function not in blamed:
            if again or failure.kind == "timeout":
                blamed[function] = failure
        elif again:  # No one call is at fault: the row is too big, say.
            fatal[row] = dict.fromkeys(range(self._width), failure) | blamed

    def _explain(self, lost: Lost) -> Failure:
        if lost.stalled:
            return Failure("timeout", "made no progress for too long, and was stopped")
        if lost.status in _TIMEOUT_STATUSES:
            return timed_out(self._settings.limits.seconds)
        if lost.status == EXIT_MEMORY:
            return out_of_memory(self._settings.limits)
        how = "" if lost.status is None else f" with status {lost.status}"
        return Failure("crash", f"the worker process ended{how}")
