"""The RestrictedPython policy: which syntax, names and imports a program may use.

The stock policy refuses much ordinary Python, and routes every read and loop through a guard. This
one keeps its rule that unknown syntax is refused, decides all that it can at compile time, and
otherwise leaves the code exactly as CPython would run it.
"""

import ast

from RestrictedPython import RestrictingNodeTransformer

from autopyverifier_sandbox import _guards
from autopyverifier_sandbox._main_guard import bound_name
from autopyverifier_sandbox._modules import MODULES, WITHHELD

_SETTABLE_NAMES = _guards.SPECIAL_METHODS | {"__all__", "__author__", "__slots__", "__version__"}
_READABLE_NAMES = _SETTABLE_NAMES | {"__debug__", "__doc__", "__name__"}
_NO_INPUT = "a function sees only its arguments, so put the data in `context` or in a constant"
_NO_CODE = "use ast.literal_eval or json.loads for data, and walk ast.parse(text) for arithmetic"
_NO_NAMESPACE = "keep the values in a dict"
_MISSING_BUILTINS = {
    **dict.fromkeys(["eval", "exec", "compile"], _NO_CODE),
    **dict.fromkeys(["open", "input"], _NO_INPUT),
    **dict.fromkeys(["globals", "locals", "vars", "dir", "delattr"], _NO_NAMESPACE),
    **dict.fromkeys(["exit", "quit"], "return a value"),
    **dict.fromkeys(["breakpoint", "help"], "remove it"),
    "memoryview": "use bytes",
}
_MISSING_NAMES = {
    "attrgetter": "write a lambda",
    "methodcaller": "write a lambda",
    "Formatter": "write an f-string",
}


class Policy(RestrictingNodeTransformer):  # type: ignore[misc]
    def error(self, node: ast.AST, info: str) -> None:
        self.errors.append(f"line {getattr(node, 'lineno', 1)}: {info}")

    def not_allowed(self, node: ast.AST) -> ast.AST:
        kind = type(node).__name__
        if kind.startswith(("Async", "Await")):
            self.error(node, "`async` and `await` are not allowed; write a plain function")
        elif kind == "TryStar":
            self.error(node, "`except*` is not allowed; write `except`")
        else:
            self.error(node, f"{kind} syntax is not allowed; write it as in Python 3.11")
        return node

    generic_visit = not_allowed

    def check_name(self, node: ast.AST, name: str | None, allow_magic_methods: bool = True) -> None:
        """Called for each name that the program binds."""
        if name is None:
            return
        self._bound.add(name)
        if _guards.is_dunder(name) and name not in _SETTABLE_NAMES:
            self.error(node, f"`{name}` cannot be defined; use a name without double underscores")

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self._bound: set[str] = set()
        self._imported: dict[str, str] = {}
        self._builtin_uses: list[ast.Name] = []
        self._module_uses: list[tuple[ast.AST, str, str]] = []
        self.node_contents_visit(node)
        # Only now is it known which names mean what they seem to: `input` may be a variable.
        for use in self._builtin_uses:
            if use.id not in self._bound and use.id not in self._imported:
                self.error(use, f"`{use.id}` is not available; {_MISSING_BUILTINS[use.id]}")
        for place, variable, name in self._module_uses:
            if variable in self._imported and variable not in self._bound:
                self._check_member(place, self._imported[variable], name)
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            self.check_name(node, node.id)
        elif node.id in _MISSING_BUILTINS:
            self._builtin_uses.append(node)
        elif _guards.is_dunder(node.id) and node.id not in _READABLE_NAMES:
            self.error(node, f"`{node.id}` is not available; use plain names and imports")
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        name, reading = node.attr, isinstance(node.ctx, ast.Load)
        if reading and isinstance(node.value, ast.Name) and not name.startswith("_"):
            self._module_uses.append((node, node.value.id, name))
        node.value = self.visit(node.value)
        if _guards.is_forbidden(name) or not (reading or _guards.is_writable(name)):
            self.error(node, f"`.{name}` is not allowed; use a public attribute")
        elif not reading:
            node.value = _guard_call(_guards.WRITE_GUARD, node)
        elif name in _guards.INSPECTED:
            return _guard_call(_guards.GET_GUARD, node)
        elif not _guards.is_harmless(name):
            node.value = _guard_call(_guards.READ_GUARD, node)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        # It reads the attribute too, and would hand it to the other operand's __radd__.
        self.node_contents_visit(node)
        target = node.target
        if isinstance(target, ast.Attribute) and not _guards.is_harmless(target.attr):
            target.value = _guard_call(_guards.READ_GUARD, target)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "type" and len(node.args) == 3:
            self.error(node, "type() with three arguments is not allowed; write a class statement")
        return self._descend(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if any(keyword.arg in ("metaclass", None) for keyword in node.keywords):
            self.error(node, "a metaclass is not allowed; write a plain class")
        return self._visit_binding(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        self.check_name(node, node.arg)
        return self._descend(node)

    def visit_MatchMapping(self, node: ast.MatchMapping) -> ast.AST:
        self.check_name(node, node.rest)
        return self._descend(node)

    def visit_MatchClass(self, node: ast.MatchClass) -> ast.AST:
        self._check_pattern(node, node.cls, node.kwd_attrs)
        for pattern in (*node.patterns, *node.kwd_patterns):
            self.visit(pattern)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        self._check_pattern(node, node.value, [])
        return node

    def _check_pattern(self, node: ast.AST, value: ast.expr, attributes: list[str]) -> None:
        """A pattern has no room for a guard, so it may name only attributes that need none."""
        names = list(attributes)
        while isinstance(value, ast.Attribute):
            names.append(value.attr)
            value = value.value
        self.visit(value)
        for name in names:
            if not _guards.is_harmless(name):
                self.error(node, f"`{name}` is not allowed in a pattern; test it with `if`")

    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            if self._check_module(node, alias.name):
                variable = bound_name(alias)
                module = alias.name if alias.asname else variable
                if self._imported.setdefault(variable, module) != module or variable[0] == "_":
                    self.check_name(node, variable)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        module = "." * node.level + (node.module or "")
        if self._check_module(node, module):
            for alias in node.names:
                if alias.name != "*":
                    self._check_member(node, module, alias.name)
                    self.check_name(node, bound_name(alias))
        return node

    def _check_module(self, node: ast.AST, module: str) -> bool:
        if getattr(node, "is_lazy", False):  # From Python 3.15. It would not use our `__import__`.
            self.error(node, "`lazy import` is not allowed; write a plain import")
        if module not in MODULES:
            offered = ", ".join(sorted(name for name in MODULES if name.isalnum()))
            reason = WITHHELD.get(module) or f"use only {offered}"
            self.error(node, f"`{module}` cannot be imported; {reason}")
        return module in MODULES

    def _check_member(self, node: ast.AST, module: str, name: str) -> None:
        offered = [member for member in vars(MODULES[module]) if not member.startswith("_")]
        if name not in offered:
            fix = _MISSING_NAMES.get(name) or f"use one of {', '.join(offered)}"
            self.error(node, f"`{module}.{name}` is not available; {fix}")

    def _visit_binding(self, node: ast.AST) -> ast.AST:
        self.check_name(node, getattr(node, "name", None))
        return self._descend(node)

    def _descend(self, node: ast.AST) -> ast.AST:
        self.node_contents_visit(node)
        return node

    visit_FunctionDef = visit_MatchAs = visit_MatchStar = _visit_binding
    visit_AnnAssign = visit_Assign = visit_Nonlocal = visit_Subscript = _descend
    visit_For = visit_comprehension = visit_With = visit_Lambda = _descend
    visit_Match = visit_match_case = visit_MatchOr = _descend
    visit_MatchSequence = visit_MatchSingleton = _descend
    visit_TypeAlias = visit_TypeVar = _descend


def _guard_call(guard: str, node: ast.Attribute) -> ast.expr:
    function = ast.copy_location(ast.Name(guard, ast.Load()), node)
    name = ast.copy_location(ast.Constant(node.attr), node)
    return ast.copy_location(ast.Call(function, [node.value, name], []), node)
