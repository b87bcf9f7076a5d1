"""Every check's values on the fitting rows, as the columns of one matrix."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.export import Check, Symbol, reach
from autopyverifier.propose import Proposal
from autopyverifier.rows import Row, assign_folds
from autopyverifier.search._running import Outcome, run_sources
from autopyverifier_sandbox import Sandbox

FOLDS = 5
MAX_FAILURE_RATE = 0.05


@dataclass(eq=False)
class Column:
    """One check, and what it returned on each row."""

    check: Check
    values: Floats
    """NaN where the check does not apply or failed."""
    honest: Floats
    """The same, except that a check fitted to labels was fitted without each row's fold."""
    errors: dict[int, str]
    """What went wrong, by row."""
    parts: dict[str, float]
    """The size of each definition that it needs, so that shared helpers are paid for once."""
    dropped: str | None = None
    """Why the composer may not use it."""

    @property
    def size(self) -> float:
        return sum(self.parts.values())


@dataclass
class Entry:
    """What became of one proposal."""

    proposal: Proposal
    columns: list[Column] = field(default_factory=list)
    error: str | None = None


class Pool:
    """Runs each check once. Everything after that is array work."""

    def __init__(self, rows: Sequence[Row], sandbox: Sandbox, seed: int) -> None:
        self.rows = rows
        self.sandbox = sandbox
        self.seed = seed
        self.labels: Floats = np.array([row.label for row in rows], dtype=float)
        self.folds: Indices = np.array(assign_folds(rows, FOLDS, seed))
        self.entries: list[Entry] = []
        self._columns: dict[Check, Column] = {}

    def add(
        self, proposals: Iterable[Proposal], progress: Callable[[int, int], None] | None = None
    ) -> list[Entry]:
        """Run the proposals' checks on every row. One that cannot be loaded has an `error`."""
        proposals = list(proposals)
        outcomes = run_sources(self.sandbox, [p.source for p in proposals], self.rows, progress)
        entries = [self._enter(*pair) for pair in zip(proposals, outcomes, strict=True)]
        self.entries += entries
        return entries

    def column(self, check: Check) -> Column:
        return self._columns[check]

    def usable(self) -> list[Column]:
        """The columns worth composing. Of checks with equal values, only the smallest counts."""
        distinct: dict[bytes, Column] = {}
        for column in self._columns.values():
            if not column.dropped:
                key = hashlib.sha256(column.honest.tobytes() + column.values.tobytes()).digest()
                rival = distinct.setdefault(key, column)
                if (len(column.errors), column.size) < (len(rival.errors), rival.size):
                    distinct[key] = column
        return list(distinct.values())

    def failed(self, checks: Iterable[Check]) -> Flags:
        """The rows on which any of these checks failed."""
        failed = np.zeros(len(self.rows), dtype=bool)
        for check in checks:
            failed[list(self._columns[check].errors)] = True
        return failed

    def size(self, checks: Iterable[Check]) -> float:
        """The amount of code in these checks and their helpers, in ordinary lines."""
        return sum({k: v for c in checks for k, v in self._columns[c].parts.items()}.values())

    def _enter(self, proposal: Proposal, outcome: Outcome | str) -> Entry:
        if isinstance(outcome, str):
            return Entry(proposal, error=outcome)
        entry = Entry(proposal)
        honest = self._cross_fit(proposal.refit, outcome) if proposal.refit else {}
        for name, description in outcome.module.functions("check_").items():
            result, symbol = outcome.results[name], Symbol(outcome.module, name)
            applies = int(np.isnan(result.values).sum()) == len(result.errors)
            check = Check(
                symbol, description, proposal.origin, proposal.name, result.is_boolean, applies
            )
            parts = {d.shape: d.size for d in reach([symbol]) if not d.is_import}
            column = Column(
                check, result.values, honest.get(name, result.values), result.errors, parts
            )
            column.dropped = self._fault(column)
            self._columns[check] = column
            entry.columns.append(column)
        return entry

    def _cross_fit(
        self, refit: Callable[[Sequence[Row]], str], whole: Outcome
    ) -> dict[str, Floats]:
        honest = {name: np.full(len(self.rows), np.nan) for name in whole.results}
        for fold in np.unique(self.folds):
            inside = self.folds == fold
            source = refit(list(compress(self.rows, ~inside)))
            (outcome,) = run_sources(self.sandbox, [source], list(compress(self.rows, inside)))
            if not isinstance(outcome, str):
                for name in honest.keys() & outcome.results.keys():
                    honest[name][inside] = outcome.results[name].values
        return honest

    def _fault(self, column: Column) -> str | None:
        if len(column.errors) > MAX_FAILURE_RATE * len(self.rows):
            first = next(iter(column.errors.values()))
            return (
                f"it failed on {len(column.errors)} of {len(self.rows)} rows, first with: {first}"
            )
        if len(np.unique(np.delete(column.honest, list(column.errors)))) < 2:
            return "it gave the same value on every row"
        return None
