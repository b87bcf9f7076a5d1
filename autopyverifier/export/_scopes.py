"""Which names in a statement mean a module-level variable."""

import ast
from collections.abc import Iterable, Iterator

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The names that these nodes bind in the scope where they stand."""
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, _COMPREHENSIONS):
            yield from (n.target.id for n in ast.walk(node) if isinstance(n, ast.NamedExpr))
        elif not isinstance(node, ast.Lambda):
            if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
                yield node.name
            yield from bound_names(ast.iter_child_nodes(node))


def global_uses(
    node: ast.AST, local: frozenset[str] = frozenset(), in_class: frozenset[str] = frozenset()
) -> Iterator[ast.Name]:
    """Every `Name` under `node` that is looked up, or bound, at module level."""
    if isinstance(node, ast.Name):
        if node.id not in local and node.id not in in_class:
            yield node
        return
    inside: list[ast.AST] = []
    inner, inner_class = local, frozenset[str]()
    if isinstance(node, _FUNCTIONS):
        inside = list(node.body) if isinstance(node.body, list) else [node.body]
        declared = {n for g in ast.walk(node) if isinstance(g, ast.Global) for n in g.names}
        arguments = {a.arg for a in ast.iter_child_nodes(node.args) if isinstance(a, ast.arg)}
        inner = (local | arguments | set(bound_names(inside))) - declared
    elif isinstance(node, ast.ClassDef):
        inside, inner_class = list(node.body), frozenset(bound_names(node.body))
    elif isinstance(node, _COMPREHENSIONS):
        first, *others = node.generators
        yield from global_uses(first.iter, local, in_class)
        inner = local | set(bound_names(g.target for g in node.generators))
        results = [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.comprehension)]
        for part in (*first.ifs, *others, *results):
            yield from global_uses(part, inner)
        return
    for child in ast.iter_child_nodes(node):
        if child in inside:
            yield from global_uses(child, inner, inner_class)
        else:
            yield from global_uses(child, local, in_class)
