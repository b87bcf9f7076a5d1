"""Run check files in the sandbox, and turn what comes back into arrays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.errors import RunError
from autopyverifier.export import Check, Linked, Module, SourceError, Symbol, link
from autopyverifier.rows import Row
from autopyverifier.toolkit import reply_of
from autopyverifier_sandbox import Failure, Program, Sandbox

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
    progress: Callable[[int, int], None] | None = None,
    prefix: str | tuple[str, ...] = "check_",
    *,
    whole: bool = False,
) -> list[Outcome | str]:
    """For each check file, its outcome or the reason why it cannot be loaded.

    Checks get each row's reply, or with `whole` its whole output.
    """
    modules: dict[int, Module] = {}
    outcomes: list[Outcome | str] = [_NO_CHECK] * len(sources)
    for place, source in enumerate(sources):
        try:
            if (module := Module(source)).functions(prefix):
                modules[place] = module
        except SourceError as error:
            outcomes[place] = str(error)
    files = {module: list(module.functions(prefix)) for module in modules.values()}
    for place, outcome in zip(modules, _run(sandbox, files, rows, whole, progress), strict=True):
        outcomes[place] = outcome
    return outcomes


def run_checks(
    sandbox: Sandbox, checks: Sequence[Check], rows: Sequence[Row]
) -> dict[Check, Result]:
    """Run checks on any rows. Those of one file share a process."""
    outcomes = {}
    for whole in {check.reads_whole for check in checks}:
        files: dict[Module, list[str]] = {}
        for check in dict.fromkeys(check for check in checks if check.reads_whole == whole):
            files.setdefault(check.symbol.module, []).append(check.name)
        for module, outcome in zip(files, _run(sandbox, files, rows, whole), strict=True):
            if isinstance(outcome, str):
                raise RunError(f"A file of checks loaded once, and now does not: {outcome}")
            outcomes[module, whole] = outcome.results
    return {check: outcomes[check.symbol.module, check.reads_whole][check.name] for check in checks}


def run_alone(sandbox: Sandbox, checks: Sequence[Check], rows: Sequence[Row]) -> list[Result]:
    """Run each check apart from the rest of its file, on any rows."""
    return [run_checks(sandbox, [check], rows)[check] for check in checks]


def _run(
    sandbox: Sandbox,
    files: Mapping[Module, Sequence[str]],
    rows: Sequence[Row],
    whole: bool,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[Outcome | str]:
    """Run these functions of each file, as one program."""
    links = [link([Symbol(module, name) for name in names]) for module, names in files.items()]
    programs = [Program(linked.source, linked.names) for linked in links]
    arguments = [(row.query, row.output if whole else reply_in(row), row.context) for row in rows]
    returns = sandbox.run_checks(programs, arguments, progress)
    for module, linked, returned in zip(files, links, returns, strict=True):
        if isinstance(returned, Failure):
            yield linked.relocate(returned.message, module)
        else:
            results = [_result(returned[name], linked, module) for name in linked.names]
            yield Outcome(module, dict(zip(files[module], results, strict=True)))


def _result(values: Sequence[float | Failure | None], linked: Linked, module: Module) -> Result:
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
