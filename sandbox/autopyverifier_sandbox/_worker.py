"""A worker: confines itself, loads one program, and calls it on batches of rows until it ends."""

import json
import math
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from autopyverifier_sandbox._clock import Clock
from autopyverifier_sandbox._confine import confine
from autopyverifier_sandbox._contexts import copier
from autopyverifier_sandbox._loader import compile_program, describe, run_top_level
from autopyverifier_sandbox._modules import offer_run_tests
from autopyverifier_sandbox._run_tests import require_tests
from autopyverifier_sandbox._types import (
    Failure,
    Limits,
    LoadError,
    Program,
    out_of_memory,
    timed_out,
)
from autopyverifier_sandbox._wire import Channel, encode_check_values

_COMPILE_SECONDS = 20.0
_MIN_TOP_LEVEL_SECONDS = 1.0
# The C encoder that json.dumps builds anew for each value, built once. It refuses NaN.
_encode = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, json.JSONEncoder().default, json.encoder.encode_basestring_ascii, None, ":", ",",
    False, False, False,
)  # fmt: skip


class _WrongType(Exception):
    """A call returned something that its caller cannot use."""


def serve_program(
    channel: Channel, position: memoryview, program: Program, limits: Limits, allow_exec: bool
) -> None:
    clock = Clock(position)
    layers = ["policy", "process", *(["cpu-limit"] if clock.available else [])]
    layers += confine(limits.memory_mb)
    warnings.simplefilter("ignore")
    sys.meta_path.clear()  # An import that was not preloaded fails alike with and without seccomp.
    if allow_exec:
        offer_run_tests(_run_tests_by_host(channel) if "seccomp" in layers else None)
    worker = _Worker(limits, clock, position)
    channel.send(json.dumps({"layers": layers, "refusal": worker.load(program)}).encode())
    while True:
        channel.send(worker.run(*pickle.loads(channel.receive())).encode())


def _run_tests_by_host(channel: Channel) -> Callable[..., list[bool]]:
    """A worker cannot start a process, so its `run_tests` asks the host to."""

    def run_tests(code: str, tests: list[str], entry_point: str = "") -> list[bool]:
        tests = require_tests(code, tests, entry_point)
        request = json.dumps({"code": code, "tests": tests, "entry_point": entry_point}).encode()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])
        try:
            channel.send(request)
            passed: list[bool] | RuntimeError = pickle.loads(channel.receive())
        except BaseException:  # Half an exchange would leave the two sides out of step.
            os._exit(1)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
        if isinstance(passed, RuntimeError):
            raise passed
        return passed

    return run_tests


class _Worker:
    def __init__(self, limits: Limits, clock: Clock, position: memoryview) -> None:
        self._limits = limits
        self._clock = clock
        self._position = position
        self._functions: list[Callable[..., Any]] = []
        self._failures: list[tuple[int, str, str]] = []
        self._cut_short = False

    def load(self, program: Program) -> str | None:
        """Run the program's top level. Returns what is wrong with it, if anything is."""
        seconds = max(self._limits.seconds, _MIN_TOP_LEVEL_SECONDS)
        try:
            self._clock.allow(_COMPILE_SECONDS)
            code = compile_program(program)
            self._clock.allow(seconds)
            self._functions = run_top_level(code, program.functions)
        except LoadError as error:
            return str(error)
        except BaseException as error:
            if not self._clock.expired:
                return f"the top level failed: {self._explain(error).message}"
        if self._clock.expired:
            return f"the top level {timed_out(seconds).message}; move that work into a function"
        return None

    def run(self, as_checks: bool, rows: list[bytes], skipped: set[int]) -> str:
        """The reply to a batch: a value for each call, row by row, and the calls that failed.

        It stops after a row that ran out of time or memory, so that the host can drop a check or
        replace this worker before the next row.
        """
        self._clock.allow(self._limits.seconds)
        self._failures, self._cut_short = [], False
        if as_checks:
            values = encode_check_values(self._run_checks(rows, skipped))
        else:
            values = f"[{','.join(self._run_function(rows))}]"
        return f'{{"values":{values},"failures":{"".join(_encode(self._failures, 0))}}}'

    def _run_checks(self, rows: list[bytes], skipped: set[int]) -> list[bool | float | None]:
        checks: list[Callable[..., Any]] = [
            _skip if index in skipped else check for index, check in enumerate(self._functions)
        ]
        clock, position = self._clock, self._position
        values: list[bool | float | None] = []
        for row in rows:
            query, output, context = pickle.loads(row)
            fresh_context = copier(context)
            for index, check in enumerate(checks, len(values)):
                position[0] = index
                try:
                    value = check(query, output, fresh_context())
                    kind = type(value)
                    if kind is not bool and not (kind is float and value - value == 0.0):
                        value = _as_number(value)
                    if clock.expired:
                        raise TimeoutError
                except BaseException as error:
                    value = None
                    self._fail(index, error)
                values.append(value)
            if self._cut_short:
                break
        return values

    def _run_function(self, rows: list[bytes]) -> list[str]:
        function = self._functions[0]
        values = []
        for index, row in enumerate(rows):
            self._position[0] = index
            try:
                values.append(_as_json(function(*pickle.loads(row))))
                if self._clock.expired:
                    raise TimeoutError
            except BaseException as error:
                values[index:] = ["null"]
                self._fail(index, error)
                if self._cut_short:
                    break
        return values

    def _fail(self, index: int, error: BaseException) -> None:
        failure = self._explain(error)
        self._failures.append((index, failure.kind, failure.message))
        self._cut_short |= failure.kind in ("timeout", "memory")
        self._clock.allow(self._limits.seconds)

    def _explain(self, error: BaseException) -> Failure:
        if self._clock.expired:
            return timed_out(self._limits.seconds)
        if isinstance(error, MemoryError):
            return out_of_memory(self._limits)
        if isinstance(error, _WrongType):
            return Failure("type", str(error))
        return Failure("error", describe(error))


def _skip(query: str, output: str, context: Any) -> None:
    """Holds the place of a check whose result the host already knows."""


def _as_number(value: Any) -> float | None:
    if value is None:
        return None
    found = f"a value of type {type(value).__name__}"
    if isinstance(value, (int, float, Fraction, Decimal)):
        try:
            number = float(value)
        except (OverflowError, ValueError):
            number = math.inf
        if math.isfinite(number):
            return number
        found = str(number)
    raise _WrongType(f"returned {found}; a check must return a bool, a finite number or None")


def _as_json(value: Any) -> str:
    try:
        return "".join(_encode(value, 0))
    except (TypeError, ValueError, RecursionError) as error:
        raise _WrongType(f"returned something that is not a JSON value: {error}") from None
