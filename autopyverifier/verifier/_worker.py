"""The process in which a trusted verifier runs under a time limit. It speaks JSON lines.

Each call has the main thread, which libraries that time out by signal need.
"""

import asyncio
import faulthandler
import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

from autopyverifier.errors import InputError
from autopyverifier.export import Module
from autopyverifier.rows import Columns
from autopyverifier.verifier._engine import Trusted
from autopyverifier.verifier._reward import RewardCall, no_such_function, reached_code
from autopyverifier.verifier._timed import LOADING_SECONDS, Program


def main() -> None:
    requests, replies = _take_pipes()
    nowhere = os.open(os.devnull, os.O_WRONLY)

    def exit_after(seconds: float) -> None:
        """The watchdog is a C thread, so it stops any code, even if the host has died."""
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)

    def reply(value: object) -> None:
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(value), file=replies, flush=True)

    program = Program(*json.loads(requests.readline()))
    exit_after(LOADING_SECONDS)
    try:
        engine, columns = _load(program)
    except InputError as error:
        reply({"error": str(error)})
        return
    reply({"columns": asdict(columns)})
    for line in requests:
        exit_after(program.time_limit)
        reply(engine.one(json.loads(line)))


def _take_pipes() -> tuple[TextIO, TextIO]:
    """The reward's own reading and printing, and its forks, must not touch them."""
    requests = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=replies.close)
    return requests, replies


def _load(program: Program) -> tuple[Trusted, Columns]:
    file = Path(program.file)
    sys.path.insert(0, str(file.parent))
    if program.function is None:
        return Trusted(program.source, program.file), Columns()
    module = _import(program.source, file)
    function = getattr(module, program.function, None)
    if not callable(function):
        defined = list(Module(program.source).functions(""))
        raise no_such_function(file, program.function, defined)
    call = _inspect_call(function, program.function, program.source)

    def reward(*arguments: Any, **named: Any) -> Any:
        result = function(*arguments, **named)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    return Trusted(call.as_verify("reward"), program.file, {"reward": reward}), call.columns


def _import(source: str, file: Path) -> ModuleType:
    """From the source that the host read, since on another machine the file may not exist."""
    module = sys.modules["own_reward"] = ModuleType("own_reward")
    module.__file__ = str(file)
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} cannot be loaded: {type(error).__name__}: {error}") from None
    return module


def _inspect_call(function: Callable[..., Any], name: str, source: str) -> RewardCall:
    """Unlike the sandbox, this can look at one that is imported, or made by a call."""
    code = reached_code(Module(source), name)
    if getattr(function, "__module__", None) != "own_reward":
        with suppress(OSError, TypeError):
            code += inspect.getsource(getattr(function, "func", function))
    parameters, required, more = [], [], ""
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            more = parameter.name
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            parameters.append(parameter.name)
            if parameter.default is parameter.empty:
                required.append(parameter.name)
    return RewardCall(name, tuple(parameters), tuple(required), more, code)


if __name__ == "__main__":
    main()
