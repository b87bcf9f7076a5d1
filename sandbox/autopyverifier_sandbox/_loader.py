"""Turns source text into functions, under the policy."""

import ast
import builtins
import sys
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from RestrictedPython import compile_restricted_exec

from autopyverifier_sandbox import _guards
from autopyverifier_sandbox._guards import FILENAME, MODULE_NAME
from autopyverifier_sandbox._main_guard import without_script_part
from autopyverifier_sandbox._modules import import_module
from autopyverifier_sandbox._policy import Policy
from autopyverifier_sandbox._types import LoadError, Program

_MAX_MESSAGE = 500
_MAX_REFUSALS = 10
_HARMLESS = """
    abs all any ascii bin bool bytearray bytes callable chr classmethod complex dict divmod
    enumerate filter float format frozenset hash hex id int isinstance issubclass iter len list
    map max min next object oct ord pow property range repr reversed round set slice sorted
    staticmethod str sum super tuple zip Ellipsis NotImplemented __build_class__
"""
_BUILTINS = {
    **{name: getattr(builtins, name) for name in _HARMLESS.split()},
    **{
        name: value
        for name, value in vars(builtins).items()
        if isinstance(value, type) and issubclass(value, BaseException)
    },
    **_guards.BUILTINS,
    "__import__": import_module,
}


def compile_program(program: Program) -> CodeType:
    """Raises LoadError with a line for each thing that the policy refuses."""
    try:
        tree = ast.parse(program.source.removeprefix("\ufeff"), FILENAME)
        tree = without_script_part(tree, program.functions)
        result = compile_restricted_exec(tree, FILENAME, dont_inherit=True, policy=Policy)
    except SyntaxError as error:
        raise LoadError(f"line {error.lineno or 1}: SyntaxError: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise LoadError(f"the source cannot be compiled: {error}") from None
    if result.errors:
        raise LoadError("\n".join(list(dict.fromkeys(result.errors))[:_MAX_REFUSALS]))
    code: CodeType = result.code
    return code


def run_top_level(code: CodeType, names: tuple[str, ...]) -> list[Callable[..., Any]]:
    # Dataclasses look their module up by name.
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    namespace = vars(module)
    namespace["__builtins__"] = _BUILTINS
    exec(code, namespace)
    for name in names:
        if not callable(namespace.get(name)):
            raise LoadError(f"there is no function `{name}`; define it at the top level")
    return [namespace[name] for name in names]


def describe(error: BaseException) -> str:
    """An exception in one short line, with the line of the program that raised it."""
    line = ""
    try:
        trace = error.__traceback__
        while trace:
            if trace.tb_frame.f_code.co_filename == FILENAME:
                line = f" (line {trace.tb_lineno})"
            trace = trace.tb_next
        text = " ".join(str(error)[:_MAX_MESSAGE].split())
    except BaseException:  # The program's own __str__ failed.
        text = ""
    message = f"{type(error).__name__}: {text}".removesuffix(": ") + line
    return message.encode(errors="backslashreplace").decode()
