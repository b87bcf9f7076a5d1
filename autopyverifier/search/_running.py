"""Run check files in the sandbox, and turn what comes back into arrays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.export import Check, Linked, Module, SourceError, Symbol, link
from autopyverifier.rows import Row
from autopyverifier_sandbox import Failure, Program, Sandbox

_LARGEST = 1e30  # Beyond this, squares and differences of values overflow.


class Result(NamedTuple):
    """One check's values: NaN where it does not apply or failed."""

    values: Floats
    errors: dict[int, str]
    is_boolean: bool


class Outcome(NamedTuple):
    """One file's results, by check name."""

    module: Module
    results: dict[str, Result]


def run_sources(
    sandbox: Sandbox,
    sources: Sequence[str],
    rows: Sequence[Row],
    progress: Callable[[int, int], None] | None = None,
    prefix: str | tuple[str, ...] = "check_",
) -> list[Outcome | str]:
    """For each check file, its outcome or the reason why it cannot be loaded."""
    prepared = [_prepare(source, prefix) for source in sources]
    programs = [Program(p[1].source, p[1].names) for p in prepared if not isinstance(p, str)]
    replies = iter(sandbox.run_checks(programs, [row.arguments for row in rows], progress))
    outcomes: list[Outcome | str] = []
    for item in prepared:
        if isinstance(item, str):
            outcomes.append(item)
            continue
        (module, linked), reply = item, next(replies)
        if isinstance(reply, Failure):
            outcomes.append(linked.relocate(reply.message, module))
            continue
        names = zip(module.functions(prefix), linked.names, strict=True)
        outcomes.append(Outcome(module, {n: _result(reply[k], linked, module) for n, k in names}))
    return outcomes


def run_alone(sandbox: Sandbox, checks: Sequence[Check], rows: Sequence[Row]) -> list[Result]:
    """Run each check apart from the rest of its file, on any rows."""
    linked = [link([check.symbol]) for check in checks]
    programs = [Program(one.source, one.names) for one in linked]
    replies = sandbox.run_checks(programs, [row.arguments for row in rows])
    return [
        _result(
            [reply] * len(rows) if isinstance(reply, Failure) else reply[one.names[0]],
            one,
            check.symbol.module,
        )
        for check, one, reply in zip(checks, linked, replies, strict=True)
    ]


def _prepare(source: str, prefix: str | tuple[str, ...]) -> tuple[Module, Linked] | str:
    try:
        module = Module(source)
    except SourceError as error:
        return str(error)
    names = module.functions(prefix)
    if not names:
        return "it has no check: define a top-level `def check_NAME(query, output, context)`"
    return module, link([Symbol(module, name) for name in names])


def _result(values: Sequence[float | Failure | None], linked: Linked, module: Module) -> Result:
    kinds = set(map(type, values))
    errors = {}
    if Failure in kinds:
        errors = {
            row: linked.relocate(value.message, module)
            for row, value in enumerate(values)
            if isinstance(value, Failure)
        }
        values = [None if row in errors else value for row, value in enumerate(values)]
    array = np.clip(np.array(values, dtype=float), -_LARGEST, _LARGEST)
    return Result(array, errors, not kinds & {int, float})
