"""Small edits to one statement's text that keep its comments and layout where they can."""

import ast
import builtins
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from autopyverifier.export._parse import SourceError, parse
from autopyverifier.export._scopes import DEFINITIONS, global_uses

_HEADER = re.compile(r"(?s)\bdef .*?\)[\s\\]*(?:->[^:]+)?:")


def rename(text: str, names: Mapping[str, str]) -> str:
    """Give module-level variables new names, leaving locals, attributes and strings alone."""
    if not names:
        return text
    tree = parse(text)
    for use in list(global_uses(tree)):
        use.id = names.get(use.id, use.id)
    _rename_bindings(tree, names)
    respelt = re.sub(r"(?<![\w.])\w+", lambda word: names.get(word[0], word[0]), text)
    with suppress(SourceError):
        if ast.dump(parse(respelt)) == ast.dump(tree):
            return respelt
    return ast.unparse(tree)


def _rename_bindings(node: ast.AST, names: Mapping[str, str], top: bool = True) -> None:
    if isinstance(node, ast.Global):
        node.names = [names.get(name, name) for name in node.names]
    elif top and isinstance(node, DEFINITIONS):
        node.name, top = names.get(node.name, node.name), False
    elif top and isinstance(node, ast.alias):
        node.asname = names.get(node.asname or node.name, node.asname)
    for child in ast.iter_child_nodes(node):
        _rename_bindings(child, names, top)


@lru_cache(maxsize=2048)
def strip_annotations(text: str) -> str:
    """Remove type hints, which would drag in imports and aliases that nothing else uses."""
    nodes, lines = list(ast.walk(parse(text))), text.split("\n")
    has_fields = any(map(_may_have_fields, nodes))
    stripped = re.sub(r" +# (?:type: ignore|noqa: ).*", "", text)
    for node in nodes:
        if isinstance(node, ast.arg):
            node.annotation = None
    for node in nodes:
        match node:
            case ast.FunctionDef(name, arguments, [first, *_]):
                opening = "\n".join(lines[node.lineno - 1 : first.lineno])
                for header in _HEADER.findall(opening)[:1]:
                    stripped = stripped.replace(header, f"def {name}({ast.unparse(arguments)}):")
            case ast.AnnAssign(ast.Name(name), hint) if not has_fields:
                hinted = f"{name}: {ast.unparse(hint)}"
                stripped = stripped.replace(f"{hinted} =", f"{name} =")
                stripped = re.sub(rf"\n +{re.escape(hinted)}(?=\n|$)", "", stripped)
    try:
        parse(stripped)
    except SourceError:  # Such as a default that looks like the header's end.
        return text
    return stripped


def _may_have_fields(node: ast.AST) -> bool:
    """In a dataclass or a named tuple, the hints are the fields."""
    if not isinstance(node, ast.ClassDef):
        return False
    makers = map(ast.unparse, node.bases + node.decorator_list)
    return not vars(builtins).keys() >= set(makers)
