"""Look inside a script: its checks, their values on some rows, and what each one adds.

The script is the only source, so the page is as true of an edited one as of a fresh one.
"""

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from autopyverifier.export import MEASURES, Module, Symbol, link, reach, read_bundle
from autopyverifier.rows import Row
from autopyverifier.search import run_sources
from autopyverifier.trust import macro_f1
from autopyverifier.verifier import Verdict, Verifier, read_text
from autopyverifier_sandbox import Failure, LoadError, Sandbox

Value = bool | float | str | None
"""Text is the message of a failure."""

_REPLAY = """

def replay_decision(values, stand_ins):
    checks = [{names}]
    known = dict(zip(checks, values))
    score, deciders = decide(known)
    held = [
        [decide({{**known, check: value}})[0] >= PASS_AT for value in options]
        for check, options in zip(checks, stand_ins)
    ]
    return score >= PASS_AT, [check in deciders for check in checks], held
"""


@dataclass
class Inspected:
    """One check. The figures stay `None` where the script's `decide` does not give its verdicts."""

    name: str
    description: str
    code: str
    helpers: list[str]
    values: list[Value] = field(default_factory=list)
    decides: float | None = None
    """The share of verdicts whose reason names it."""
    loss: float | None = None
    """The macro-F1 lost when it is held at the one value that does least harm."""


def thresholds(script: str) -> dict[str, float]:
    """Those of `PASS_AT`, `SURE_PASS` and `SURE_FAIL` that the script sets to a score."""
    module, found = Module(script), {}
    for name in ("SURE_FAIL", "PASS_AT", "SURE_PASS"):
        for definition in module.defining(name)[-1:]:
            node = getattr(definition.node, "value", None)
            value = node.value if isinstance(node, ast.Constant) else None
            if isinstance(value, int | float) and 0 <= value <= 1:
                found[name] = float(value)
    return found


def inspect_checks(
    verifier: Verifier,
    rows: Sequence[Row],
    verdicts: Sequence[Verdict],
    measured: int,
    sandbox: Sandbox,
) -> list[Inspected]:
    """Each check's value on all these rows, and its figures on the first `measured` of them."""
    source, functions = _check_file(verifier)
    module = Module(source)
    descriptions = module.functions(MEASURES)
    checks = [_describe(module, shown, descriptions[name]) for name, shown in functions.items()]
    (outcome,) = run_sources(sandbox, [source], rows, prefix=MEASURES)
    for name, check in zip(functions, checks, strict=True):
        if isinstance(outcome, str):
            check.values = [outcome] * len(rows)
            continue
        values, errors, is_boolean = outcome.results[name]
        check.values = [
            errors.get(row, None if math.isnan(value) else bool(value) if is_boolean else value)
            for row, value in enumerate(values.tolist())
        ]
    if checks and module.defining("decide") and module.defining("PASS_AT"):
        _add_figures(source, checks, rows[:measured], verdicts, sandbox)
    return checks


def _check_file(verifier: Verifier) -> tuple[str, dict[str, str]]:
    """Source with `check_*` functions, and for each the function that people should read."""
    path = verifier.path
    if path and path.is_file() and (bundle := read_bundle(read_text(path))):
        source = bundle.as_checks()
        added = list(Module(source).functions("check_"))[-len(bundle.specs) - 1 : -1]
        return source, dict(zip(added, (spec.name for spec in bundle.specs), strict=True))
    module = Module(verifier.script)
    used = set(reach([Symbol(module, "verify")]))
    names = [name for name in module.functions(MEASURES) if module.defining(name)[-1] in used]
    return verifier.script, {name: name for name in names}


def _describe(module: Module, name: str, description: str) -> Inspected:
    own = module.defining(name)[-1]
    nodes = (definition.node for definition in reach([Symbol(module, name)]))
    helpers = [n.name for n in nodes if isinstance(n, ast.FunctionDef) and n.name != name]
    return Inspected(name, description or name, own.text, helpers)


def _add_figures(
    script: str,
    checks: Sequence[Inspected],
    rows: Sequence[Row],
    verdicts: Sequence[Verdict],
    sandbox: Sandbox,
) -> None:
    """Replay `decide`. Holding a check still drops its step, or folds its points into the base."""
    usable = [
        row
        for row in range(len(rows))
        if verdicts[row].error is None and not any(isinstance(c.values[row], str) for c in checks)
    ]
    stand_ins = [_stand_ins([check.values[row] for row in usable]) for check in checks]
    module = Module(script + _REPLAY.format(names=", ".join(check.name for check in checks)))
    try:
        replay = sandbox.load(link([Symbol(module, "replay_decision")]).source, "replay_decision")
    except LoadError:
        return
    replies = list(replay.map(([c.values[row] for c in checks], stand_ins) for row in usable))
    passed = [bool(verdicts[row].passed) for row in usable]
    if not usable or [None if isinstance(r, Failure) else r[0] for r in replies] != passed:
        return
    _, named, held = zip(*replies, strict=True)
    labels = [rows[row].label == 1 for row in usable]
    for index, check in enumerate(checks):
        check.decides = sum(row[index] for row in named) / len(usable)
        options = zip(*(row[index] for row in held), strict=True)
        check.loss = macro_f1(labels, passed) - max(macro_f1(labels, one) for one in options)


def _stand_ins(values: Sequence[Value]) -> list[float | None]:
    numbers = [float(value) for value in values if value is not None]
    if all(isinstance(value, bool | None) for value in values):
        spread = [0.0, 1.0]
    else:
        spread = sorted(set(np.quantile(numbers, np.linspace(0, 1, 7)).tolist()))
    return [*spread, *[None] * (len(numbers) < len(values))]
