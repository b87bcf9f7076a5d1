"""What a shipped set is made of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

NAMES = (
    "Ada", "Bo", "Cleo", "Dara", "Eli", "Fay", "Gus", "Hana", "Ivo", "Juno", "Kai", "Lena",
    "Milo", "Nia", "Otto", "Pia", "Quinn", "Rafa", "Suki", "Theo", "Uma", "Vik", "Wren", "Zia",
)  # fmt: skip


@dataclass(frozen=True)
class Problem:
    """A query and the truth about it."""

    query: str
    reference: Any
    kind: str  # the template's family: a column to slice by, which checks do not see
    metadata: dict[str, Any] | None = None


@dataclass(frozen=True)
class Recipe:
    """How one set poses problems and labels what comes back."""

    name: str
    pose: Callable[[Random], Problem]
    is_correct: Callable[[str, Any], bool]
    max_tokens: int

    def problems(self, seed: int) -> Iterator[Problem]:
        """Yield problems, never the same query twice."""
        rng = Random(f"{self.name}:{seed}")
        seen: set[str] = set()
        while True:
            problem = self.pose(rng)
            if problem.query not in seen:
                seen.add(problem.query)
                yield problem
