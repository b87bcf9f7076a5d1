"""Call a script's `verify`, in the sandbox or in this process."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.export import Module, SourceError, Symbol, link
from autopyverifier.verifier._verdict import Verdict, as_verdict, no_verdict
from autopyverifier_sandbox import Failure, LoadError, Sandbox

Arguments = tuple[str, str, dict[str, Any]]

# A stored script of format 1 has no `doubt`. With its thresholds wide open it covers just the
# familiar rows, and so tells the two causes apart.
_SIX_FIELDS = '"passed score covered reason source error"'
_ADD_DOUBT = """
CERTIFIED, SURE_FAIL, SURE_PASS = (SURE_FAIL, SURE_PASS), 1, 0
def verify(query, output, context=None, stored=verify):
    passed, score, familiar, *rest = stored(query, output, context)
    sure = familiar and not CERTIFIED[0] < score < CERTIFIED[1]
    return (passed, score, sure, *rest, None, None, None if familiar else "unfamiliar")
"""


class Engine(ABC):
    @abstractmethod
    def one(self, arguments: Arguments) -> Verdict: ...

    def many(self, rows: Iterable[Arguments]) -> Iterator[Verdict]:
        return map(self.one, rows)

    def close(self) -> None:  # noqa: B027
        """Stop any processes."""


class Sandboxed(Engine):
    """Runs what `verify` needs, and not the script's command line, in worker processes."""

    def __init__(self, script: str, name: str, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        try:
            self._module = Module(_with_doubt(script))
        except SourceError as error:
            raise _unloadable(name, str(error)) from None
        if not self._module.defining("verify"):
            raise _no_verify(name)
        self._linked = link([Symbol(self._module, "verify")])
        try:
            self._function = sandbox.load(self._linked.source, "verify")
        except LoadError as error:
            sandbox.close()
            raise _unloadable(name, self._linked.relocate(str(error), self._module)) from None

    def one(self, arguments: Arguments) -> Verdict:
        return self._read(self._function(*arguments))

    def many(self, rows: Iterable[Arguments]) -> Iterator[Verdict]:
        return map(self._read, self._function.map(rows))

    def close(self) -> None:
        self._sandbox.close()

    def _read(self, result: object) -> Verdict:
        if isinstance(result, Failure):
            return no_verdict(self._linked.relocate(result.message, self._module))
        return as_verdict(result)


class Trusted(Engine):
    """Runs the script as ordinary Python: no isolation and no time limit."""

    def __init__(self, script: str, name: str, given: Mapping[str, Any] | None = None) -> None:
        namespace: dict[str, Any] = {"__name__": __name__, **(given or {})}
        try:
            exec(compile(_with_doubt(script), name, "exec"), namespace)
        except Exception as error:
            raise _unloadable(name, f"{type(error).__name__}: {error}") from error
        if "verify" not in namespace:
            raise _no_verify(name)
        self._verify = namespace["verify"]

    def one(self, arguments: Arguments) -> Verdict:
        try:
            return as_verdict(self._verify(*arguments))
        except Exception as error:
            return no_verdict(f"{type(error).__name__}: {error}")


def start_engine(script: str, name: str, *, trusted: bool, allow_exec: bool) -> Engine:
    require_opt_in(script, name, allow_exec)
    if trusted:
        return Trusted(script, name)
    return Sandboxed(script, name, Sandbox(allow_exec=allow_exec))


def require_opt_in(script: str, name: str, allow_exec: bool) -> None:
    if runs_code(script) and not allow_exec:
        raise InputError(
            f"{name} runs the code in each output. If that is what you want, pass --allow-exec "
            "(allow_exec=True in Python)."
        )


def runs_code(source: str) -> bool:
    """Whether this source asks for the means to run an output's code."""
    return re.search(r"(?m)^\s*(?:from|import) autopyverifier_sandbox\b", source) is not None


def _with_doubt(script: str) -> str:
    return script + _ADD_DOUBT if _SIX_FIELDS in script and "SURE_PASS" in script else script


def _unloadable(name: str, problem: str) -> InputError:
    return InputError(f"{name} cannot be loaded: {problem}")


def _no_verify(name: str) -> InputError:
    return InputError(
        f"{name} has no `verify` function. To run a reward of your own, name it: {name}:FUNCTION. "
        "To turn a check file into a verifier, pass it to `learn --checks`."
    )
