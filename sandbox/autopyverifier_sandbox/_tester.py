"""The two processes of a test run: one holds an output's code, and the other its tests.

Both are ordinary Python, so the policy does not apply: only the operating system confines them.
The code never sees the tests, and cannot reach the process that decides whether they passed.
"""

import ast
import builtins
import importlib
import json
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any, NoReturn

from autopyverifier_sandbox._confine import confine
from autopyverifier_sandbox._discovery import names_read, run_defined
from autopyverifier_sandbox._peer import Peer
from autopyverifier_sandbox._types import Limits
from autopyverifier_sandbox._values import CODE_MODULE, TEST_MODULE
from autopyverifier_sandbox._wire import Channel

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def serve_code(
    channel: Channel, _: memoryview, code: str, modules: list[str], limits: Limits, tests: int
) -> None:
    """Run the code, hand over its names, and then do what the tests ask of it."""
    _lock_down(channel, modules, limits, tests)
    module = sys.modules[CODE_MODULE] = ModuleType(CODE_MODULE)

    def load() -> tuple[list[str], Callable[..., Any], Callable[[], None]]:
        _wind(limits)
        exec(compile(code, f"<{CODE_MODULE}>", "exec", dont_inherit=True), vars(module))
        names = [name for name in vars(module) if not name.startswith("__")]
        return names, lambda name: getattr(module, name), lambda: _wind(limits)

    peer = Peer(channel, is_trusted=True)
    peer.reply(load, [])
    peer.wait([])


def serve_tests(
    channel: Channel,
    position: memoryview,
    tests: list[str],
    modules: list[str],
    limits: Limits,
    entry_point: str,
) -> None:
    """Reply with each test's result: a bool, or the reason why it has none."""
    _lock_down(channel, modules, limits, len(tests))
    channel.send(b"null")
    session = _Session(Peer(channel, is_trusted=False), tests, entry_point)
    _wind(limits)
    loaded = session.outcome(session.connect)
    results = [loaded] * len(tests)
    for index, tree in enumerate(session.trees if loaded is True else []):
        position[0] = index
        _wind(limits)
        results[index] = tree is not None and session.outcome(session.run, tree)
    channel.send(json.dumps(results).encode())


def _lock_down(channel: Channel, modules: list[str], limits: Limits, tests: int) -> None:
    # The filter of system calls holds for one thread, so NumPy must start no other.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for name in modules:
        with suppress(ImportError):
            importlib.import_module(name)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    layers = confine(limits.memory_mb, cpu_seconds=limits.seconds * (tests + 1))
    channel.send(json.dumps(layers).encode())
    channel.receive()  # The host's consent. It gives none unless those layers are enough.
    sys.meta_path.clear()


def _wind(limits: Limits) -> None:
    signal.setitimer(signal.ITIMER_PROF, limits.seconds)  # Then the kernel kills the process.


class _RunnerCalled(BaseException):
    """A text has called `unittest.main` or `pytest.main`, so all its tests are defined."""


def _stop_at_runner(*arguments: object, **keywords: object) -> NoReturn:
    raise _RunnerCalled


class _Builtins(dict[str, Any]):
    """Python's own names, and after them the code's, which are fetched at each use."""

    def __init__(self, names: list[str], fetch: Callable[[str], Any]) -> None:
        super().__init__(vars(builtins))
        self._names, self.fetch = names, fetch

    def __missing__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        return self.fetch(name)


class _Session:
    """Tests that share one namespace, in which the code's names can be read."""

    def __init__(self, peer: Peer, tests: list[str], entry_point: str) -> None:
        self._peer, self._entry_point = peer, entry_point
        self._text = "\n".join(tests)
        self.trees = list(map(_parse, tests))
        self._read = set().union(*map(names_read, filter(None, self.trees)))
        sys.modules[TEST_MODULE] = ModuleType(TEST_MODULE)
        self._namespace = vars(sys.modules[TEST_MODULE])
        for runner in ("unittest", "pytest"):
            if runner in sys.modules:
                vars(sys.modules[runner])["main"] = _stop_at_runner

    def connect(self) -> None:
        names, fetch, self._wind_code = self._peer.wait([])
        scope = self._namespace["__builtins__"] = self._scope = _Builtins(names, fetch)
        used = self._read.intersection(names)
        # The task may be to write `sum`. Otherwise the code must not redefine what tests rely on.
        tested = {self._entry_point} if used - scope.keys() else used
        for name in tested & used & scope.keys():
            del scope[name]
        for name in (used - tested) & sys.modules.keys():
            if re.search(rf"\b{name}\.", self._text):
                scope[name] = sys.modules[name]
        module = sys.modules[CODE_MODULE] = ModuleType(CODE_MODULE)
        public = [name for name in names if name not in scope]
        vars(module).update(__getattr__=fetch, __all__=public)

    def run(self, tree: ast.Module) -> None:
        self._wind_code()
        match tree.body:
            case [ast.Expr(value)]:
                lone = compile(ast.Expression(value), "<test>", "eval", dont_inherit=True)
                with suppress(_RunnerCalled):
                    result = eval(lone, self._namespace)
                    if type(result).__name__ in ("bool", "bool_") and not result:
                        raise AssertionError
                return
        tree.body = list(map(_asserted, tree.body))
        with suppress(_RunnerCalled):
            exec(compile(tree, "<test>", "exec", dont_inherit=True), self._namespace)
        run_defined(tree, self._namespace, self._read, self._candidate, self._peer.give_up)

    def outcome(self, action: Callable[..., None], *arguments: object) -> bool | str:
        self._peer.doubt = ""
        try:
            action(*arguments)
        except ModuleNotFoundError as error:
            return f"{error} in the sandbox"
        except NameError as error:
            if any(f"'{name}'" in str(error) for name in self._namespace):
                return f"the code uses a name that only the tests define ({error})"
            return self._peer.doubt or False
        except BaseException:  # SystemExit too.
            return self._peer.doubt or False
        return self._peer.doubt or True

    def _candidate(self) -> Any:
        if not self._entry_point:
            self._peer.give_up("it is not known which function `check` is to test")
        return self._scope.fetch(self._entry_point)


def _parse(test: str) -> ast.Module | None:
    with suppress(*_UNPARSABLE):
        return ast.parse(test)
    return None


def _asserted(statement: ast.stmt) -> ast.stmt:
    """A comparison on a line of its own is meant to hold."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Compare):
        return ast.copy_location(ast.Assert(statement.value, None), statement)
    return statement
