"""Run check files in the sandbox, and turn what comes back into arrays."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.errors import RunError
from autopyverifier.export import Check, Linked, Module, SourceError, Symbol, link
from autopyverifier.rows import Row
from autopyverifier.toolkit import reply_of
from autopyverifier_sandbox import Failure, Program, Sandbox

Progress = Callable[[int, int], None] | None

_NO_CHECK = "it has no check: define a top-level `def check_NAME(query, output, context)`"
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
    progress: Progress = None,
    *,
    whole: bool = False,
) -> list[Outcome | str]:
    """For each check file, its outcome or the reason why it cannot be loaded.

    Checks get each row's reply, or with `whole` its whole output.
    """
    loaded = list(map(_load, sources))
    files = {file: list(file.functions("check_")) for file in loaded if isinstance(file, Module)}
    outcomes = _run(sandbox, files, rows, whole, progress)
    return [outcomes[file] if isinstance(file, Module) else file for file in loaded]


def run_checks(
    sandbox: Sandbox, checks: Sequence[Check], rows: Sequence[Row]
) -> dict[Check, Result]:
    """Run checks on any rows. Neighbours from one file share a process."""
    results: dict[Check, Result] = {}
    for (module, whole), own in groupby(checks, attrgetter("symbol.module", "reads_whole")):
        names = {check.name: check for check in own}
        outcome = _run(sandbox, {module: list(names)}, rows, whole)[module]
        if isinstance(outcome, str):
            raise RunError(f"A file of checks loaded once, and now does not: {outcome}")
        results |= {names[name]: result for name, result in outcome.results.items()}
    return results


def run_alone(sandbox: Sandbox, checks: Sequence[Check], rows: Sequence[Row]) -> list[Result]:
    """Run each check apart from the rest of its file, on any rows."""
    return [run_checks(sandbox, [check], rows)[check] for check in checks]


def _load(source: str) -> Module | str:
    try:
        module = Module(source)
    except SourceError as error:
        return str(error)
    return module if module.functions("check_") else _NO_CHECK


def _run(
    sandbox: Sandbox,
    files: Mapping[Module, list[str]],
    rows: Sequence[Row],
    whole: bool,
    progress: Progress = None,
) -> dict[Module, Outcome | str]:
    """Run these functions of each file, as one program."""
    links = [link([Symbol(module, name) for name in names]) for module, names in files.items()]
    programs = [Program(linked.source, linked.names) for linked in links]
    arguments = [(row.query, row.output if whole else reply_in(row), row.context) for row in rows]
    returns = sandbox.run_checks(programs, arguments, progress)
    outcomes: dict[Module, Outcome | str] = {}
    for module, linked, returned in zip(files, links, returns, strict=True):
        if isinstance(returned, Failure):
            outcomes[module] = linked.relocate(returned.message, module)
        else:
            results = [_result(returned[name], linked, module) for name in linked.names]
            outcomes[module] = Outcome(module, dict(zip(files[module], results, strict=True)))
    return outcomes


def _result(values: Sequence[float | Failure | None], linked: Linked, module: Module) -> Result:
    errors = {
        row: linked.relocate(value.message, module)
        for row, value in enumerate(values)
        if isinstance(value, Failure)
    }
    values = [None if row in errors else value for row, value in enumerate(values)]
    # A comparison's yes or no is a float. An int is a count, though no row has yet counted two.
    is_boolean = int not in map(type, values) and set(values) <= {0, 1, None}
    return Result(np.array(values, dtype=float).clip(-_LARGEST, _LARGEST), errors, is_boolean)
