"""Write blueprints as a check file that reads well, whatever the data's names and values are."""

import builtins
import inspect
import itertools
import json
import keyword
import operator
import sys
import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from autopyverifier.checks import Blueprint, Call, Expr, Input, Mined, Table
from autopyverifier.export._link import Symbol, link
from autopyverifier.export._literals import WIDTH, assignment, literal
from autopyverifier.export._module import TOOLKIT, Module, toolkit
from autopyverifier.export._parse import SourceError
from autopyverifier.rows import Row

_INDENT = "    "
_ARGUMENTS = ("query", "reply", "context")
_OPERATORS: dict[Callable[..., Any], str] = {
    operator.eq: "{} == {}",
    operator.ne: "{} != {}",
    operator.lt: "{} < {}",
    operator.le: "{} <= {}",
    operator.gt: "{} > {}",
    operator.ge: "{} >= {}",
    operator.add: "{} + {}",
    operator.sub: "{} - {}",
    operator.is_not: "{} is not {}",
    operator.contains: "{1} in {0}",
    operator.not_: "not {}",
}

_Function = Callable[..., Any]


def check_names(blueprints: Iterable[Blueprint]) -> list[str]:
    """What `write_checks` calls each check. Those that share a name are numbered."""
    names: list[str] = []
    for blueprint in blueprints:
        names.append(_unused(f"check_{blueprint.name[:60].rstrip('_')}", names))
    return names


def write_checks(blueprints: Sequence[Blueprint], rows: Sequence[Row] = ()) -> str:
    """A check file, with the source of the functions that it calls. Tables are mined from `rows`.

    Raises:
        SourceError: a blueprint holds a function or a constant that cannot be written.
    """
    nodes = dict.fromkeys(node for blueprint in blueprints for node in blueprint.value.walk())
    functions = _functions_in(nodes)
    helpers, function_names = _link_functions(functions)
    names: dict[Any, str] = dict(zip(functions, function_names, strict=True))
    blocks = [helpers]
    for node in nodes:
        if isinstance(node, Table | Mined):
            names[node] = _unused(node.name.upper(), names.values())
            value = node.fit(rows) if isinstance(node, Mined) else node.value
            blocks.append(assignment(names[node], value))
    for name, blueprint in zip(check_names(blueprints), blueprints, strict=True):
        blocks.append(_check(name, blueprint, names))
    return "\n\n\n".join(filter(None, blocks)) + "\n"


def _functions_in(nodes: Iterable[Expr[Any]]) -> tuple[_Function, ...]:
    """The functions, called or passed, that are written in Python."""
    calls = (node for node in nodes if isinstance(node, Call))
    parts = (part for node in calls for part in (node.function, *node.arguments))
    return tuple(dict.fromkeys(p for p in parts if inspect.isfunction(inspect.unwrap(p))))


@lru_cache(maxsize=32)
def _link_functions(functions: tuple[_Function, ...]) -> tuple[str, tuple[str, ...]]:
    """Source that imports the toolkit's functions and copies the rest, and what it calls each."""
    symbols = list(map(_symbol, functions))
    shared = [symbol for symbol in symbols if symbol.module is toolkit()]
    own = [symbol for symbol in symbols if symbol not in shared]
    linked = link([*shared, *own])  # Where names clash, the first keeps its own.
    copied = [piece for piece in linked.pieces if piece.definition.module is not toolkit()]
    helpers = {symbol.name for symbol in shared}
    for definition, _ in copied:
        home_of = definition.module.home_of
        helpers.update(name for name in definition.uses if home_of(name) is toolkit())
    imports = [text for definition, text in linked.pieces if definition.is_import]
    imports += [f"from {TOOLKIT} import {name}" for name in sorted(helpers)]
    code = [text for definition, text in copied if not definition.is_import]
    names = dict(zip([*shared, *own], linked.names, strict=True))
    source = "\n\n\n".join(["\n".join(imports), *code])
    return source, tuple(names[symbol] for symbol in symbols)


def _symbol(function: _Function) -> Symbol:
    name = function.__qualname__
    home = function.__module__
    module = toolkit() if home.startswith(TOOLKIT) else _module(home)
    if not module.defining(name):
        raise SourceError(f"{name} cannot be copied: define it with a top-level `def`")
    return Symbol(module, name)


@cache
def _module(name: str) -> Module:
    try:
        return Module(inspect.getsource(sys.modules[name]))
    except (KeyError, OSError, TypeError):
        raise SourceError(f"the source of {name} cannot be found: keep it in a file") from None


def _check(name: str, blueprint: Blueprint, outer_names: dict[Any, str]) -> str:
    """One function: a line for each named step, then the result."""
    names = dict(outer_names)
    lines = [_docstring(blueprint.summary)]
    for node in blueprint.value.walk():
        if isinstance(node, Call) and node.name and node not in names:
            variable = _variable(node.name, names.values())
            lines.append(f"{variable} = {_code(node, names)}")
            if node.is_required:
                lines += [f"if {variable} is None:", f"{_INDENT}return None"]
            names[node] = variable
    lines.append(f"return {_code(blueprint.value, names)}")
    body = "".join(f"\n{_INDENT}{line}" for line in lines)
    return f"def {name}({', '.join(_ARGUMENTS)}):{body}"


def _docstring(summary: str) -> str:
    line = textwrap.shorten(summary, WIDTH - len(_INDENT) - 6, placeholder="...")
    escaped = json.dumps(line[:1].upper() + line[1:], ensure_ascii=False)
    return f'""{escaped}""'


def _variable(name: str, taken: Iterable[str]) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or hasattr(builtins, name):
        name = f"the_{name}"
    return _unused(name, {*taken, *_ARGUMENTS})


def _unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def _code(part: Any, names: dict[Any, str]) -> str:
    """A node, function or constant as an expression."""
    if isinstance(part, Input):
        return part.name
    if not isinstance(part, Expr) and not callable(part):
        return literal(part)
    if part in names:
        return names[part]
    if isinstance(part, Call):
        return _call(part, names)
    if getattr(builtins, getattr(part, "__name__", ""), None) is part:
        return str(getattr(part, "__name__", ""))
    raise SourceError(f"{part!r} cannot be written: call it from a top-level `def` of your own")


def _call(node: Call[Any], names: dict[Any, str]) -> str:
    arguments = [_code(argument, names) for argument in node.arguments]
    if node.function in _OPERATORS:
        for place, argument in enumerate(node.arguments):
            is_inline = isinstance(argument, Call) and argument not in names
            if is_inline and argument.function in _OPERATORS:
                arguments[place] = f"({arguments[place]})"
        return _OPERATORS[node.function].format(*arguments)
    if inspect.ismethoddescriptor(node.function) and node.function not in names:
        owner, *rest = arguments
        return f"{owner}.{node.function.__name__}({', '.join(rest)})"
    return f"{_code(node.function, names)}({', '.join(arguments)})"
