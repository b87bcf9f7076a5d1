"""A check as a typed tree of calls, which can be evaluated here or written out by `export`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from autopyverifier.rows import Row

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class _NoValue(Exception):
    """A required step gave None."""


class Expr(Generic[T_co]):
    """Something that has a value on each row."""

    def on(self, query: str, reply: str, context: dict[str, Any]) -> T_co | None:
        """The value, or None if a required step has none."""
        try:
            value: T_co = _value(self, {"query": query, "reply": reply, "context": context})
        except _NoValue:
            return None
        return value

    def walk(self) -> Iterator["Expr[Any]"]:
        """Every node of the tree, each after those that it needs."""
        for argument in getattr(self, "arguments", ()):
            if isinstance(argument, Expr):
                yield from argument.walk()
        yield self


@dataclass(frozen=True, eq=False)
class Input(Expr[T_co]):
    """One of a check's three arguments."""

    name: str


QUERY = Input[str]("query")
REPLY = Input[str]("reply")
CONTEXT = Input[dict[str, Any]]("context")


@dataclass(frozen=True, eq=False)
class Table(Expr[T_co]):
    """A constant with a name of its own, such as `LABELS`."""

    name: str
    value: T_co


@dataclass(frozen=True, eq=False)
class Mined(Expr[T_co]):
    """A table that is fitted to labelled rows, and again without each fold.

    It is the only way by which a label can reach a check.
    """

    name: str
    fit: Callable[[Sequence[Row]], T_co]


@dataclass(frozen=True, eq=False)
class Call(Expr[T_co]):
    """A function of other nodes, of JSON constants and of functions."""

    function: Callable[..., T_co]
    arguments: tuple[Any, ...]
    name: str = ""
    """The variable that holds the result. A call without one is written in place."""
    is_required: bool = False


def _value(node: Any, inputs: dict[str, Any]) -> Any:
    match node:
        case Input(name):
            return inputs[name]
        case Table(_, value):
            return value
        case Mined():
            raise ValueError("A mined table has a value only once its check is written.")
        case Call(function, arguments, _, is_required):
            result = function(*(_value(argument, inputs) for argument in arguments))
            if result is None and is_required:
                raise _NoValue
            return result
    return node


def call(function: Callable[..., T], /, *arguments: Any) -> Call[T]:
    """A call to a function of the toolkit, of Python itself, or at the top level of any module."""
    return Call(function, arguments)


def named(step: Call[T], name: str) -> Call[T]:
    """The same call, on a line of its own."""
    return replace(step, name=name)


def required(step: Call[Any], name: str) -> Call[Any]:
    """A named step. Where it gives None, so does the check."""
    return replace(step, name=name, is_required=True)


@dataclass(frozen=True)
class Blueprint:
    """One check, before it is written out."""

    name: str
    """Without `check_`."""
    summary: str
    """A statement that is true when the check is, or a noun phrase for what it measures."""
    value: Expr[float | None]
    stand_in: bool = False
    """It only goes with the label, as length, wording and overlap do."""

    @property
    def is_mined(self) -> bool:
        return any(isinstance(node, Mined) for node in self.value.walk())
