"""A Python function as a judge."""

import asyncio
import inspect
import numbers
import sys
import threading
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.hybrid._source import source_of
from autopyverifier.judge import Judgement
from autopyverifier.llm import Usage
from autopyverifier.llm._workers import PerProcess
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

Function = Callable[[str, str, dict[str, Any]], Any]


class Called:
    """Scores from `function(query, output, context)`, which may be async.

    It returns a bool or a score from 0 to 1. Anything else, or an exception, is that row's error.
    That is an outage if the function then fails on the last row that it could judge.
    Up to `concurrency` calls run at once, on threads. Coroutines share one event loop.
    """

    calls_per_row = 1
    uses: tuple[str, ...] = ()

    def __init__(self, function: Function, *, concurrency: int = 8) -> None:
        if not isinstance(concurrency, int) or concurrency < 1:
            raise InputError(f"concurrency must be at least 1; got {concurrency!r}.")
        self.function, self.concurrency = function, concurrency
        self._name = _name_of(function)
        self.identity: dict[str, Any] = {"function": self._name}
        self.source = source_of(function)
        self._calls = 0
        self._control: Row | None = None
        _check_signature(function, self._name)

    @property
    def usage(self) -> Usage:
        return Usage(calls=self._calls)

    def __call__(self, row: Row) -> Judgement:
        self._calls += 1
        judgement = self._try(row)
        if judgement.provoked:
            if self._try(self._control or replace(row, output="OK")).score is None:
                return replace(judgement, outage=True)
            judgement = self._try(row)  # The fault may have been a passing one.
        if judgement.score is not None:
            self._control = Row(*row.arguments)
        return judgement

    def _try(self, row: Row) -> Judgement:
        try:
            result = self.function(row.query, row.output, dict(row.context))
            if inspect.isawaitable(result):
                result = _wait_for(result)
        except Exception as error:
            problem = f"{self._name} raised {type(error).__name__}: {error}"
            return Judgement(None, error=problem, outage=isinstance(error, ConnectionError))
        return self._read(result)

    def __repr__(self) -> str:
        return f"Called({self._name})"

    def _read(self, result: Any) -> Judgement:
        if isinstance(result, Judgement):
            return result
        if isinstance(result, Verdict):
            score = None if result.passed is None else float(result.passed)
            return Judgement(score, error=result.error)
        value = _as_number(result)
        if value is not None and 0 <= value <= 1:
            return Judgement(value)
        problem = f"{self._name} returned {result!r:.60}: return a bool, or a score from 0 to 1."
        return Judgement(None, error=problem)


class FileFunction:
    """The function that `FILE.py:FUNCTION` names. It is the user's own code, and runs unconfined.

    A pickle holds only the name, and the file is loaded again where it is opened.
    """

    def __init__(self, name: str) -> None:
        file, _, function = name.rpartition(":")
        if not file.endswith(".py") or not function:
            raise InputError(f"Name the judge's function too: {name.rstrip(':')}:FUNCTION.")
        self._path, self._function = Path(file).absolute(), function
        self.__wrapped__ = getattr(_import(self._path), function, None)
        if not callable(self.__wrapped__):
            raise InputError(f"{file} has no function {function!r} to judge with.")

    def __call__(self, *arguments: Any) -> Any:
        assert self.__wrapped__ is not None
        return self.__wrapped__(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return FileFunction, (f"{self._path}:{self._function}",)


def names_a_file(judge: str) -> bool:
    """A model's name may hold a colon too, as in `llama3:8b`."""
    return judge.endswith(".py") or ".py:" in judge


def _import(path: Path) -> object:
    """From its source: cached bytecode misses an edit that keeps the file's size and second."""
    if not path.is_file():
        raise InputError(f"The judge's file {path} does not exist: check the path.")
    module = ModuleType(f"_autopyverifier_judge_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:  # It may import its neighbours, as a script can.
        sys.path.append(str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
    return module


def _name_of(function: Any) -> str:
    """The same whether the function was imported, or named by its file."""
    function = inspect.unwrap(function)
    while isinstance(function, partial):
        function = function.func
    if code := getattr(function, "__code__", None):
        return f"{Path(code.co_filename).name}:{function.__qualname__}"
    return type(function).__qualname__


def _check_signature(function: Function, name: str) -> None:
    try:
        inspect.signature(function).bind("query", "output", {})
    except ValueError:  # Compiled functions may not state their parameters.
        return
    except TypeError as error:
        raise InputError(
            f"A judge is called with (query, output, context), which {name} cannot take: {error}."
        ) from None


def _as_number(result: Any) -> float | None:
    """Python's numbers and bools, NumPy's, and a tensor of one element."""
    if hasattr(result, "item") and getattr(result, "shape", None) in ((), (1,)):
        result = result.item()
    return float(result) if isinstance(result, numbers.Real) else None


def _wait_for(awaitable: Awaitable[Any]) -> Any:
    async def wait() -> Any:
        return await awaitable

    return asyncio.run_coroutine_threadsafe(wait(), _LOOP.get()).result()


def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


_LOOP = PerProcess(_start_loop)
"""An async client stays bound to the loop that first used it."""
