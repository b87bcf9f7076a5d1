"""Stand-ins for library functions that would do, for a program, what the policy forbids it."""

import ast
import copy
import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from autopyverifier_sandbox._guards import (
    TYPE,
    Refused,
    guard_write,
    guarded_getattr,
    is_dunder,
    is_forbidden,
    is_inherited,
    is_own,
)


def _parse(source: Any, filename: str = "<unknown>", mode: str = "exec", **options: Any) -> Any:
    """The real one reads the named file, to quote a line of it in a SyntaxError."""
    return ast.parse(source, "<unknown>", mode, **options)


def _iter_fields(node: Any) -> Iterator[tuple[str, Any]]:
    """The real one reads whatever attributes `_fields` names."""
    for name in node._fields:
        if hasattr(node, name):
            yield name, guarded_getattr(node, name)


def _deepcopy(value: Any) -> Any:
    """The real one takes a `memo`, in which it leaves the private state of what it copied."""
    return copy.deepcopy(value)


def _wraps(wrapped: Any) -> Callable[[Any], Any]:
    """The real one copies any attributes that it is asked to, and all of `__dict__`."""

    def copy_labels(wrapper: Any) -> Any:
        for name in ("__name__", "__qualname__", "__doc__"):
            if hasattr(wrapped, name):
                setattr(guard_write(wrapper, name), name, getattr(wrapped, name))
        return wrapper

    return copy_labels


def _total_ordering(cls: Any) -> Any:
    """The real one would add methods to a library's class."""
    return functools.total_ordering(guard_write(cls, "__lt__"))


def _dataclass(cls: Any = None, /, **options: Any) -> Any:
    """The real one pastes field names into source text, which it runs outside the policy."""
    if cls is None:
        return lambda cls: _dataclass(cls, **options)
    if not isinstance(cls, type) or type(cls).__module__ not in ("builtins", "abc"):
        raise Refused("@dataclass is only for a plain class")
    if not is_own(cls):
        raise Refused("@dataclass is only for a class that this file defines")
    for name in cls.__annotations__:
        plain = type(name) is str and name.isidentifier() and not is_dunder(name)
        if not plain or is_forbidden(name) or is_inherited(cls, name):
            raise Refused(f"a dataclass cannot have the field {name!r}; use another name")
    return dataclasses.dataclass(cls, **options)


def _catch_warnings(*, record: bool = False, action: Any = None, category: Any = Warning) -> Any:
    """The real one reads and sets private attributes of any `module` that it is given."""
    return warnings.catch_warnings(record=record, action=action, category=category)


REPLACEMENTS: dict[str, Any] = {
    "ast.iter_fields": _iter_fields,
    "ast.parse": _parse,
    "copy.deepcopy": _deepcopy,
    "dataclasses.dataclass": _dataclass,
    "functools.total_ordering": _total_ordering,
    "functools.wraps": _wraps,
    "typing.Type": TYPE,  # Inheriting from the real one makes a metaclass.
    "warnings.catch_warnings": _catch_warnings,
}
