"""Which names in a statement mean a module-level variable."""

import ast
from collections.abc import Iterable, Iterator, Set

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The names that these nodes bind in the scope where they stand."""
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                yield name
            case ast.alias(name, other_name):
                yield other_name or name.partition(".")[0]
            case ast.comprehension():  # Its target is its own, but a `:=` in it is not.
                yield from bound_names(node.ifs)
            case ast.Lambda():
                pass
            case _:
                if name := getattr(node, "name", ""):  # As `def`, `except` and `case` have.
                    yield name
                if not isinstance(node, DEFINITIONS):
                    yield from bound_names(ast.iter_child_nodes(node))


def global_uses(
    node: ast.AST, local: Set[str] = frozenset(), in_class: Set[str] = frozenset()
) -> Iterator[ast.Name]:
    """Every `Name` under `node` that is looked up, or bound, at module level."""
    outside = list(ast.iter_child_nodes(node))
    inside: list[ast.AST] = []
    inner, members = local, set[str]()
    match node:
        case ast.Name(name) if name not in local and name not in in_class:
            yield node
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            inside += node.body if isinstance(node.body, list) else [node.body]
            declared = {n for g in ast.walk(node) if isinstance(g, ast.Global) for n in g.names}
            arguments = (a.arg for a in ast.iter_child_nodes(node.args) if isinstance(a, ast.arg))
            inner = {*local, *arguments, *bound_names(inside)} - declared
        case ast.ClassDef():
            inside += node.body
            members.update(bound_names(inside))
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            first = node.generators[0]
            inside = [first.target, *first.ifs, *outside]
            inside.remove(first)
            outside = [first.iter]
            inner = {*local, *bound_names(loop.target for loop in node.generators)}
    for child in outside:
        if child not in inside:
            yield from global_uses(child, local, in_class)
    for child in inside:
        yield from global_uses(child, inner, members)
