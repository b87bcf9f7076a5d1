import ast
import re
import sys
from collections import Counter
from pathlib import Path

from autopyverifier import toolkit

MODULES = {
    path.stem: ast.parse(path.read_text(encoding="utf-8"))
    for path in Path(toolkit.__file__).parent.glob("_[a-z]*.py")
}


def defined(statement):
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    targets = getattr(statement, "targets", [getattr(statement, "target", None)])
    return [target.id for target in targets if isinstance(target, ast.Name)]


def test_every_module_is_exported():
    modules = [__import__(f"{toolkit.__name__}.{name}", fromlist=["_"]) for name in MODULES]
    names = [name for module in modules for name in getattr(module, "__all__", [])]
    assert sorted(toolkit.__all__) == sorted(names)


def test_top_level_names_are_unique_so_that_helpers_can_share_a_script():
    counts = Counter(name for tree in MODULES.values() for s in tree.body for name in defined(s))
    assert [name for name, count in counts.items() if count > 1] == ["__all__"]


def test_only_the_standard_library_is_imported():
    nodes = [node for tree in MODULES.values() for node in ast.walk(tree)]
    names = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    names |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    outside = {name.partition(".")[0] for name in names if not name.startswith(toolkit.__name__)}
    assert outside <= sys.stdlib_module_names


def test_the_manual_names_every_public_helper():
    page = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
    assert [name for name in toolkit.__all__ if not re.search(rf"`{name}[`(]", page)] == []
