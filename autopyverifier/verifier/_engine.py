"""Call a script's `verify`, in the sandbox or in this process."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.export import Module, SourceError, Symbol, link
from autopyverifier.verifier._verdict import Verdict, as_verdict, no_verdict
from autopyverifier_sandbox import Failure, LoadError, Sandbox

Arguments = tuple[str, str, dict[str, Any]]

# A stored script of format 1 has no `doubt`. With its thresholds wide open it covers just the
# familiar rows, and so tells the two causes apart.
_SIX_FIELDS = r"""(?s)SURE_PASS.*["']passed score covered reason source error["']"""
_ADD_DOUBT = """
CERTIFIED, SURE_FAIL, SURE_PASS = (SURE_FAIL, SURE_PASS), 1, 0
def verify(query, output, context=None, stored=verify):
    passed, score, familiar, *rest = stored(query, output, context)
    sure = familiar and not CERTIFIED[0] < score < CERTIFIED[1]
    return (passed, score, sure, *rest, None, None, None if familiar else "unfamiliar")
"""
_NO_VERIFY = (
    "it has no `verify` function. Name a reward of your own as FILE.py:FUNCTION, and pass a check "
    "file to `learn --checks`."
)


class Engine:
    """Runs a function in this process: no isolation and no time limit."""

    def __init__(self, verify: Callable[..., Any]) -> None:
        self._verify = verify

    def one(self, arguments: Arguments) -> Verdict:
        try:
            return as_verdict(self._verify(*arguments))
        except Exception as error:
            return no_verdict(f"{type(error).__name__}: {error}")

    def many(self, rows: Iterable[Arguments]) -> Iterator[Verdict]:
        return map(self.one, rows)

    def close(self) -> None:
        """Stop any processes."""


class Sandboxed(Engine):
    """Runs what `verify` needs, and not the script's command line, in worker processes."""

    def __init__(self, script: str, name: str, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._module = read_module(_with_doubt(script), name)
        if not self._module.defining("verify"):
            raise unloadable(name, _NO_VERIFY)
        self._linked = link([Symbol(self._module, "verify")])
        try:
            self._function = sandbox.load(self._linked.source, "verify")
        except LoadError as error:
            sandbox.close()
            raise unloadable(name, self._linked.relocate(str(error), self._module)) from None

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


def in_process(script: str, name: str, **given: object) -> Engine:
    """Run a script as ordinary Python, which finds the `given` names defined."""
    namespace: dict[str, Any] = {"__name__": __name__, **given}
    execute(_with_doubt(script), name, namespace)
    if "verify" not in namespace:
        raise unloadable(name, _NO_VERIFY)
    return Engine(namespace["verify"])


def execute(source: str, name: str, namespace: dict[str, Any]) -> None:
    try:
        exec(compile(source, name, "exec"), namespace)
    except (Exception, SystemExit) as error:
        raise unloadable(name, f"{type(error).__name__}: {error}") from error


def read_module(source: str, name: object) -> Module:
    try:
        return Module(source)
    except SourceError as error:
        raise unloadable(name, error) from None


def unloadable(name: object, problem: object) -> InputError:
    return InputError(f"{name} cannot be loaded: {problem}")


def require_opt_in(script: str, name: object, allow_exec: bool) -> None:
    if runs_code(script) and not allow_exec:
        raise InputError(
            f"{name} runs the code in each output. If that is what you want, pass --allow-exec "
            "(allow_exec=True in Python)."
        )


def runs_code(source: str) -> bool:
    """Whether this source asks for the means to run an output's code."""
    return bool(re.search(r"(?m)^\s*(?:from|import) autopyverifier_sandbox\b", source))


def _with_doubt(script: str) -> str:
    return script + _ADD_DOUBT if re.search(_SIX_FIELDS, script) else script
