"""A Python function as a judge."""

import asyncio
import inspect
import numbers
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from functools import cache, partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.judge import Judgement
from autopyverifier.llm import Usage
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

Function = Callable[[str, str, dict[str, Any]], Any]


class Called:
    """Scores from `function(query, output, context)`, which may be async.

    It returns a bool or a score from 0 to 1. Anything else, or an exception, is that row's error.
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
        self._calls = 0
        _check_signature(function, self._name)

    @property
    def usage(self) -> Usage:
        return Usage(calls=self._calls)

    def __call__(self, row: Row) -> Judgement:
        self._calls += 1
        try:
            result = self.function(row.query, row.output, dict(row.context))
            if inspect.isawaitable(result):
                result = _wait_for(result)
        except Exception as error:
            return Judgement(None, error=f"{self._name} raised {type(error).__name__}: {error}")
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
    spec = spec_from_file_location(f"_autopyverifier_judge_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"The judge's file {path} does not exist: check the path.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    if str(path.parent) not in sys.path:  # It may import its neighbours, as a script can.
        sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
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

    with _STARTING.setdefault(os.getpid(), threading.Lock()):
        loop = _event_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(wait(), loop).result()


_STARTING: dict[int, threading.Lock] = {}


@cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since an async client stays bound to the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
