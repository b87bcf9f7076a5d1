"""Every check's values on the fitting rows, as the columns of one matrix."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.export import Check, Symbol, reach
from autopyverifier.propose import Proposal
from autopyverifier.rows import Row, assign_folds
from autopyverifier.search._running import Outcome, Progress, reply_in, run_sources
from autopyverifier.trust import USUAL_LIMITS, Limits
from autopyverifier_sandbox import Sandbox

FOLDS = 5
MAX_FAILURE_RATE = 0.05
CONSTANT = "it gave the same value on every row"
_FAIR_SHARE = 0.1
PARTIAL_CREDIT = "check_share_of_parts"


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

    def __init__(
        self, rows: Sequence[Row], sandbox: Sandbox, seed: int, limits: Limits = USUAL_LIMITS
    ) -> None:
        self.rows, self.sandbox, self.seed, self.limits = rows, sandbox, seed, limits
        self.labels: Floats = np.array([row.label for row in rows], dtype=float)
        self.entries: list[Entry] = []
        self._columns: dict[Check, Column] = {}

    @property
    def columns(self) -> list[Column]:
        return list(self._columns.values())

    def add(self, proposals: Iterable[Proposal], progress: Progress = None) -> list[Entry]:
        """Run the checks of those proposals that are new. One that cannot load has an `error`."""
        old = {entry.proposal: entry for entry in self.entries}
        entries = {proposal: old.get(proposal, Entry(proposal)) for proposal in proposals}
        new = [entry for entry in entries.values() if entry.proposal not in old]
        self._run(new, progress, whole=False)
        longer = [reply_in(row).strip() != row.output.strip() for row in self.rows]
        if np.mean(longer) >= _FAIR_SHARE:
            self._run([entry for entry in new if not entry.error], None, whole=True)
        self.entries += new
        return list(entries.values())

    def column(self, check: Check) -> Column:
        return self._columns[check]

    def honest(self, check: Check) -> Floats:
        return self.column(check).honest

    def usable(self) -> list[Column]:
        """The columns worth composing."""
        return distinct([column for column in self.columns if not column.dropped], slice(None))

    def narrowed(self, checks: Iterable[Check], rows: Flags) -> "Pool":
        """Some checks on some rows, for work whose findings may quote a row to a model."""
        kept = np.flatnonzero(rows).tolist()
        pool = Pool(list(compress(self.rows, rows)), self.sandbox, self.seed, self.limits)
        for column in map(self.column, checks):
            errors = {n: column.errors[old] for n, old in enumerate(kept) if old in column.errors}
            pool._columns[column.check] = replace(
                column, values=column.values[rows], honest=column.honest[rows], errors=errors
            )
        return pool

    def failed(self, checks: Iterable[Check]) -> Flags:
        """The rows on which any of these checks failed."""
        failures = [row for check in checks for row in self.column(check).errors]
        return np.isin(np.arange(len(self.rows)), failures)

    def size(self, checks: Iterable[Check]) -> float:
        """The amount of code in these checks and their helpers, in ordinary lines."""
        return sum(ChainMap(*(self.column(check).parts for check in checks)).values())

    def _run(self, entries: list[Entry], progress: Progress, *, whole: bool) -> None:
        sources = [entry.proposal.source for entry in entries]
        outcomes = run_sources(self.sandbox, sources, self.rows, progress, whole=whole)
        for entry, outcome in zip(entries, outcomes, strict=True):
            if isinstance(outcome, str):
                entry.error = outcome
            else:
                self._enter(entry, outcome, whole)

    def _enter(self, entry: Entry, outcome: Outcome, whole: bool) -> None:
        proposal = entry.proposal
        on_reply = {column.check.name: column.values for column in entry.columns}
        honest = self._cross_fit(proposal, outcome, whole)
        for name, description in outcome.module.functions("check_").items():
            values, errors, is_boolean = outcome.results[name]
            if whole and np.array_equal(values, on_reply[name], equal_nan=True):
                continue
            symbol, stand_in = Symbol(outcome.module, name), name in proposal.stand_ins
            check = Check(
                symbol, description, proposal.origin, proposal.name, is_boolean, whole, stand_in
            )
            parts = {part.shape: part.size for part in reach([symbol]) if not part.is_import}
            column = Column(check, values, honest.get(name, values), errors, parts)
            column.dropped = _fault(column)
            self._columns[check] = column
            entry.columns.append(column)

    def _cross_fit(self, proposal: Proposal, fitted: Outcome, whole: bool) -> dict[str, Floats]:
        """If the file was fitted to labels, each row's values from a fit without its fold."""
        if not proposal.refit:
            return {}
        honest = {name: np.full(len(self.rows), np.nan) for name in fitted.results}
        folds = np.array(assign_folds(self.rows, FOLDS, self.seed))
        for fold in np.unique(folds):
            inside = folds == fold
            source = proposal.refit(list(compress(self.rows, ~inside)))
            held_out = list(compress(self.rows, inside))
            (outcome,) = run_sources(self.sandbox, [source], held_out, whole=whole)
            if isinstance(outcome, Outcome):
                for name in honest.keys() & outcome.results:
                    honest[name][inside] = outcome.results[name].values
        return honest


def _fault(column: Column) -> str | None:
    errors, rows = column.errors, len(column.values)
    if column.check.name.startswith(PARTIAL_CREDIT):
        return "it gives partial credit, which must not decide a verdict"
    if len(errors) > MAX_FAILURE_RATE * rows:
        return f"it failed on {len(errors)} of {rows} rows, first with: {errors[min(errors)]}"
    return CONSTANT if len(np.unique(np.delete(column.honest, list(errors)))) < 2 else None


def distinct(columns: Sequence[Column], rows: Flags | slice) -> list[Column]:
    """The columns that vary on these rows, and of those that agree there, the best."""
    best: dict[bytes, Column] = {}
    for column in sorted(
        columns, key=lambda c: (len(c.errors), c.check.reads_whole, c.check.stand_in, c.size)
    ):
        if len(np.unique(column.honest[rows])) > 1:
            best.setdefault(column.honest[rows].tobytes(), column)
    return [column for column in columns if column in best.values()]
