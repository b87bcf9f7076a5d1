"""Write blueprints as a check file that reads well, whatever the data's names and values are."""

import builtins
import inspect
import json
import keyword
import operator
import sys
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from autopyverifier.checks import Blueprint, Call, Expr, Input, Mined, Table
from autopyverifier.export._link import link, unused_name
from autopyverifier.export._literals import WIDTH, assignment, literal
from autopyverifier.export._module import TOOLKIT, Module, Symbol, toolkit
from autopyverifier.export._parse import SourceError
from autopyverifier.rows import Row

_KEPT_NAMES = {"query", "reply", "context", *keyword.kwlist, *vars(builtins)}
_OPERATORS: dict[Any, str] = {
    operator.eq: "{} == {}",
    operator.le: "{} <= {}",
    operator.ge: "{} >= {}",
    operator.add: "{} + {}",
    operator.sub: "{} - {}",
    operator.is_not: "{} is not {}",
    operator.contains: "{1} in {0}",
    operator.not_: "not {}",
}

Names = dict[Any, str]
"""What each function, table and named step is called."""


def check_names(blueprints: Iterable[Blueprint]) -> list[str]:
    """What `write_checks` calls each check. Those that share a name are numbered."""
    names: list[str] = []
    for blueprint in blueprints:
        names.append(unused_name(f"check_{blueprint.name[:60].rstrip('_')}", names))
    return names


def write_checks(blueprints: Sequence[Blueprint], rows: Sequence[Row] = ()) -> str:
    """A check file, with the source of the functions that it calls. Tables are mined from `rows`.

    Raises:
        SourceError: a blueprint holds a function or a constant that cannot be written.
    """
    nodes = dict.fromkeys(node for blueprint in blueprints for node in blueprint.value.walk())
    calls = (node for node in nodes if isinstance(node, Call))
    parts = (part for node in calls for part in (node.function, *node.arguments))
    functions = dict.fromkeys(part for part in parts if inspect.isfunction(inspect.unwrap(part)))
    helpers, function_names = _copy(*functions)
    blocks, names = [helpers], dict(function_names)
    for node in nodes:
        if isinstance(node, Table | Mined):
            names[node] = unused_name(node.name.upper(), names.values())
            value = node.fit(rows) if isinstance(node, Mined) else node.value
            blocks.append(assignment(names[node], value))
    for name, blueprint in zip(check_names(blueprints), blueprints, strict=True):
        blocks.append(_check(name, blueprint, dict(names)))
    return "\n\n\n".join(filter(None, blocks)) + "\n"


@lru_cache(maxsize=32)
def _copy(*functions: Any) -> tuple[str, Names]:
    """The source of these functions, and what it calls each. The toolkit's need no copy."""
    symbols = {function: _symbol(function) for function in functions}
    # Where names clash, the first keeps its own.
    ordered = sorted(symbols, key=lambda function: symbols[function].module is not toolkit())
    names, pieces = link([symbols[function] for function in ordered])
    imports = [text for part, text in pieces if part.is_import]
    code = [text for part, text in pieces if not part.is_import and part.module is not toolkit()]
    return "\n\n\n".join(["\n".join(imports), *code]), dict(zip(ordered, names, strict=True))


def _symbol(function: Any) -> Symbol:
    name, module = function.__qualname__, _module(function.__module__)
    if not module.defining(name):
        raise SourceError(f"{name} cannot be copied: define it with a top-level `def`")
    return Symbol(module, name)


@cache
def _module(name: str) -> Module:
    return toolkit() if name.startswith(TOOLKIT) else Module(inspect.getsource(sys.modules[name]))


def _check(name: str, blueprint: Blueprint, names: Names) -> str:
    """One function: a line for each named step, then the result."""
    summary = textwrap.shorten(blueprint.summary, WIDTH - 10, placeholder="...")
    quoted = json.dumps(summary[:1].upper() + summary[1:], ensure_ascii=False)
    lines = [f"def {name}(query, reply, context):", f'""{quoted}""']
    for node in blueprint.value.walk():
        if isinstance(node, Call) and node.name and node not in names:
            is_free = node.name.isidentifier() and node.name not in _KEPT_NAMES
            variable = unused_name(node.name if is_free else f"the_{node.name}", names.values())
            lines.append(f"{variable} = {_code(node, names)}")
            if node.is_required:
                lines += [f"if {variable} is None:", "    return None"]
            names[node] = variable
    return "\n    ".join([*lines, f"return {_code(blueprint.value, names)}"])


def _code(part: Any, names: Names, is_operand: bool = False) -> str:
    """A node, function or constant as an expression."""
    match part:
        case Input(name):
            return name
        case _ if not isinstance(part, Expr) and not callable(part):
            return literal(part)
        case _ if part in names:
            return names[part]
        case Call(function, arguments):
            operands = [_code(each, names, function in _OPERATORS) for each in arguments]
            if function in _OPERATORS:
                code = _OPERATORS[function].format(*operands)
                return f"({code})" if is_operand else code
            if inspect.ismethoddescriptor(function) and function not in names:
                return f"{operands[0]}.{function.__name__}({', '.join(operands[1:])})"
            return f"{_code(function, names)}({', '.join(operands)})"
    if part in vars(builtins).values():
        return str(part.__name__)
    raise SourceError(f"{part!r} cannot be written: call it from a top-level `def` of your own")
