"""The verifiers found so far, who came from whom, and which to work on next."""

import hashlib
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Rule
from autopyverifier.search._compose import Candidate
from autopyverifier.search._pool import Column, Pool
from autopyverifier.search._scoring import rule_scores
from autopyverifier.trust import effective_share, error_bound, group_indices

_PRECISION_FLOOR = 0.5
_CONFIDENCE = 0.9
_FEASIBLE_BONUS = 0.05
_EXPLORATION = 0.4


@dataclass(eq=False)
class Node:
    """One verifier."""

    key: str
    """The same for verifiers that join equal values in the same way."""
    name: str
    step: int
    candidate: Candidate
    wrong: Flags
    """For each fitting row."""
    feasible: bool
    """Both of its verdicts are, with confidence, right more often than not."""
    parents: list["Node"] = field(default_factory=list, repr=False)
    visits: int = 0

    def descends_from(self, other: "Node") -> bool:
        pending, seen = [self], set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                pending += node.parents
        return other in seen


class Graph:
    """A DAG of verifiers, all measured on the `judged` rows."""

    def __init__(self, pool: Pool, judged: Flags) -> None:
        self._pool, self._judged = pool, judged
        self.nodes: dict[str, Node] = {}

    def add(self, candidate: Candidate, name: str, step: int, parents: Iterable[Node]) -> Node:
        """The verifier's node, which is an old one if an equal program is known."""
        key = self._key(candidate.rule)
        if key not in self.nodes:
            wrong = mistakes(self._pool, candidate.rule)
            self.nodes[key] = Node(key, name, step, candidate, wrong, self._is_feasible(wrong))
        node = self.nodes[key]
        if candidate.size < node.candidate.size:
            node.candidate, node.wrong = candidate, mistakes(self._pool, candidate.rule)
        for parent in parents:
            if parent not in node.parents and not parent.descends_from(node):
                node.parents.append(parent)
        return node

    @property
    def best(self) -> Node:
        return max(self.nodes.values(), key=lambda node: node.candidate.objective)

    def select(self) -> Node:
        """The node with the most promise: score less size, feasibility, and few visits.

        Exploration shrinks with the room left to improve. Otherwise a search near a perfect score
        would spend its steps on verifiers with twice the errors.
        """
        total = sum(node.visits for node in self.nodes.values())
        weight = _EXPLORATION * (1 - self.best.candidate.objective)

        def promise(node: Node) -> float:
            novelty = math.sqrt(math.log(1 + total) / (1 + node.visits))
            return node.candidate.objective + _FEASIBLE_BONUS * node.feasible + weight * novelty

        with_checks = [node for node in self.nodes.values() if node.candidate.rule.checks]
        return max(with_checks or self.nodes.values(), key=promise)

    def _key(self, rule: Rule) -> str:
        values = sorted(self._pool.column(check).values.tobytes() for check in rule.checks)
        return hashlib.sha256(b"".join([rule.kind.encode(), *values])).hexdigest()[:12]

    def _is_feasible(self, wrong: Flags) -> bool:
        passed, groups = (self._pool.labels == 1) != wrong, group_indices(self._pool.rows)
        for side in (self._judged & passed, self._judged & ~passed):
            size = side.sum() * effective_share(wrong[side], groups[side])
            rate = float(wrong[side].mean()) if side.any() else 1.0
            if 1 - error_bound(rate, size, _CONFIDENCE) < _PRECISION_FLOOR:
                return False
        return True


def mistakes(pool: Pool, rule: Rule) -> Flags:
    """The fitting rows that a rule gets wrong, or gives no verdict on."""
    scores = rule_scores(rule, lambda check: pool.column(check).honest, len(pool.rows))
    wrong: Flags = ((scores >= rule.pass_at) != (pool.labels == 1)) | pool.failed(rule.checks)
    return wrong


def distinct_on(columns: Sequence[Column], rows: Flags) -> list[Column]:
    """The columns that vary on these rows, and of those that agree there, the smallest.

    What a model's check does on other rows, which the model may have seen, counts for nothing.
    """
    smallest: dict[bytes, Column] = {}
    for column in sorted(columns, key=lambda column: (len(column.errors), column.size)):
        if len(np.unique(column.honest[rows])) > 1:
            smallest.setdefault(column.honest[rows].tobytes(), column)
    kept = set(smallest.values())
    return [column for column in columns if column in kept]


def remembers(pool: Pool, column: Column, seen: Collection[int], hidden: Flags) -> bool:
    """Whether a check follows the labels far better on rows that its author saw.

    Luck on the hidden rows could admit such a check, and the final fit would then trust its memory.
    """
    values = np.nan_to_num(column.values, nan=-1)

    def agreement(rows: Flags | list[int]) -> float:
        pair = values[rows], pool.labels[rows]
        return float(np.corrcoef(*pair)[0, 1]) if all(map(np.ptp, pair)) else 0.0

    if not seen:
        return False
    noise = math.sqrt(1 / len(seen) + 1 / hidden.sum())
    shown = agreement(list(seen))
    return (shown - agreement(hidden)) * math.copysign(1, shown) > max(0.4, 2.5 * noise)
