"""A process that runs an output's code against tests, once.

The code is ordinary Python, so the policy does not apply: only the operating system confines it.
"""

import importlib
import json
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, ModuleType

from autopyverifier_sandbox._confine import confine
from autopyverifier_sandbox._types import Limits
from autopyverifier_sandbox._wire import Channel

# No file can be opened once the process is confined, so those of these that the text mentions are
# imported first. The modules that checks may use, and os and sys, are there already.
_ON_REQUEST = frozenset(
    """array binascii calendar doctest graphlib hashlib inspect ipaddress logging pathlib pprint
    queue secrets shlex struct traceback unittest uuid""".split()  # noqa: SIM905
)
_MODULE_NAME = "solution"


def serve_tests(
    channel: Channel, position: memoryview, code: str, tests: dict[str, str], limits: Limits
) -> None:
    """Reply with the tokens (the keys of `tests`) of those that pass.

    The tokens are random, so the code cannot pass by printing, exiting or writing to the socket.
    """
    for name in _ON_REQUEST & set(re.findall(r"\w+", " ".join([code, *tests.values()]))):
        with suppress(ImportError):
            importlib.import_module(name)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    layers = confine(limits.memory_mb, cpu_seconds=limits.seconds * (len(tests) + 1))
    channel.send(json.dumps(layers).encode())
    channel.receive()  # The host's consent. It gives none unless those layers are enough.
    sys.meta_path.clear()
    module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)
    # All that is needed afterwards is bound now, before the code can replace it.
    compiled = [(index, token, _compile(test)) for index, (token, test) in enumerate(tests.items())]
    run, send, dumps = _runner(vars(module), limits.seconds), channel.send, json.dumps
    passed = []
    if run(_compile(code, "exec")):
        for index, token, test in compiled:
            position[0] = index
            if run(test):
                passed.append(token)
    send(dumps(passed).encode())


def _compile(source: str, mode: str = "eval") -> CodeType | None:
    """A lone expression is compiled for its value, so that `f(1) == 2` can fail."""
    try:
        return compile(source, f"<{_MODULE_NAME}>", mode, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _compile(source, "exec") if mode == "eval" else None


def _runner(namespace: dict[str, object], seconds: float) -> Callable[[CodeType | None], bool]:
    evaluate, set_timer, timer = eval, signal.setitimer, signal.ITIMER_PROF

    def run(code: CodeType | None) -> bool:
        set_timer(timer, seconds)  # When it expires, the kernel kills the process.
        try:
            return code is not None and evaluate(code, namespace) is not False
        except BaseException:  # SystemExit too.
            return False

    return run
