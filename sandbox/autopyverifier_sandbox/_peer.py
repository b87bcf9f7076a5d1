"""Calls between the process of an output's code and that of its tests, in both directions."""

import io
import json
import operator
import pickle
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any, NoReturn

from autopyverifier_sandbox._values import Values
from autopyverifier_sandbox._wire import Channel

_OWN_OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": operator.call,
    "getattr": getattr,
    "setattr": setattr,
    "instancecheck": lambda kind, value: isinstance(value, kind),
    "enter": lambda manager: manager.__enter__(),
    "exit": lambda manager, kind, error, _: manager.__exit__(kind, error, None),
    **{f.__name__: f for f in (abs, bool, float, hash, int, iter, len, next, repr, round, str)},
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "delitem", "mul", "neg")},
}
# These could show an object the value that a test expects, and let it agree.
_COMPARISONS = {
    name: getattr(operator, f"__{name}__")
    for name in ("eq", "lt", "le", "gt", "ge", "add", "sub", "truediv", "and", "or", "matmul")
}
_OPERATIONS = _OWN_OPERATIONS | _COMPARISONS | {"contains": operator.contains}
_INTERNAL = ("_", "gi_", "cr_", "ag_", "f_", "tb_")


class Peer:
    """The other process, reached through the host. Only a trusted one sees private names."""

    def __init__(self, channel: Channel, *, is_trusted: bool) -> None:
        self._channel = channel
        self._is_trusted = is_trusted
        self._values = Values(lambda handle: Remote(self, handle))
        self.doubt = ""
        """Why the test under way can neither pass nor fail, if it cannot."""

    def give_up(self, reason: str) -> NoReturn:
        self.doubt = reason
        raise NotImplementedError(reason)

    def send(self, *message: Any) -> None:
        text = json.dumps(self._values.encode(list(message)))
        self._channel.send(json.dumps(text).encode())

    def ask(self, operation: str, handle: int, arguments: list[Any], keywords: Any) -> Any:
        try:
            self.send("ask", operation, handle, arguments, keywords)
        except RecursionError:
            self.give_up("a value holds itself, or is nested too deeply to be passed")
        return self.wait(arguments)

    def wait(self, arguments: list[Any]) -> Any:
        """Answer the other side's requests until it returns or raises."""
        while True:
            kind, *parts = self._values.decode(json.loads(pickle.loads(self._channel.receive())))
            if kind == "ask":
                self._answer(*parts)
                continue
            if kind == "doubt":
                self.give_up(str(parts[0]))
            result, changed, printed = parts
            sys.stdout.write(printed)
            for argument, now in zip(arguments, changed, strict=False):
                _update(argument, now)
            if kind == "raise":
                raise result
            return result

    def reply(self, action: Callable[[], Any], arguments: list[Any]) -> None:
        """Send what `action` returns or raises, what it prints, and what became of `arguments`."""
        with redirect_stdout(io.StringIO()) as printed:
            try:
                kind, result = "return", action()
            except BaseException as error:
                kind, result = "raise", error
        try:
            self.send(kind, result, arguments, printed.getvalue())
        except RecursionError:
            self.send("doubt", "a value holds itself, or is nested too deeply to be passed")

    def _answer(self, operation: str, handle: int, arguments: list[Any], keywords: Any) -> None:
        def act() -> Any:
            is_private = operation.endswith("attr") and arguments[0].startswith(_INTERNAL)
            if is_private and not self._is_trusted:
                raise AttributeError(arguments[0])
            return _OPERATIONS[operation](self._values.own[handle], *arguments, **keywords)

        self.reply(act, arguments)


def _update(argument: Any, now: Any) -> None:
    """Repeat here what a function did to its copy of an argument."""
    if isinstance(argument, dict | set):
        argument.clear()
        argument.update(now)
    elif isinstance(argument, list | bytearray):
        argument[:] = now
    elif type(argument).__name__ == "ndarray":
        with suppress(ValueError):  # It is read-only, so nothing was meant to change it.
            argument[...] = now


class Remote:
    """Stands for an object in the other process. It never equals a plain value."""

    __slots__ = ("_remote",)
    _remote: tuple[Peer, int]

    def __init__(self, peer: Peer, handle: int) -> None:
        object.__setattr__(self, "_remote", (peer, handle))

    def __eq__(self, other: object) -> bool:
        if not _ask(self, "eq", other):
            return False
        if isinstance(other, Remote):
            return True
        if _ask(self, "eq", "a value that nothing should equal"):
            return False
        return _peer(self).give_up("an object of the code's own says that it equals a plain value")

    def __contains__(self, item: object) -> bool:
        if _ask(self, "getattr", "__iter__", None):
            return any(item == each for each in _ask(self, "iter"))
        return bool(_ask(self, "contains", item))

    def __mro_entries__(self, bases: object) -> NoReturn:
        _peer(self).give_up("a class cannot inherit from one in another process")


def _peer(remote: Remote) -> Peer:
    return remote._remote[0]


def _ask(remote: Remote, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
    handle = remote._remote[1]
    return _peer(remote).ask(operation, handle, list(arguments), keywords)


def _forwarded(operation: str) -> Callable[..., Any]:
    def method(remote: Remote, /, *arguments: Any, **keywords: Any) -> Any:
        if operation in _COMPARISONS and not isinstance(arguments[0], Remote):
            _peer(remote).give_up("an object of the code's own is combined with a plain value")
        if operation == "exit":
            arguments = (*arguments[:2], None)  # A traceback would lead to the test's variables.
        return _ask(remote, operation, *arguments, **keywords)

    return method


for _name in _OPERATIONS.keys() - {"eq", "contains"}:
    setattr(Remote, f"__{_name}__", _forwarded(_name))
