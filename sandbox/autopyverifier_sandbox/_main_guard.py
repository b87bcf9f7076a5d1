"""Leaves out the part of a file that only runs when it is a script.

That part usually reads files and arguments, which the policy refuses. It never runs in the sandbox,
so it should not stop the rest from loading.
"""

import ast
from collections.abc import Iterable

_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")


def without_script_part(tree: ast.Module, wanted: Iterable[str]) -> ast.Module:
    """Remove the `__main__` guard's body, and the functions and imports that only it uses."""
    script: list[ast.stmt] = []
    body: list[ast.stmt] = []
    for statement in tree.body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) in _GUARDS:
            script += statement.body
            body += statement.orelse
        else:
            body.append(statement)
    if not script:
        return tree
    needs = {s.name: _names_in([s]) for s in body if isinstance(s, ast.FunctionDef)}
    for_script = _reach(_names_in(script), needs)
    rest = [s for s in body if not _is_plain_function(s, for_script)]
    unused = for_script - _reach(_names_in(rest) | set(wanted), needs)
    tree.body = []
    for statement in body:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            statement.names = [a for a in statement.names if bound_name(a) not in unused]
            if not statement.names:
                continue
        if not _is_plain_function(statement, unused):
            tree.body.append(statement)
    return tree


def bound_name(alias: ast.alias) -> str:
    """The variable that an import sets."""
    return alias.asname or alias.name.partition(".")[0]


def _is_plain_function(statement: ast.stmt, names: set[str]) -> bool:
    """Whether this defines one of `names` with no decorator, which might register it somewhere."""
    return (
        isinstance(statement, ast.FunctionDef)
        and statement.name in names
        and not statement.decorator_list
    )


def _names_in(statements: list[ast.stmt]) -> set[str]:
    return {node.id for s in statements for node in ast.walk(s) if isinstance(node, ast.Name)}


def _reach(names: set[str], needs: dict[str, set[str]]) -> set[str]:
    reached: set[str] = set()
    while names:
        reached |= names
        names = {need for name in names for need in needs.get(name, ())} - reached
    return reached
