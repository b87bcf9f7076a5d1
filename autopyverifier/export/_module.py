"""A Python file as a list of top-level definitions, each with the names it needs."""

import ast
import builtins
import graphlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from autopyverifier.export._parse import SourceError, parse
from autopyverifier.export._rewrite import strip_annotations
from autopyverifier.export._scopes import DEFINITIONS, bound_names, global_uses

TOOLKIT = "autopyverifier.toolkit"
_NODES_PER_LINE = 14
_CHARACTERS_PER_LINE = 90


@lru_cache(maxsize=2048)
def _read(text: str) -> tuple[ast.stmt, tuple[str, ...], str]:
    """A statement, its uses and its shape. Each draft of a script repeats most of the last."""
    node = parse(text).body[0]
    return node, tuple(dict.fromkeys(use.id for use in global_uses(node))), ast.dump(node)


@dataclass(frozen=True, eq=False)
class Definition:
    """One top-level statement, with the comments above it."""

    module: "Module"
    """Where the names that it uses are looked up."""
    text: str
    line: int

    @cached_property
    def node(self) -> ast.stmt:
        return _read(self.text)[0]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @cached_property
    def uses(self) -> tuple[str, ...]:
        return _read(self.text)[1]

    @cached_property
    def shape(self) -> str:
        """Equal for statements that differ only in layout and comments."""
        return _read(self.text)[2]

    @cached_property
    def strings(self) -> tuple[str, ...]:
        """Its string literals, docstrings aside."""
        nodes = list(ast.walk(self.node))
        prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        constants = (n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in prose)
        return tuple(value for value in constants if isinstance(value, str))

    @cached_property
    def size(self) -> float:
        """The amount of code in ordinary lines. Long lines and packed strings gain nothing."""
        nodes = sum(1 for _ in ast.walk(self.node))
        return nodes / _NODES_PER_LINE + sum(map(len, self.strings)) / _CHARACTERS_PER_LINE


class Module:
    """A parsed file. A name that it uses but does not define is looked up in the toolkit."""

    def __init__(self, source: str) -> None:
        self.definitions: list[Definition] = []
        self.unconditional: list[Definition] = []
        """Statements whose effect cannot be traced to a name, so they always stay."""
        self._by_name: dict[str, list[Definition]] = {}
        self._imported: set[str] = set()
        self._add(source)

    def functions(self, prefix: str | tuple[str, ...]) -> dict[str, str]:
        """The top-level functions with this prefix, each with its docstring's first line."""
        nodes = (d.node for d in self.definitions if isinstance(d.node, ast.FunctionDef))
        return {
            node.name: (ast.get_docstring(node) or "").partition("\n")[0]
            for node in nodes
            if node.name.startswith(prefix)
        }

    def defining(self, name: str) -> list[Definition]:
        """The statements that bind or change `name`, in order."""
        return self._by_name.get(name, [])

    def home_of(self, name: str) -> "Module | None":
        """The module that defines `name` as seen from here; `None` for a built-in or a typo."""
        if name in self._by_name:
            return self
        if not hasattr(builtins, name) and toolkit().defining(name):
            return toolkit()
        return None

    def _add(self, source: str) -> None:
        source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        try:
            for definition in self._split(source):
                self._register(definition)
        except RecursionError:
            raise SourceError("the code is nested too deeply: split it into steps") from None

    def _split(self, source: str) -> Iterator[Definition]:
        lines = source.split("\n")
        body = parse(source).body
        for index, node in enumerate(body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from self._split_import(node)
            elif not _is_inert(node):
                first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
                floor = (body[index - 1].end_lineno or 0) if index else 0
                following = body[index + 1].lineno if index + 1 < len(body) else 0
                if first == floor or following == node.end_lineno:  # Joined by semicolons.
                    yield Definition(self, ast.unparse(node), first)
                    continue
                while first - 1 > floor and lines[first - 2].startswith("#"):
                    first -= 1
                text = "\n".join(lines[first - 1 : node.end_lineno])
                yield Definition(self, strip_annotations(text), first)

    def _split_import(self, node: ast.Import | ast.ImportFrom) -> Iterator[Definition]:
        origin = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if origin.startswith(TOOLKIT):
                if origin == TOOLKIT and alias.name != "*" and not toolkit().defining(alias.name):
                    raise SourceError(f"line {node.lineno}: the toolkit has no {alias.name!r}")
                if alias.asname not in (None, alias.name):
                    yield Definition(toolkit(), f"{alias.asname} = {alias.name}", node.lineno)
            elif origin != "__future__":
                text = f"import {ast.unparse(alias)}"
                yield Definition(self, f"from {origin} {text}" if origin else text, node.lineno)

    def _register(self, definition: Definition) -> None:
        node = definition.node
        names = set(bound_names([node])) - {"*"}
        if definition.is_import:
            self._imported |= names
        elif not isinstance(node, DEFINITIONS):
            names |= (set(_changed_names(node)) & self._by_name.keys()) - self._imported
        self.definitions.append(definition)
        for name in names:
            self._by_name.setdefault(name, []).append(definition)
        if not names or self._calls_for_effect(node):
            self.unconditional.append(definition)

    def _calls_for_effect(self, node: ast.stmt) -> bool:
        """Whether it hands something to the file's own code, as a registry decorator does."""
        if isinstance(node, DEFINITIONS):
            calls: list[ast.expr] = node.decorator_list
        else:
            statements = (n.value for n in ast.walk(node) if isinstance(n, ast.Expr))
            calls = [c.func for c in statements if isinstance(c, ast.Call)]
            calls = [call for call in calls if isinstance(call, ast.Name)]
        used = {use.id for call in calls for use in global_uses(call)}
        return bool(used & self._by_name.keys() - self._imported)


def _is_inert(node: ast.stmt) -> bool:
    """A docstring, or a `__main__` guard."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    is_guard = isinstance(node, ast.If) and not node.orelse
    return is_guard and ast.unparse(node).startswith("if __name__ == '__main__':")


def _changed_names(statement: ast.stmt) -> Iterator[str]:
    """`x` for each `x[k] = v`, `x.a = v` or bare `x.method()` in a statement."""
    for node in ast.walk(statement):
        target: ast.AST = node
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            target = node.value.func
        elif isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            continue
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


@cache
def toolkit() -> Module:
    """The whole toolkit as one module, each file after those that it imports."""
    folder = Path(__file__).parent.parent / "toolkit"
    sources = {
        f"{TOOLKIT}.{path.stem}": path.read_text(encoding="utf-8")
        for path in sorted(folder.glob("_[a-z]*.py"))
    }
    needs = {
        name: [other for other in sources if f"from {other} import" in source]
        for name, source in sources.items()
    }
    module = Module("")
    for name in graphlib.TopologicalSorter(needs).static_order():
        module._add(sources[name])
    return module
