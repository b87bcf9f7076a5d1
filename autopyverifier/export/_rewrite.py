"""Small edits to one statement's text that keep its comments and layout where they can."""

import ast
import re
from collections.abc import Mapping
from functools import lru_cache

from autopyverifier.export._parse import SourceError, parse
from autopyverifier.export._scopes import DEFINITIONS, global_uses


def rename(text: str, names: Mapping[str, str]) -> str:
    """Give module-level variables new names, leaving locals, attributes and strings alone."""
    tree = parse(text)
    for use in list(global_uses(tree)):
        use.id = names.get(use.id, use.id)
    _rename_bindings(tree, names)
    pattern = r"(?<![\w.])(" + "|".join(map(re.escape, names)) + r")\b"
    return _text_if_faithful(re.sub(pattern, lambda match: names[match[1]], text), tree)


def _rename_bindings(node: ast.AST, names: Mapping[str, str], top: bool = True) -> None:
    if isinstance(node, ast.Global):
        node.names = [names.get(name, name) for name in node.names]
    elif top and isinstance(node, DEFINITIONS):
        node.name = names.get(node.name, node.name)
    elif top and isinstance(node, ast.alias) and (node.asname or node.name) in names:
        node.asname = names[node.asname or node.name]
    for child in ast.iter_child_nodes(node):
        _rename_bindings(child, names, top and not isinstance(node, DEFINITIONS))


@lru_cache(maxsize=2048)
def strip_annotations(text: str) -> str:
    """Remove type hints, which would drag in imports and aliases that nothing else uses.

    Those in a class body stay: they are the fields of dataclasses and named tuples.
    """
    tree = parse(text)
    data = text.encode()
    starts = [0, *(match.end() for match in re.finditer(b"\n", data))]
    edits: list[tuple[int, int, str]] = []

    def start(node: ast.stmt | ast.expr) -> int:
        return starts[node.lineno - 1] + node.col_offset

    def end(node: ast.expr) -> int:
        return starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)

    fields = {id(s) for c in ast.walk(tree) if isinstance(c, ast.ClassDef) for s in c.body}
    for node in ast.walk(tree):
        if isinstance(node, ast.AnnAssign) and node.value and id(node) not in fields:
            edits.append((end(node.target), end(node.annotation), ""))
        elif isinstance(node, ast.FunctionDef):
            arguments = [a for a in ast.iter_child_nodes(node.args) if isinstance(a, ast.arg)]
            hints = [hint for hint in (node.returns, *(a.annotation for a in arguments)) if hint]
            if not hints:
                continue
            last = max(
                map(end, [*hints, *filter(None, node.args.defaults + node.args.kw_defaults)])
            )
            for argument in arguments:
                argument.annotation = None
            signature = f"def {node.name}({ast.unparse(node.args)})"
            edits.append((start(node), data.index(b":", last), signature))
    for begin, stop, replacement in sorted(edits, reverse=True):
        data = data[:begin] + replacement.encode() + data[stop:]
    stripped = re.sub(r" +# (?:type: ignore|noqa: )\S*", "", data.decode())
    try:
        parse(stripped)
    except SourceError:  # Such as a hint in brackets of its own.
        return text
    return stripped


def _text_if_faithful(text: str, tree: ast.Module) -> str:
    try:
        if ast.dump(parse(text)) == ast.dump(tree):
            return text
    except SourceError:
        pass
    return ast.unparse(tree)
