"""The host's side of running an output's code against tests."""

import functools
import os
from collections.abc import Sequence

from autopyverifier_sandbox._launch import START_SECONDS, Launcher, Lost
from autopyverifier_sandbox._types import NO_OS_LAYER, Limits, wall_seconds


def run_tests(code: str, tests: Sequence[str]) -> list[bool]:
    """Run `code`, then each test after it, in a fresh confined process, and say which passed.

    A test is Python source, such as `assert add(1, 2) == 3`. It passes if it runs to its end within
    the limits and is not an expression whose value is False. If `code` fails, so does every test.
    Raises RuntimeError where the operating system cannot confine the process.
    """
    return run_tests_with(_launcher(), Limits(), code, require_tests(code, tests))


def require_tests(code: object, tests: object) -> list[str]:
    """The tests as a list, once it is sure that they and the code are text."""
    if not isinstance(code, str):
        raise TypeError(f"code must be a string, not {type(code).__name__}")
    if not isinstance(tests, (list, tuple)) or not all(isinstance(test, str) for test in tests):
        raise TypeError("tests must be a list of strings")
    return list(tests)


def run_tests_with(launcher: Launcher, limits: Limits, code: str, tests: list[str]) -> list[bool]:
    if not hasattr(os, "fork"):
        raise RuntimeError(NO_OS_LAYER)
    tokens = [os.urandom(16).hex() for _ in tests]
    left = dict(zip(tokens, map(str, tests), strict=True))
    retried = False
    while left:
        process = launcher.start()
        try:
            if "seccomp" not in process.ask(("tests", str(code), left, limits), START_SECONDS):
                raise RuntimeError(NO_OS_LAYER)
            passed = process.ask("go", wall_seconds(limits))
        except Lost as lost:
            if lost.killed and not retried:
                retried = True
            elif 0 <= process.position < len(left):  # That test ended the process. Try the rest.
                del left[list(left)[process.position]]
            else:
                break
        else:
            return [isinstance(passed, list) and token in passed for token in tokens]
        finally:
            process.end()
    return [False] * len(tests)


@functools.cache
def _launcher() -> Launcher:
    return Launcher(hash_seed=0)
