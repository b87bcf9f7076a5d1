"""Which attributes a program may touch, and the guards for those that depend on the object.

Most attribute names are harmless on every object that a program can reach. The policy lets those
through at compile time, so that they cost nothing.
"""

import ast
import collections
import decimal
import functools
import string
from types import BuiltinMethodType, FunctionType, SimpleNamespace
from typing import Any, cast

from RestrictedPython.transformer import INSPECT_ATTRIBUTES

FILENAME = "<program>"
MODULE_NAME = "program"
# These are not identifiers, so no form of binding in a program can shadow them.
READ_GUARD, WRITE_GUARD, GET_GUARD = "<read>", "<write>", "<get>"

_OPERATORS = "add sub mul truediv floordiv mod divmod pow matmul and or xor lshift rshift"
_METHODS = """
    init post_init new repr str format bool hash eq ne lt le gt ge len iter next reversed contains
    getitem setitem delitem missing call enter exit neg pos abs invert int float complex index
    round trunc floor ceil
"""
SPECIAL_METHODS = frozenset(
    [f"__{name}__" for name in _METHODS.split()]
    + [f"__{form}{name}__" for name in _OPERATORS.split() for form in ("", "r", "i")]
)
_LABELS = frozenset({"__name__", "__qualname__", "__doc__"})
_READABLE = (
    SPECIAL_METHODS
    | _LABELS
    | {"__cause__", "__context__", "__members__"}
    | {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}
)
# What these give must be looked at: it may be a way to reach any attribute, or any class.
INSPECTED = frozenset({"format", "format_map", "obj", "register", "__class__"})
_WRITABLE_TYPES = (
    ast.AST,
    BaseException,
    SimpleNamespace,
    collections.defaultdict,
    decimal.Context,
)


class Refused(Exception):
    """The policy forbids this. It is no AttributeError, so it is never taken for a missing name."""


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_forbidden(name: str) -> bool:
    """Whether no object's attribute of this name may be read."""
    if is_dunder(name):
        return name not in _READABLE and name not in INSPECTED
    return name in INSPECT_ATTRIBUTES


def is_harmless(name: str) -> bool:
    """Whether every object's attribute of this name may be read."""
    if name.startswith("_"):
        return name in _READABLE
    return name not in INSPECT_ATTRIBUTES and name not in INSPECTED


def is_writable(name: str) -> bool:
    return name in _LABELS or not (is_dunder(name) or is_forbidden(name))


def is_own(target: Any) -> bool:
    """Whether this is a function or class that the program defined, or an instance of one."""
    kind = type(target)
    if kind is FunctionType:
        return bool(target.__code__.co_filename == FILENAME)
    return _class_of(target).__module__ == MODULE_NAME


def is_inherited(target: Any, name: str) -> bool:
    """Whether a library's class supplies this attribute."""
    classes: tuple[Any, Any] = _class_of(target), type(target)
    return _library_supplies(*classes, name)


@functools.lru_cache(maxsize=4096)
def _library_supplies(cls: Any, kind: Any, name: str) -> bool:
    classes = (*cls.__mro__, *kind.__mro__)
    return any(name in vars(base) for base in classes if base.__module__ != MODULE_NAME)


def _class_of(target: Any) -> type:
    return target if issubclass(type(target), type) else type(target)


def guard_read(target: Any, name: str) -> Any:
    """Return `target` if its private attribute `name` is the program's own."""
    owner = cast("Any", target).__self__ if type(target) is super else target
    if not is_own(owner) or is_inherited(owner, name):
        raise Refused(f"`.{name}` is private to a library; use a public attribute")
    return target


def guard_write(target: Any, name: str) -> Any:
    """Return `target` if the program may set or delete its attribute `name`."""
    if not (is_own(target) or issubclass(type(target), _WRITABLE_TYPES)):
        raise Refused(f"`.{name}` of a library's object cannot be changed; use your own variable")
    return target


def guarded_getattr(target: Any, name: str, *default: Any) -> Any:
    _require_text(name)
    if is_forbidden(name):
        raise Refused(f"`.{name}` is not allowed; use a public attribute")
    if name.startswith("_") and not is_dunder(name) and not is_harmless(name):
        if not hasattr(target, name):
            return getattr(target, name, *default)
        guard_read(target, name)
    value = getattr(target, name, *default)
    return _inspect(target, name, value) if name in INSPECTED else value


def _inspect(target: Any, name: str, value: Any) -> Any:
    if name == "__class__":
        return TYPE(target)
    if name == "obj" and isinstance(target, AttributeError):
        raise Refused("`.obj` of an AttributeError is not allowed; use str(error)")
    if name == "register" and getattr(value, "__module__", None) == "abc":
        raise Refused("`.register` of an abstract class is not allowed; inherit from the class")
    if value is str.format or value is str.format_map:
        return lambda text, /, *args, **named: value(_plain_template(_exact(text)), *args, **named)
    if type(value) is BuiltinMethodType and isinstance(value.__self__, str):
        _plain_template(_exact(value.__self__))
    return value


def _exact(text: str) -> str:
    """A subclass of str could pass for another template in the cache."""
    return str.__str__(text)


@functools.lru_cache(maxsize=256)
def _plain_template(template: str) -> str:
    """Refuse format fields that look up attributes. Indexes, as in `{0[key]}`, are harmless."""
    for _, field, specification, _ in string.Formatter().parse(template):
        if field and "." in field:
            raise Refused(f"the format field {{{field}}} is not allowed; write an f-string")
        if specification:
            _plain_template(specification)
    return template


def _setattr(target: Any, name: str, value: Any) -> None:
    _require_text(name)
    if not is_writable(name):
        raise Refused(f"`.{name}` cannot be set; use a public attribute")
    setattr(guard_write(target, name), name, value)


def _require_text(name: object) -> None:
    # A subclass of str could show the guard one name and getattr another.
    if type(name) is not str:
        raise TypeError(f"attribute name must be string, not {type(name).__name__!r}")


class _Type:
    """Stands for `type` and every other metaclass, which could build a class unchecked."""

    __name__ = "type"

    def __call__(self, value: Any, /, *more: Any) -> Any:
        if more:
            raise Refused("type() with three arguments is not allowed; write a class statement")
        kind = type(value)
        return self if kind is _Type or issubclass(kind, type) else kind

    def __instancecheck__(self, value: Any) -> bool:
        return value is self or isinstance(value, type)

    def __subclasscheck__(self, cls: Any) -> bool:
        return cls is self

    def __getitem__(self, item: Any) -> "_Type":
        return self

    __or__ = __ror__ = __getitem__  # For annotations, such as `type[int] | None`.

    def __repr__(self) -> str:
        return repr(type)


def _print(*values: Any, **options: Any) -> None:
    """Discard the text, unless it is for a buffer that the program made."""
    if options.get("file") is not None:
        print(*values, **options)


TYPE = _Type()
BUILTINS = {
    READ_GUARD: guard_read,
    WRITE_GUARD: guard_write,
    GET_GUARD: guarded_getattr,
    "getattr": guarded_getattr,
    "hasattr": hasattr,  # It gives no object away, so any name will do.
    "print": _print,
    "setattr": _setattr,
    "type": TYPE,
}
