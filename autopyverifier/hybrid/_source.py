"""What a function's source tells of whether it is still the judge that it was."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from autopyverifier.rows import digest

_CONSTANTS = (str, int, float, re.Pattern)
_PURE_MODULES = ("json", "math", "re", "string")
_REACHES_OUT = re.compile(r"\b(?:global|nonlocal|import|open|eval|exec)\b")


class Source(NamedTuple):
    digest: str
    """Of its code, and of the functions and constants that it names. Layout does not count."""
    is_whole: bool
    """Whether nothing else can change its verdicts, such as a file, an object or a server."""
    place: str = ""
    """A digest of a model's address. Elsewhere, the same name may be another model."""

    @property
    def stamp(self) -> str:
        """What is stored beside a judge's verdicts."""
        return f"{self.digest} {self.place}".rstrip()

    def differs_from(self, stamp: str | None) -> bool | None:
        """None where only asking the judge again can tell."""
        if stamp is not None and stamp.split(" ")[0] != self.digest:
            return True
        return False if self.is_whole and self.stamp == (stamp or "") else None


NO_CODE = Source("", is_whole=True)


def source_of(function: Any) -> Source:
    parts = list(_parts(function, set()))
    return Source(digest("\n".join(filter(None, parts))), None not in parts)


def _parts(value: Any, seen: set[Any]) -> Iterator[str | None]:
    """The texts that decide what a value does, with None for whatever cannot be known."""
    value = inspect.unwrap(value) if callable(value) else value
    if isinstance(value, _CONSTANTS):
        yield repr(value)
    elif isinstance(value, tuple):
        for item in value:
            yield from _parts(item, seen)
    elif isinstance(value, partial):
        yield from _parts((value.func, *value.args, *value.keywords.items()), seen)
    elif inspect.isfunction(value):
        if value not in seen:
            seen.add(value)
            yield from _function_parts(value, seen)
    elif not (inspect.ismodule(value) and value.__name__ in _PURE_MODULES):
        yield None
        if callable(value):
            method = getattr(value, "__func__", type(value).__call__)
            yield from _parts(method if inspect.isfunction(method) else (), seen)


def _function_parts(function: Any, seen: set[Any]) -> Iterator[str | None]:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
        known = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    except (OSError, SyntaxError, ValueError):
        yield None
        return
    yield (text := ast.unparse(tree))
    if _REACHES_OUT.search(text):
        yield None
    nodes = list(ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name)} & known.keys()
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):  # A counter is no part of the judge.
            names -= set(node.names)
    for value in (function.__defaults__ or (), *(known[name] for name in sorted(names))):
        is_foreign = inspect.isfunction(value) and "-packages" in value.__code__.co_filename
        yield from [None] if is_foreign else _parts(value, seen)
