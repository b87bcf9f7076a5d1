"""Run each file that a model writes, and decide which of its checks the final rule may use.

The `hidden` rows are in no prompt. They decide between verifiers, so a check gains nothing by
remembering the rows that its author saw.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule
from autopyverifier.propose import Proposal
from autopyverifier.search._compose import Candidate, compose
from autopyverifier.search._graph import Graph, Node, mistakes
from autopyverifier.search._pool import Column, Entry, Pool, distinct
from autopyverifier.search.refine._memory import is_fix, remembers

LEAST_GAIN = 0.001
_STANDARD_ERRORS = 1.5


@dataclass(frozen=True)
class Probes:
    """What the audit can find out for the search."""

    holes: Callable[[Pool, Rule], list[str]]
    """The counterexamples that a rule passes, in words."""
    slow: Callable[[Pool, Sequence[Check]], dict[Check, str]]
    """The checks that a long output stalls, each with that output."""
    drop_unstable: Callable[[Pool, Rule], bool]
    """Drops those of a rule's checks whose values change between runs."""


@dataclass(frozen=True)
class Trial:
    """What became of one file. The rules are `None` if it has no check that works."""

    entry: Entry
    alone: Rule | None = None
    """The best rule made of the file's own checks."""
    parent: Rule | None = None
    """The verifier that the file was to improve."""
    joined: Rule | None = None
    """The best rule made of both."""
    slow: dict[Check, str] = field(default_factory=dict)


class Trials:
    """The model's checks so far, and the graph of the verifiers that they make."""

    def __init__(self, pool: Pool, hidden: Flags, max_checks: int, probes: Probes) -> None:
        self.graph = Graph(pool, hidden)
        self.proposals: list[Proposal] = []
        self._pool, self._hidden = pool, hidden
        self._max_checks, self._probes = max_checks, probes
        self._columns = pool.usable()
        self._slow: list[Column] = []
        self._modest: list[Node] = []
        """Verifiers that show no sign of memory."""
        self._best_of = cache(self._compose)
        self.holes = cache(self._find_holes)

    @property
    def is_empty(self) -> bool:
        """Whether there is no check at all to build a verifier from."""
        return not (self._columns or self._slow)

    def add(self, proposal: Proposal, step: int, parent: Node, seen: Collection[int]) -> Trial:
        """Run a file that was written to improve on `parent`, by an author who had `seen` rows."""
        self.proposals.append(proposal)
        (entry,) = self._pool.add([proposal])
        for column in usable(entry.columns):
            if remembers(self._pool, column, seen, self._hidden):
                column.dropped = "it fits the rows that were shown far better than unseen ones"
        if own := usable(entry.columns):
            self._probes.drop_unstable(self._pool, self._best_of(*own).rule)
        own = usable(entry.columns)
        if not own:
            return Trial(entry)
        alone, reviewed = self._best_of(*own).rule, parent.candidate.rule
        joined = self._join(own, reviewed)
        # A slow check costs seconds to find out, so only those that a rule took are probed.
        taken = [c.check for c in own if c.check in (*alone.checks, *joined.rule.checks)]
        slow = self._probes.slow(self._pool, taken)
        for check, why in slow.items():
            self._pool.column(check).dropped = f"it is too slow: {why}"
        self._slow += map(self._pool.column, slow)
        if fast := usable(own):
            self._columns += fast
            node = self.graph.add(
                self._best_of(*fast), proposal.name, step, [parent] if step else []
            )
            if not seen or node.wrong[list(seen)].mean() >= node.wrong[self._hidden].mean():
                self._modest.append(node)
        if not slow:
            self._keep_if_fix(joined, proposal, step, parent)
        return Trial(entry, alone, reviewed, joined.rule, slow)

    def recombine(self, name: str, step: int) -> None:
        """Compose the whole pool. The parents are the nodes whose checks the result took."""
        candidate = self._best_of(*usable(self._columns))
        first_user: dict[Check, Node] = {}
        for node in self.graph.nodes.values():
            for check in node.candidate.rule.checks:
                first_user.setdefault(check, node)
        donors = [first_user[check] for check in candidate.rule.checks if check in first_user]
        self.graph.add(candidate, name, step, donors)

    def drop_unchosen(self) -> None:
        """Leave in the pool only those of the model's checks that the hidden rows chose.

        The final rule is fitted on all the fitting rows, where any other could shine by memory.
        """
        best = self.graph.best
        # Half the rows rank close rivals poorly, so those with no sign of memory are let in.
        macro_f1 = best.candidate.macro_f1
        noise = math.sqrt(macro_f1 * (1 - macro_f1) / self._hidden.sum())
        floor = best.objective - _STANDARD_ERRORS * noise
        finalists = [best, *(node for node in self._modest if node.objective >= floor)]
        chosen = {check for node in finalists for check in node.candidate.rule.checks}
        for column in usable(self._columns):
            if column.check.origin == "model" and column.check not in chosen:
                column.dropped = "other checks did better on the rows that its author never saw"
        # A slow check that was never mended may still be the best, which hardening then weighs.
        with_slow = self._best_of(*usable(self._columns), *self._slow)
        for column in self._slow:
            if with_slow.objective > best.objective + LEAST_GAIN:
                column.dropped = None

    def _join(self, own: Sequence[Column], parent: Rule) -> Candidate:
        """A new check takes the place of an old one with equal values, as its fix."""
        inherited = [
            old
            for old in map(self._pool.column, parent.checks)
            if not any(_agree(old, new, slice(None)) for new in own)
        ]
        return compose(self._pool, self._max_checks, [*inherited, *own])[0]

    def _keep_if_fix(self, joined: Candidate, proposal: Proposal, step: int, parent: Node) -> None:
        """The hidden rows alone would pass over a fix for a rare case, or for a counterexample."""
        if not any(check.proposal == proposal.name for check in joined.rule.checks):
            return
        before, after = parent.wrong, mistakes(self._pool, joined.rule)
        if np.array_equal(before, after):
            is_better = len(self.holes(joined.rule)) < len(self.holes(parent.candidate.rule))
        else:
            is_better = is_fix(self._pool, proposal.source, before, after, self._hidden)
        if not is_better:
            return
        self._modest.append(self.graph.add_fix(joined, proposal.name, step, parent))
        added = [self._pool.column(check) for check in joined.rule.checks]
        for old, fix in product(map(self._pool.column, parent.candidate.rule.checks), added):
            if old not in added and _agree(old, fix, self._hidden):
                old.dropped = f"{fix.check.name} of {proposal.name} mends it"

    def _find_holes(self, rule: Rule) -> list[str]:
        """They quote the rows that they are made from, so only the open ones are used."""
        return self._probes.holes(self._pool.narrowed(rule.checks, ~self._hidden), rule)

    def _compose(self, *columns: Column) -> Candidate:
        """What a check does on other rows, which its author may have seen, counts for nothing."""
        hidden = self._hidden
        return compose(self._pool, self._max_checks, distinct(columns, hidden), hidden)[0]


def _agree(one: Column, other: Column, rows: Flags | slice) -> bool:
    return np.array_equal(one.honest[rows], other.honest[rows], equal_nan=True)


def usable(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if not column.dropped]
