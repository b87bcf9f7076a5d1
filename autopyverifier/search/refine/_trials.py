"""Run each file that a model writes, and decide which of its checks the final rule may use.

The `hidden` rows are in no prompt. They decide between verifiers, so a check gains nothing by
remembering the rows that its author saw.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule
from autopyverifier.propose import Proposal
from autopyverifier.search._compose import Candidate, compose
from autopyverifier.search._graph import Graph, Node, mistakes
from autopyverifier.search._pool import Column, Entry, Pool, distinct
from autopyverifier.search.refine._memory import mends_by_rule, remembers

LEAST_GAIN = 0.001
_STANDARD_ERRORS = 1.5


class Probes(NamedTuple):
    """What the audit can find out for the search."""

    holes: Callable[[Pool, Rule], list[str]]
    """The counterexamples that a rule passes, in words."""
    slow: Callable[[Pool, Sequence[Check]], dict[Check, str]]
    """The checks that a long output stalls, each with that output."""
    drop_unstable: Callable[[Pool, Rule], bool]
    """Drops those of a rule's checks whose values change between runs."""


class Trial(NamedTuple):
    """What became of one file."""

    entry: Entry
    alone: Rule | None
    """The best rule made of the file's own checks, if any of them works."""
    slow: dict[Check, str]
    change: tuple[Flags, Flags] | None = None
    """The rows that it broke and fixed, when joined with the verifier that it was to improve."""


class Trials:
    """The model's checks so far, and the graph of the verifiers that they make."""

    def __init__(self, pool: Pool, hidden: Flags, max_checks: int, probes: Probes) -> None:
        self.graph = Graph(pool, hidden)
        self.pool, self.hidden = pool, hidden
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
        return not self._columns

    def add(self, proposal: Proposal, step: int, parent: Node, seen: list[int]) -> Trial:
        """Run a file that was written to improve on `parent`, by an author who had `seen` rows."""
        (entry,) = self.pool.add([proposal])
        for column in usable(entry.columns):
            if remembers(self.pool, column, seen, self.hidden):
                column.dropped = "it fits the rows that were shown far better than unseen ones"
        if own := usable(entry.columns):
            self._probes.drop_unstable(self.pool, self._best_of(*own).rule)
        own = usable(entry.columns)
        if not own:
            return Trial(entry, None, {})
        alone = self._best_of(*own).rule
        # A new check takes the place of an old one with equal values, as its fix.
        inherited = list(map(self.pool.column, parent.candidate.rule.checks))
        kept = [old for old in inherited if not any(_agree(old, new, slice(None)) for new in own)]
        joined = compose(self.pool, self._max_checks, kept + own)[0]
        # A slow check costs seconds to find out, so only those that a rule took are probed.
        taken = [c.check for c in own if c.check in (*alone.checks, *joined.rule.checks)]
        slow = self._probes.slow(self.pool, taken)
        for check, why in slow.items():
            self.pool.column(check).dropped = f"it is too slow: {why}"
        self._slow += map(self.pool.column, slow)
        self._columns += own
        if fast := usable(own):
            node = self.graph.add(
                self._best_of(*fast), proposal.name, step, [parent] if step else []
            )
            if not seen or node.wrong[seen].mean() >= node.wrong[self.hidden].mean():
                self._modest.append(node)
        wrong = mistakes(self.pool, joined.rule)
        change = wrong & ~parent.wrong, parent.wrong & ~wrong
        if not slow and self._is_fix(joined.rule, proposal, parent, *change):
            self._modest.append(self.graph.add_fix(joined, proposal.name, step, parent))
            added = list(map(self.pool.column, joined.rule.checks))
            for old, fix in product(inherited, added):
                if old not in added and _agree(old, fix, self.hidden):
                    old.dropped = f"{fix.check.name} of {proposal.name} mends it"
        return Trial(entry, alone, slow, change if inherited else None)

    def recombine(self, name: str, step: int) -> None:
        """Compose the whole pool. The parents are the nodes whose checks the result took."""
        candidate = self._best_of(*usable(self._columns))
        latest_first = reversed(self.graph.nodes.values())
        first_user = {check: node for node in latest_first for check in node.candidate.rule.checks}
        donors = [first_user[check] for check in candidate.rule.checks if check in first_user]
        self.graph.add(candidate, name, step, donors)

    def drop_unchosen(self) -> None:
        """Leave in the pool only those of the model's checks that the hidden rows chose.

        The final rule is fitted on all the fitting rows, where any other could shine by memory.
        """
        best = self.graph.best
        # Half the rows rank close rivals poorly, so those with no sign of memory are let in.
        macro_f1 = best.candidate.macro_f1
        noise = math.sqrt(macro_f1 * (1 - macro_f1) / self.hidden.sum())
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

    def _is_fix(
        self, rule: Rule, proposal: Proposal, parent: Node, broken: Flags, mended: Flags
    ) -> bool:
        """The hidden rows alone would pass over a fix for a rare case, or for a counterexample."""
        if broken.any() or all(check.proposal != proposal.name for check in rule.checks):
            return False
        if mended.any():
            return mends_by_rule(self.pool, proposal.source, mended, self.hidden)
        return len(self.holes(rule)) < len(self.holes(parent.candidate.rule))

    def _find_holes(self, rule: Rule) -> list[str]:
        """They quote the rows that they are made from, so only the open ones are used."""
        return self._probes.holes(self.pool.narrowed(rule.checks, ~self.hidden), rule)

    def _compose(self, *columns: Column) -> Candidate:
        """What a check does on other rows, which its author may have seen, counts for nothing."""
        return compose(self.pool, self._max_checks, distinct(columns, self.hidden), self.hidden)[0]


def _agree(one: Column, other: Column, rows: Flags | slice) -> bool:
    return np.array_equal(one.honest[rows], other.honest[rows], equal_nan=True)


def usable(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if not column.dropped]
