"""Every check's values on the fitting rows, as the columns of one matrix."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from autopyverifier._arrays import Flags, Floats, Indices
from autopyverifier.export import Check, Symbol, reach
from autopyverifier.propose import Proposal
from autopyverifier.rows import Row, assign_folds
from autopyverifier.search._running import Outcome, reply_in, run_sources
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
        self.rows = rows
        self.sandbox = sandbox
        self.seed = seed
        self.limits = limits
        self.labels: Floats = np.array([row.label for row in rows], dtype=float)
        self.folds: Indices = np.array(assign_folds(rows, FOLDS, seed))
        self._entries: dict[Proposal, Entry] = {}
        self._columns: dict[Check, Column] = {}

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    @property
    def columns(self) -> list[Column]:
        return list(self._columns.values())

    def add(
        self, proposals: Iterable[Proposal], progress: Callable[[int, int], None] | None = None
    ) -> list[Entry]:
        """Run the checks of those proposals that are new. One that cannot load has an `error`."""
        proposals = list(proposals)
        new = [Entry(p) for p in dict.fromkeys(proposals) if p not in self._entries]
        self._run(new, progress, whole=False)
        loaded = [entry for entry in new if not entry.error]
        if loaded and self._holds_more_than_replies:
            self._run(loaded, None, whole=True)
        self._entries.update((entry.proposal, entry) for entry in new)
        return [self._entries[proposal] for proposal in proposals]

    def column(self, check: Check) -> Column:
        return self._columns[check]

    def usable(self) -> list[Column]:
        """The columns worth composing."""
        return distinct([column for column in self.columns if not column.dropped], slice(None))

    def narrowed(self, checks: Iterable[Check], rows: Flags) -> "Pool":
        """Some checks on some rows, for work whose findings may quote a row to a model."""
        kept = np.flatnonzero(rows).tolist()
        pool = Pool([self.rows[row] for row in kept], self.sandbox, self.seed, self.limits)
        for column in map(self.column, checks):
            errors = {n: column.errors[old] for n, old in enumerate(kept) if old in column.errors}
            pool._columns[column.check] = replace(
                column, values=column.values[rows], honest=column.honest[rows], errors=errors
            )
        return pool

    def failed(self, checks: Iterable[Check]) -> Flags:
        """The rows on which any of these checks failed."""
        failed = np.zeros(len(self.rows), dtype=bool)
        for check in checks:
            failed[list(self._columns[check].errors)] = True
        return failed

    def size(self, checks: Iterable[Check]) -> float:
        """The amount of code in these checks and their helpers, in ordinary lines."""
        parts: dict[str, float] = {}
        for check in checks:
            parts |= self._columns[check].parts
        return sum(parts.values())

    @cached_property
    def _holds_more_than_replies(self) -> bool:
        longer = [reply_in(row).strip() != row.output.strip() for row in self.rows]
        return sum(longer) >= _FAIR_SHARE * len(self.rows)

    def _run(
        self, entries: Sequence[Entry], progress: Callable[[int, int], None] | None, *, whole: bool
    ) -> None:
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
        honest = self._cross_fit(proposal.refit, outcome, whole) if proposal.refit else {}
        for name, description in outcome.module.functions("check_").items():
            result, symbol = outcome.results[name], Symbol(outcome.module, name)
            if whole and np.array_equal(result.values, on_reply[name], equal_nan=True):
                continue
            check = Check(
                symbol,
                description,
                proposal.origin,
                proposal.name,
                result.is_boolean,
                reads_whole=whole,
                stand_in=name in proposal.stand_ins,
            )
            parts = {d.shape: d.size for d in reach([symbol]) if not d.is_import}
            column = Column(
                check, result.values, honest.get(name, result.values), result.errors, parts
            )
            column.dropped = self._fault(column)
            self._columns[check] = column
            entry.columns.append(column)

    def _cross_fit(
        self, refit: Callable[[Sequence[Row]], str], fitted: Outcome, whole: bool
    ) -> dict[str, Floats]:
        honest = {name: np.full(len(self.rows), np.nan) for name in fitted.results}
        for fold in np.unique(self.folds):
            inside = self.folds == fold
            source = refit(list(compress(self.rows, ~inside)))
            held_out = list(compress(self.rows, inside))
            (outcome,) = run_sources(self.sandbox, [source], held_out, whole=whole)
            if not isinstance(outcome, str):
                for name in honest.keys() & outcome.results.keys():
                    honest[name][inside] = outcome.results[name].values
        return honest

    def _fault(self, column: Column) -> str | None:
        if column.check.name.startswith(PARTIAL_CREDIT):
            return "it gives partial credit, which must not decide a verdict"
        if len(column.errors) > MAX_FAILURE_RATE * len(self.rows):
            first = next(iter(column.errors.values()))
            return (
                f"it failed on {len(column.errors)} of {len(self.rows)} rows, first with: {first}"
            )
        if len(np.unique(np.delete(column.honest, list(column.errors)))) < 2:
            return CONSTANT
        return None


def distinct(columns: Sequence[Column], rows: Flags | slice) -> list[Column]:
    """The columns that vary on these rows, and of those that agree there, the best."""
    best: dict[bytes, Column] = {}
    for column in sorted(columns, key=_drawbacks):
        if len(np.unique(column.honest[rows])) > 1:
            best.setdefault(column.honest[rows].tobytes(), column)
    kept = set(best.values())
    return [column for column in columns if column in kept]


def _drawbacks(column: Column) -> tuple[int, bool, bool, float]:
    return len(column.errors), column.check.reads_whole, column.check.stand_in, column.size
