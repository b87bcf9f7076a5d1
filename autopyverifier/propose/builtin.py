"""Propose checks with no model, from every registered family and from the synthesiser."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from autopyverifier.checks import Blueprint, Survey
from autopyverifier.checks._exec import tests
from autopyverifier.checks.families import BUILT_IN, installed
from autopyverifier.export import check_names, write_checks
from autopyverifier.propose._proposal import Proposal
from autopyverifier.propose._synthesis import synthesise
from autopyverifier.rows import Row

__all__ = ["BuiltinProposer", "ExecProposer", "proposal_of"]

_log = logging.getLogger("autopyverifier")


class BuiltinProposer:
    """Asks each family for the checks that suit the rows. It calls no model."""

    def __init__(self, task: str = "", notify: Callable[[str], None] = _log.warning) -> None:
        self._task, self._notify = task, notify

    def propose(self, rows: Sequence[Row]) -> list[Proposal]:
        if not rows:
            return []
        survey = Survey(rows, self._task)
        proposals: list[Proposal] = []
        for name, family in {**BUILT_IN, "compositions": synthesise}.items():
            proposals += _proposals(name, family(survey), rows)
        for name, load in installed().items():
            try:
                proposals += list(_proposals(name, load()(survey), rows))
            except Exception as error:  # Another package's fault must not stop `learn`.
                self._notify(f"Skipped the installed checks {name!r}: {error!r}")
        return proposals


class ExecProposer:
    """Proposes the checks that run a reply's code, which need `--allow-exec`."""

    def propose(self, rows: Sequence[Row]) -> Iterator[Proposal]:
        return _proposals("tests", tests(Survey(rows)), rows)


def proposal_of(name: str, blueprints: Iterable[Blueprint], rows: Sequence[Row] = ()) -> Proposal:
    """One check file. Its mined tables are fitted to `rows`, and can be fitted again."""
    checks = list(blueprints)
    write = partial(write_checks, checks)
    refit = write if any(check.is_mined for check in checks) else None
    names = zip(check_names(checks), checks, strict=True)
    stand_ins = frozenset(name for name, check in names if check.stand_in)
    return Proposal(name, write(rows), "built-in", refit, stand_ins)


def _proposals(name: str, checks: Iterable[Blueprint], rows: Sequence[Row]) -> Iterator[Proposal]:
    """Checks with mined tables get a file of their own, since it is run again for each fold."""
    checks = list(checks)
    if fixed := [check for check in checks if not check.is_mined]:
        yield proposal_of(name, fixed)
    if mined := [check for check in checks if check.is_mined]:
        yield proposal_of(f"mined {name}", mined, rows)
