"""Run check files in the sandbox, and turn what comes back into arrays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.export import Check, Linked, Module, SourceError, Symbol, link
from autopyverifier.rows import Row
from autopyverifier.toolkit import reply_of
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


def reply_in(row: Row) -> str:
    return reply_of(row.output, row.query)


def run_sources(
    sandbox: Sandbox,
    sources: Sequence[str],
    rows: Sequence[Row],
    progress: Callable[[int, int], None] | None = None,
    prefix: str | tuple[str, ...] = "check_",
    *,
    whole: bool = False,
) -> list[Outcome | str]:
    """For each check file, its outcome or the reason why it cannot be loaded.

    Checks get each row's reply, or with `whole` its whole output.
    """
    prepared = [_prepare(source, prefix) for source in sources]
    loadable = [item[1] for item in prepared if not isinstance(item, str)]
    returns = iter(_run(sandbox, loadable, rows, whole, progress))
    outcomes: list[Outcome | str] = []
    for item in prepared:
        if isinstance(item, str):
            outcomes.append(item)
            continue
        module, linked = item
        returned = next(returns)
        if isinstance(returned, Failure):
            outcomes.append(linked.relocate(returned.message, module))
            continue
        names = zip(module.functions(prefix), linked.names, strict=True)
        results = {name: _result(returned[linked_as], linked, module) for name, linked_as in names}
        outcomes.append(Outcome(module, results))
    return outcomes


def run_checks(
    sandbox: Sandbox, checks: Sequence[Check], rows: Sequence[Row]
) -> dict[Check, Result]:
    """Run checks on any rows. Those of one file share a process."""
    files: dict[tuple[Module, bool], list[Check]] = {}
    for check in dict.fromkeys(checks):
        files.setdefault((check.symbol.module, check.reads_whole), []).append(check)
    results = _run_groups(sandbox, list(files.values()), rows)
    return {check: results[check] for check in checks}


def run_alone(sandbox: Sandbox, checks: Sequence[Check], rows: Sequence[Row]) -> list[Result]:
    """Run each check apart from the rest of its file, on any rows."""
    results = _run_groups(sandbox, [[check] for check in checks], rows)
    return [results[check] for check in checks]


def _run_groups(
    sandbox: Sandbox, groups: Sequence[Sequence[Check]], rows: Sequence[Row]
) -> dict[Check, Result]:
    """Each group is one program, and its checks all read the same text."""
    results = {}
    for whole in (False, True):
        alike = [group for group in groups if group[0].reads_whole == whole]
        programs = [link([check.symbol for check in group]) for group in alike]
        returns = _run(sandbox, programs, rows, whole)
        for group, linked, returned in zip(alike, programs, returns, strict=True):
            for check, name in zip(group, linked.names, strict=True):
                values = [returned] * len(rows) if isinstance(returned, Failure) else returned[name]
                results[check] = _result(values, linked, check.symbol.module)
    return results


def _run(
    sandbox: Sandbox,
    linked: Sequence[Linked],
    rows: Sequence[Row],
    whole: bool,
    progress: Callable[[int, int], None] | None = None,
) -> list[dict[str, list[float | Failure | None]] | Failure]:
    if not linked:
        return []
    programs = [Program(one.source, one.names) for one in linked]
    arguments = [(row.query, row.output if whole else reply_in(row), row.context) for row in rows]
    return sandbox.run_checks(programs, arguments, progress)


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
    errors = {}
    if Failure in map(type, values):
        errors = {
            row: linked.relocate(value.message, module)
            for row, value in enumerate(values)
            if isinstance(value, Failure)
        }
        values = [None if row in errors else value for row, value in enumerate(values)]
    array = np.clip(np.array(values, dtype=float), -_LARGEST, _LARGEST)
    # A comparison's yes or no is a float. An int is a count, though no row has yet counted two.
    is_boolean = int not in map(type, values) and np.isin(np.nan_to_num(array), (0, 1)).all()
    return Result(array, errors, bool(is_boolean))
