"""A script's checks as a reader sees them."""

import ast
from typing import NamedTuple

from autopyverifier.export import MEASURES, Module, Symbol, reach


class ShownCheck(NamedTuple):
    name: str
    description: str
    code: dict[str, str]
    """Its own function, and each that it needs, by name."""


def show_checks(script: str) -> list[ShownCheck]:
    module = Module(script)
    return [
        ShownCheck(name, description or name, _code(module, name))
        for name, description in module.functions(MEASURES).items()
    ]


def _code(module: Module, name: str) -> dict[str, str]:
    return {
        definition.node.name: definition.text
        for definition in reach([Symbol(module, name)])
        if isinstance(definition.node, ast.FunctionDef)
    }
