"""The verifiers found so far, who came from whom, and which to work on next."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from autopyverifier._arrays import Flags, Floats
from autopyverifier.export import Rule
from autopyverifier.search._compose import Candidate
from autopyverifier.search._pool import Pool
from autopyverifier.search._scoring import rule_scores
from autopyverifier.trust import CONFIDENCE, error_bound

_FEASIBLE_BONUS = 0.05
_EXPLORATION = 0.4
_JUST_ABOVE = 1e-6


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
    parents: list["Node"]
    visits: int = 0
    objective: float = -math.inf
    """The best of any recipe that reached it."""
    is_fix: bool = False
    """It mends a verifier whose values may be the same, and must not give way to it for size."""


class Graph:
    """A DAG of verifiers, all measured on the `judged` rows."""

    def __init__(self, pool: Pool, judged: Flags) -> None:
        self._pool, self._judged = pool, judged
        self.nodes: dict[str, Node] = {}

    def add(
        self,
        candidate: Candidate,
        name: str,
        step: int,
        parents: Iterable[Node],
        *,
        is_fix: bool = False,
    ) -> Node:
        """The verifier's node, which is an old one if an equal program is known."""
        pool, rule = self._pool, candidate.rule
        values = sorted(pool.column(check).values.tobytes() for check in rule.checks)
        key = hashlib.sha256(b"".join([rule.kind.encode(), *values])).hexdigest()[:12]
        wrong = mistakes(pool, rule)
        earlier = list(dict.fromkeys(parents))
        new = Node(key, name, step, candidate, wrong, self._is_feasible(wrong), earlier)
        node = self.nodes.setdefault(key, new)
        node.objective = max(node.objective, candidate.objective)
        if is_fix or (candidate.size < node.candidate.size and not node.is_fix):
            node.candidate, node.wrong, node.is_fix = candidate, wrong, is_fix
        return node

    def add_fix(self, candidate: Candidate, name: str, step: int, parent: Node) -> Node:
        """The node of a verifier that is right wherever its parent is, and elsewhere too.

        Its own figures are not from the judged rows alone, so it ranks just above its parent.
        """
        candidate = replace(candidate, objective=parent.objective + _JUST_ABOVE)
        return self.add(candidate, name, step, [parent], is_fix=True)

    @property
    def best(self) -> Node:
        return max(self.nodes.values(), key=lambda node: node.objective)

    def select(self) -> Node:
        """The node with the most promise: score less size, feasibility, and few visits.

        Exploration shrinks with the room left to improve. Otherwise a search near a perfect score
        would spend its steps on verifiers with twice the errors.
        """
        total = sum(node.visits for node in self.nodes.values())
        weight = _EXPLORATION * (1 - self.best.objective)

        def promise(node: Node) -> float:
            novelty = math.sqrt(math.log(1 + total) / (1 + node.visits))
            return node.objective + _FEASIBLE_BONUS * node.feasible + weight * novelty

        with_checks = [node for node in self.nodes.values() if node.candidate.rule.checks]
        return max(with_checks or self.nodes.values(), key=promise)

    def _is_feasible(self, wrong: Flags) -> bool:
        passed = (self._pool.labels == 1) != wrong
        sides = wrong[self._judged & passed], wrong[self._judged & ~passed]
        return all(
            len(side) and error_bound(side.mean(), len(side), CONFIDENCE) < 0.5 for side in sides
        )


def scores_of(pool: Pool, rule: Rule) -> Floats:
    """A rule's score on each fitting row."""
    return rule_scores(rule, pool.honest, len(pool.rows))


def mistakes(pool: Pool, rule: Rule) -> Flags:
    """The fitting rows that a rule gets wrong, or gives no verdict on."""
    passed = scores_of(pool, rule) >= rule.pass_at
    wrong: Flags = (passed != (pool.labels == 1)) | pool.failed(rule.checks)
    return wrong
