"""Values as JSON, for passing between an output's code and its tests.

Plain data is copied, and leaves behind any behaviour of its own, such as an `__eq__` that is always
true. Any other object stays where it is, and the other side gets a handle on it.
"""

import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from types import ModuleType
from typing import Any

CODE_MODULE, TEST_MODULE = "solution", "__main__"

_Coder = Callable[[Any], Any]
# For each type, how to write a value as simpler ones, and how to read it. Subclasses come first.
_PLAIN: dict[type, tuple[_Coder, _Coder]] = {
    int: (lambda number: int.__format__(number, "x"), lambda digits: int(digits, 16)),
    float: (float.hex, float.fromhex),
    complex: (complex.__repr__, complex),
    str: (str.__str__, str),
    bytes: (bytes.hex, bytes.fromhex),
    bytearray: (bytearray.hex, bytearray.fromhex),
    Decimal: (str, Decimal),
    Fraction: (str, Fraction),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (lambda span: span // timedelta.resolution, lambda n: n * timedelta.resolution),
    range: (lambda span: [span.start, span.stop, span.step], lambda ends: range(*ends)),
    slice: (lambda span: [span.start, span.stop, span.step], lambda ends: slice(*ends)),
    Counter: (dict, Counter),
    OrderedDict: (dict, OrderedDict),
    defaultdict: (lambda table: [table.default_factory, dict(table)], lambda p: defaultdict(*p)),
    dict: (lambda table: list(table.items()), dict),
    **{kind: (list, kind) for kind in (tuple, set, frozenset, deque)},
    type({}.keys()): (list, lambda keys: dict.fromkeys(keys).keys()),
    type({}.items()): (list, lambda items: dict(items).items()),
    list: (list, list),
}
_READERS = {kind.__name__: read for kind, (_, read) in _PLAIN.items()}


class Values:
    """One side's encoder and decoder. `stand_in` makes what stands for the other side's object."""

    def __init__(self, stand_in: Callable[[int], object]) -> None:
        self.own: dict[int, Any] = {}
        """The objects on which the other side has a handle."""
        self._stand_in = stand_in
        self._theirs: dict[int, Any] = {}
        self._their_handles: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        """Text, bools and None stand for themselves. All else is a list that begins with a tag."""
        kind = type(value)
        if value is None or kind is bool or kind is str:
            return value
        if kind is list:
            return ["items", *map(self.encode, value)]
        if id(value) in self._their_handles:
            return ["yours", self._their_handles[id(value)]]
        tag, parts = self._take_apart(value)
        return [tag, self.encode(parts)]

    def decode(self, encoded: Any) -> Any:
        if not isinstance(encoded, list):
            return encoded
        tag, *rest = encoded
        if tag == "items":
            return list(map(self.decode, rest))
        if tag == "yours":
            return self.own[rest[0]]
        return self._put_together(tag, self.decode(rest[0]))

    def _take_apart(self, value: Any) -> tuple[str, Any]:
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(value, numpy.ndarray | numpy.generic):
            return "array", [value.tolist(), value.dtype.str, value.shape]
        if isinstance(value, ModuleType):
            return "module", value.__name__
        if isinstance(value, type) and _library_class(value.__module__, value.__name__) is value:
            return "class", [value.__module__, value.__name__]
        if isinstance(value, BaseException):
            return "error", [type(value), value.args, vars(value)]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return "namedtuple", [type(value).__name__, value._fields, list(value)]
        for kind, (write, _) in _PLAIN.items():
            if isinstance(value, kind) and not _adds_methods(type(value)):
                return kind.__name__, write(value)
        self.own[id(value)] = value
        if isinstance(value, type) and issubclass(value, BaseException):
            return "error class", [id(value), value.__name__, value.__base__]
        return "handle", id(value)

    def _put_together(self, tag: str, parts: Any) -> Any:
        if tag == "array":
            items, dtype, shape = parts
            array = sys.modules["numpy"].array(items, dtype).reshape(shape)
            return array if shape else array[()]
        if tag == "module":
            return sys.modules[parts]
        if tag == "class":
            return _library_class(*parts)
        if tag == "error":
            kind, arguments, attributes = parts
            if not issubclass(kind, BaseException):
                raise TypeError(f"{kind} is not an exception")
            error = kind.__new__(kind)
            error.args = arguments
            vars(error).update(attributes)
            return error
        if tag == "namedtuple":
            name, fields, items = parts
            return namedtuple(name, fields, rename=True)(*items)
        if tag == "error class":  # `except` takes nothing but a real class.
            handle, name, base = parts
            return self._known(handle, lambda _: type(name, (base,), {}))
        if tag == "handle":
            return self._known(parts, self._stand_in)
        return _READERS[tag](parts)

    def _known(self, handle: int, make: Callable[[int], object]) -> object:
        if handle not in self._theirs:
            self._theirs[handle] = make(handle)
            self._their_handles[id(self._theirs[handle])] = handle
        return self._theirs[handle]


def _library_class(module: str, name: str) -> type | None:
    """Private classes are left out: a test runner takes some of its own exceptions for a pass."""
    if module in (CODE_MODULE, TEST_MODULE) or name.startswith("_"):
        return None
    found = getattr(sys.modules.get(module), name, None)
    return found if isinstance(found, type) else None


def _adds_methods(kind: type) -> bool:
    """Whether a copy as the plain type would lose something that a test may ask for."""
    if kind.__module__ not in (CODE_MODULE, TEST_MODULE):
        return False
    return issubclass(kind, Enum) or not all(name.startswith("_") for name in vars(kind))
