"""A script's checks as a reader sees them: their code, and their values on some rows."""

import ast
import math
from collections.abc import Sequence
from typing import NamedTuple

from autopyverifier.export import MEASURES, Card, CheckCard, Module, Symbol, reach, read_bundle
from autopyverifier.rows import Row
from autopyverifier.search import run_sources
from autopyverifier.verifier import Verifier, read_text
from autopyverifier_sandbox import Sandbox


class ShownCheck(NamedTuple):
    name: str
    description: str
    code: dict[str, str]
    """Its own function, and each that it needs, by name."""
    values: list[str]
    card: CheckCard | None


def show_checks(
    verifier: Verifier, card: Card | None, rows: Sequence[Row], sandbox: Sandbox
) -> list[ShownCheck]:
    source, functions = _check_file(verifier)
    module = Module(source)
    cards = {check.name: check for check in card.checks} if card else {}
    knows_replies = bool(module.defining("reply_of"))
    reads_whole = {
        name: cards[name].reads == "output" if name in cards else not knows_replies
        for name in functions
    }
    values = {whole: _values(sandbox, source, rows, whole) for whole in set(reads_whole.values())}
    return [
        ShownCheck(
            shown,
            module.functions(MEASURES)[name] or shown,
            _code(module, shown),
            values[reads_whole[name]].get(name, ["cannot be loaded"] * len(rows)),
            cards.get(name),
        )
        for name, shown in functions.items()
    ]


def _check_file(verifier: Verifier) -> tuple[str, dict[str, str]]:
    """Source with `check_*` functions, and for each the function that people should read."""
    path = verifier.path
    if path and path.is_file() and (bundle := read_bundle(read_text(path))):
        source = bundle.as_checks()
        *added, _aggregate = Module(source).functions("check_")
        originals = [spec.name for spec in bundle.specs]
        return source, dict(zip(added[-len(originals) :], originals, strict=True))
    module = Module(verifier.script)
    used = _code(module, "verify")
    return verifier.script, {name: name for name in module.functions(MEASURES) if name in used}


def _code(module: Module, name: str) -> dict[str, str]:
    return {
        definition.node.name: definition.text
        for definition in reach([Symbol(module, name)])
        if isinstance(definition.node, ast.FunctionDef)
    }


def _values(
    sandbox: Sandbox, source: str, rows: Sequence[Row], whole: bool
) -> dict[str, list[str]]:
    (outcome,) = run_sources(sandbox, [source], rows, prefix=MEASURES, whole=whole)
    if isinstance(outcome, str):
        return {}
    return {
        name: [
            result.errors.get(row) or _in_words(value, result.is_boolean)
            for row, value in enumerate(result.values)
        ]
        for name, result in outcome.results.items()
    }


def _in_words(value: float, is_boolean: bool) -> str:
    if math.isnan(value):
        return "can't tell"
    return str(bool(value)).lower() if is_boolean else f"{value:.4g}"
