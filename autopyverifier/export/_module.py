"""A Python file as a list of top-level definitions, each with the names it needs."""

import ast
import builtins
import graphlib
import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from autopyverifier.export._parse import SourceError, parse
from autopyverifier.export._rewrite import strip_annotations
from autopyverifier.export._scopes import DEFINITIONS, bound_names, global_uses

TOOLKIT = "autopyverifier.toolkit"
_NODES_PER_LINE = 14
_CHARACTERS_PER_LINE = 90


class Symbol(NamedTuple):
    """A module-level name in one file."""

    module: "Module"
    name: str


@lru_cache(maxsize=2048)
def _read(text: str) -> tuple[ast.stmt, list[str], str]:
    """Each draft of a script repeats most of the last."""
    node = parse(text).body[0]
    return node, list(dict.fromkeys(use.id for use in global_uses(node))), ast.dump(node)


class Definition:
    """One top-level statement, with the comments above it.

    Its `shape` is equal for statements that differ only in layout and comments. The names that
    it `uses` are looked up in its module, or in `scope` if it has another.
    """

    def __init__(
        self, module: "Module", text: str, line: int, scope: "Module | None" = None
    ) -> None:
        self.module, self.text, self.line = module, text, line
        self._scope = scope or module
        self.node, self.uses, self.shape = _read(text)
        self.binds = [name for name in bound_names([self.node]) if name != "*"]
        self.is_import = isinstance(self.node, ast.Import | ast.ImportFrom)

    @cached_property
    def needs(self) -> list[Symbol]:
        """What it uses, built-ins and typos aside."""
        return [Symbol(home, name) for name in self.uses if (home := self._scope.home_of(name))]

    @cached_property
    def strings(self) -> list[str]:
        """Its string literals, docstrings aside."""
        nodes = list(ast.walk(self.node))
        prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in prose)
        return [value for value in constants if isinstance(value, str)]

    @cached_property
    def size(self) -> float:
        """The amount of code in ordinary lines. Long lines and packed strings gain nothing."""
        nodes = list(ast.walk(self.node))
        return len(nodes) / _NODES_PER_LINE + len("".join(self.strings)) / _CHARACTERS_PER_LINE


class Module:
    """Files parsed as one. A name that it uses but does not define is looked up in the toolkit."""

    def __init__(self, *sources: str) -> None:
        self.definitions: list[Definition] = []
        self.unconditional: list[Definition] = []
        """Statements whose effect cannot be traced to a name, so they always stay."""
        self._by_name: dict[str, list[Definition]] = {}
        try:
            for source in sources:
                for definition in self._split(re.sub("\r\n?", "\n", source.lstrip("\ufeff"))):
                    self._register(definition)
        except RecursionError:
            raise SourceError("the code is nested too deeply: split it into steps") from None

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
        if self.defining(name):
            return self
        return toolkit() if not hasattr(builtins, name) and toolkit().defining(name) else None

    def _split(self, source: str) -> Iterator[Definition]:
        lines, body = source.split("\n"), parse(source).body
        ends = {0, *(node.end_lineno for node in body)}
        with_semicolons = {b.lineno for a, b in pairwise(body) if a.end_lineno == b.lineno}
        for node in body:
            match node:
                case ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
                    pass
                case ast.If(test, _, []) if ast.unparse(test) == "__name__ == '__main__'":
                    pass
                case ast.ImportFrom(str(origin)) if origin.startswith(TOOLKIT):
                    yield from self._toolkit_aliases(node)
                case ast.Import() | ast.ImportFrom():
                    for alias in node.names:
                        node.names = [alias]
                        yield Definition(self, ast.unparse(node), node.lineno)
                case _ if with_semicolons & {node.lineno, node.end_lineno}:
                    yield Definition(self, ast.unparse(node), node.lineno)
                case _:
                    first = getattr(node, "decorator_list", []) or [node]
                    above = first[0].lineno - 1
                    while above not in ends and lines[above - 1].startswith("#"):
                        above -= 1
                    text = "\n".join(lines[above : node.end_lineno])
                    yield Definition(self, strip_annotations(text), above + 1)

    def _toolkit_aliases(self, node: ast.ImportFrom) -> Iterator[Definition]:
        """A helper needs no import, unless that gives it another name."""
        for alias in node.names:
            if node.module == TOOLKIT and alias.name != "*" and not toolkit().defining(alias.name):
                raise SourceError(f"line {node.lineno}: the toolkit has no {alias.name!r}")
            if alias.asname not in (None, alias.name):
                yield Definition(self, f"{alias.asname} = {alias.name}", node.lineno, toolkit())

    def _register(self, definition: Definition) -> None:
        node, names = definition.node, set(definition.binds)
        if isinstance(node, DEFINITIONS):
            called = node.decorator_list
        else:
            targets = list(_targets(node))
            called = [target for target in targets if isinstance(target, ast.Name)]
            names.update(filter(self._is_own, map(_root, targets)))
        # One that calls the file's own code, as a registry decorator does, may change anything.
        if not names or any(self._is_own(_root(function)) for function in called):
            self.unconditional.append(definition)
        self.definitions.append(definition)
        for name in names:
            self._by_name.setdefault(name, []).append(definition)

    def _is_own(self, name: str) -> bool:
        return any(not first.is_import for first in self.defining(name)[:1])


def _targets(statement: ast.stmt) -> Iterator[ast.expr]:
    """What a statement calls only for its effect, and the items and attributes that it sets."""
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(function)):
                yield function
            case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                yield node


def _root(node: ast.expr) -> str:
    """`x` for `x[k].a` or `x(k)`."""
    return re.split(r"\W", ast.unparse(node))[0]


@cache
def toolkit() -> Module:
    """The whole toolkit as one module, each file after those that it imports."""
    paths = sorted(Path(__file__).parent.with_name("toolkit").glob("_[a-z]*.py"))
    sources = {path.stem: path.read_text("utf-8") for path in paths}
    needs = {name: re.findall(rf"from {TOOLKIT}\.(\w+) import", sources[name]) for name in sources}
    return Module(*(sources[name] for name in graphlib.TopologicalSorter(needs).static_order()))
