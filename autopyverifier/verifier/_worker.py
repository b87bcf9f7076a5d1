"""The process in which a trusted verifier runs under a time limit.

Each call has the main thread, which libraries that time out by signal need.
"""

import asyncio
import faulthandler
import inspect
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.export import Module
from autopyverifier.rows import Columns
from autopyverifier.verifier._engine import Engine, execute, in_process
from autopyverifier.verifier._reward import RewardCall, no_such_function, reached_code
from autopyverifier.verifier._timed import LOADING_SECONDS, Program


def main() -> None:
    # The reward's own reading and printing, and its forks, must not touch the pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=replies.close)

    def receive(seconds: float) -> Any:
        """The watchdog is a C thread, so it stops any code, even if the host has died."""
        request = pickle.load(requests)
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        return request

    def reply(value: object) -> None:
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(value, replies)
        replies.flush()

    program = receive(LOADING_SECONDS)
    try:
        engine, columns = _load(program)
    except InputError as error:
        reply(error)
        return
    reply(columns)
    while requests.peek():
        reply(engine.one(receive(program.time_limit)))


def _load(program: Program) -> tuple[Engine, Columns]:
    """From the source that the host read, since on another machine the file may not exist."""
    source, file, name, _ = program
    sys.path.insert(0, str(Path(file).parent))
    if name is None:
        return in_process(source, file), Columns()
    module = sys.modules["own_reward"] = ModuleType("own_reward")
    module.__file__ = file
    execute(source, file, vars(module))
    function = getattr(module, name, None)
    if not callable(function):
        raise no_such_function(file, name, Module(source))

    def reward(*arguments: Any, **named: Any) -> Any:
        result = function(*arguments, **named)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    # Unlike the sandbox, this can look at a function that is imported, or made by a call.
    code = reached_code(Module(source), name)
    if getattr(function, "__module__", None) != module.__name__:
        with suppress(OSError, TypeError):
            code += inspect.getsource(getattr(function, "func", function))
    every = inspect.signature(function).parameters.values()
    named = [p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    required = [p.name for p in named if p.default is p.empty]
    more = "".join(p.name for p in every if p.kind is p.VAR_KEYWORD)
    call = RewardCall(name, [p.name for p in named], required, more, code)
    return in_process(call.as_verify("reward"), file, reward=reward), call.columns


if __name__ == "__main__":
    main()
