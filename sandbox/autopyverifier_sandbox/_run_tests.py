"""The host's side of running an output's code against tests."""

import functools
import os
import re
from collections.abc import Sequence

from autopyverifier_sandbox._launch import START_SECONDS, Launcher, Lost, Process
from autopyverifier_sandbox._types import NO_OS_LAYER, Limits, Undecided, wall_seconds

# No file can be opened once a process is confined, so those of these that the text mentions are
# imported first. The modules that checks may use, and os and sys, are there already.
_ON_REQUEST = """
    array binascii calendar doctest graphlib hashlib inspect ipaddress logging pathlib pprint queue
    secrets shlex struct traceback unittest unittest.mock uuid pytest
    numpy numpy.fft numpy.linalg numpy.polynomial numpy.random numpy.testing
"""
_USED_BY_NUMPY = ["numpy.ma", "numpy.rec", "numpy._core._methods"]


def run_tests(code: str, tests: Sequence[str], entry_point: str = "") -> list[bool]:
    """Run `code` in a fresh confined process and the tests in another, and say which passed.

    A test is Python source, such as `assert add(1, 2) == 3`. It passes if it, and any test function
    or class that it defines, runs to its end within the limits and is not a comparison that is
    false. `check(candidate)` gets the function named `entry_point`. If `code` fails, so does every
    test. Raises Undecided if no test failed but one could not be run, and RuntimeError where the
    operating system cannot confine the processes.
    """
    tests = require_tests(code, tests, entry_point)
    return run_tests_with(_launcher(), Limits(), code, tests, entry_point)


def require_tests(code: object, tests: object, entry_point: object) -> list[str]:
    """The tests as a list, once it is sure that they and the rest are text."""
    for name, value in {"code": code, "entry_point": entry_point}.items():
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    if not isinstance(tests, (list, tuple)) or not all(isinstance(test, str) for test in tests):
        raise TypeError("tests must be a list of strings")
    return list(tests)


def run_tests_with(
    launcher: Launcher, limits: Limits, code: str, tests: list[str], entry_point: str
) -> list[bool]:
    if not hasattr(os, "fork"):
        raise RuntimeError(NO_OS_LAYER)
    code, entry_point = str(code), str(entry_point) or _main_function(code)
    modules = _mentioned_modules(" ".join([code, *tests]))
    left = dict(enumerate(map(str, tests)))
    results: dict[int, bool | str] = {}
    retried = False
    while left and not results:
        solver, tester = launcher.start(), launcher.start()
        try:
            _confine(solver, ("code", code, modules, limits, len(left)))
            _confine(tester, ("tests", list(left.values()), modules, limits, entry_point))
            results = dict(zip(left, _relay(solver, tester, limits), strict=True))
        except Lost as lost:
            if lost.killed and not retried:
                retried = True
            elif 0 <= tester.position < len(left):  # That test ended a process. Try the rest.
                del left[list(left)[tester.position]]
            else:
                break
        finally:
            solver.end()
            tester.end()
    outcomes = [results.get(index, False) for index in range(len(tests))]
    doubts = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if doubts and False not in outcomes:
        raise Undecided(f"a test could not be run: {doubts[0][:200]}")
    return [outcome is True for outcome in outcomes]


def _confine(process: Process, request: object) -> None:
    if "seccomp" not in process.ask(request, START_SECONDS):
        raise RuntimeError(NO_OS_LAYER)


def _relay(solver: Process, tester: Process, limits: Limits) -> list[bool | str]:
    """Carry messages between the two, until the tester gives its results."""
    patience = wall_seconds(limits)
    tester.ask("go", patience)
    message = "go"
    while isinstance(message, str):
        message = tester.ask(solver.ask(message, patience), patience, resume=True)
    return message


def _mentioned_modules(text: str) -> list[str]:
    words = set(re.findall(r"\w+", text))
    modules = [name for name in _ON_REQUEST.split() if words.issuperset(name.split("."))]
    return modules + _USED_BY_NUMPY if "numpy" in modules else modules


def _main_function(code: str) -> str:
    """The name of the code's function, if it has just one at its top level."""
    names = set(re.findall(r"(?m)^def ([^\W_]\w*)", code))
    return names.pop() if len(names) == 1 else ""


@functools.cache
def _launcher() -> Launcher:
    return Launcher(hash_seed=0)
