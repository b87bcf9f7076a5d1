"""Run the tests that a text defines and never calls, as unittest or pytest would."""

import ast
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

GiveUp = Callable[[str], NoReturn]
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_SET_UP = ("setup_class", "setup_method", "setup")


def names_read(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def run_defined(
    tree: ast.Module,
    namespace: dict[str, Any],
    called: set[str],
    candidate: Callable[[], Any],
    give_up: GiveUp,
) -> None:
    """Raises if one fails. `candidate` gives the function that `check(candidate)` is to test."""
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            _run_class(namespace[node.name], give_up)
        elif isinstance(node, _Function) and _is_test(node) and node.name not in called:
            function = namespace[node.name]
            parameters = list(inspect.signature(function).parameters)
            if parameters == ["candidate"] or (function.__name__ == "check" and parameters):
                function(candidate())
            else:
                _run_function(function, give_up)


def _is_test(node: _Function) -> bool:
    has_assert = any(isinstance(part, ast.Assert) for part in ast.walk(node))
    return has_assert or node.name.startswith("test") or node.name == "check"


def _run_class(kind: type, give_up: GiveUp) -> None:
    unittest = sys.modules.get("unittest")
    if unittest and issubclass(kind, unittest.TestCase):
        result = unittest.TestResult()
        unittest.defaultTestLoader.loadTestsFromTestCase(kind).run(result)
        if any("ModuleNotFoundError" in trace for _, trace in result.errors):
            give_up("a module cannot be imported in the sandbox")
        if not result.wasSuccessful():
            raise AssertionError
        if result.skipped:
            give_up(f"{kind.__name__} skipped a test")
    elif kind.__name__.startswith("Test"):
        for name in dir(kind):
            if name.startswith("test") and callable(getattr(kind, name)):
                _run_method(kind(), name, give_up)


def _run_method(instance: object, name: str, give_up: GiveUp) -> None:
    method = getattr(instance, name)
    for step in _SET_UP:
        if set_up := getattr(instance, step, None):
            takes_method = inspect.signature(set_up).parameters
            set_up(*([method] if takes_method else []))
    _run_function(method, give_up)


def _run_function(function: Any, give_up: GiveUp) -> None:
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        give_up(f"{function.__name__} is not a plain function")
    for arguments in _parametrized(function):
        try:
            inspect.signature(function).bind(**arguments)
        except TypeError:
            give_up(f"{function.__name__} needs arguments or fixtures")
        if function(**arguments) is False:
            raise AssertionError


def _parametrized(function: Any) -> Iterator[dict[str, Any]]:
    """The arguments of each call that `pytest.mark.parametrize` asks for. Without it, one call."""
    tables = []
    for mark in getattr(function, "pytestmark", []):
        if mark.name == "parametrize":
            names, cases = mark.args[:2]
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            tables.append([_case(names, case) for case in cases])
    for combination in itertools.product(*tables):
        yield {name: value for case in combination for name, value in case.items()}


def _case(names: list[str], case: Any) -> dict[str, Any]:
    if type(case).__name__ == "ParameterSet":  # From `pytest.param`.
        case = case.values
    elif len(names) == 1:
        case = [case]
    return dict(zip(names, case, strict=True))
