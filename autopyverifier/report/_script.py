"""A script's checks as a reader sees them: their code, and their values on some rows."""

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass

from autopyverifier.export import MEASURES, Card, CheckCard, Module, Symbol, reach, read_bundle
from autopyverifier.rows import Row
from autopyverifier.search import run_sources
from autopyverifier.verifier import Verifier, read_text
from autopyverifier_sandbox import Sandbox

Value = bool | float | str | None
"""Text is the message of a failure."""


@dataclass(frozen=True)
class ShownCheck:
    name: str
    description: str
    code: str
    helpers: dict[str, str]
    """The code of each function that it needs, by name."""
    values: list[Value]
    card: CheckCard | None


def show_checks(
    verifier: Verifier, card: Card | None, rows: Sequence[Row], sandbox: Sandbox
) -> list[ShownCheck]:
    source, functions = _check_file(verifier)
    module = Module(source)
    descriptions = module.functions(MEASURES)
    listed = [*card.checks, *card.defences, *card.guards] if card else []
    cards = {check.name: check for check in listed}
    knows_replies = bool(module.defining("reply_of"))

    def reads_whole(name: str) -> bool:
        return cards[name].reads == "output" if name in cards else not knows_replies

    values = {
        whole: _values(sandbox, source, rows, whole) for whole in set(map(reads_whole, functions))
    }
    return [
        ShownCheck(
            name=shown,
            description=descriptions[name] or shown,
            code=module.defining(shown)[-1].text,
            helpers=_helpers(module, shown),
            values=values[reads_whole(name)].get(name, ["it cannot be loaded"] * len(rows)),
            card=cards.get(name),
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
    used = set(reach([Symbol(module, "verify")]))
    names = [name for name in module.functions(MEASURES) if module.defining(name)[-1] in used]
    return verifier.script, {name: name for name in names}


def _helpers(module: Module, name: str) -> dict[str, str]:
    return {
        definition.node.name: definition.text
        for definition in reach([Symbol(module, name)])
        if isinstance(definition.node, ast.FunctionDef) and definition.node.name != name
    }


def _values(
    sandbox: Sandbox, source: str, rows: Sequence[Row], whole: bool
) -> dict[str, list[Value]]:
    (outcome,) = run_sources(sandbox, [source], rows, prefix=MEASURES, whole=whole)
    if isinstance(outcome, str):
        return {}
    return {
        name: [
            result.errors.get(row, _plain(value, result.is_boolean))
            for row, value in enumerate(result.values.tolist())
        ]
        for name, result in outcome.results.items()
    }


def _plain(value: float, is_boolean: bool) -> Value:
    if math.isnan(value):
        return None
    return bool(value) if is_boolean else value
