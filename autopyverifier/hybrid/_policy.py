"""A policy gives each row its chance of being judged. The batch tosses the coins, and asks."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autopyverifier.hybrid._calls import Calls
from autopyverifier.judge import Judgement
from autopyverifier.rows import Row, Rubric, content
from autopyverifier.verifier import Verdict

Pair = tuple[Row, Verdict]


@dataclass(eq=False)
class Case:
    """A row, or one criterion of its rubric, on its way to a verdict."""

    row: Row
    code: Verdict
    chance: float = 0.0
    coin: float | None = None
    """From 0 to 1. The row is judged if this is below its chance."""
    judgement: Judgement | None = None
    """What the judge said, if it was asked."""
    judged: Verdict | None = None
    """The same as a verdict, after any calibration. A failed call has an `error`."""
    decoy: bool | None = None
    """Whether the judge passed this output as the answer to another problem, if it was tried."""
    rubric: Rubric | None = None
    parts: Sequence["Case"] = ()
    """One for each criterion, if it has a rubric."""

    def __post_init__(self) -> None:
        self.verdict = self.code
        """The one to use: the judge's wherever it was asked, unless a policy sets another."""

    @property
    def leaves(self) -> Sequence["Case"]:
        """The cases that a policy saw."""
        return self.parts if self.rubric else [self]

    @property
    def caught(self) -> bool:
        """Whether the judge overturned a pass."""
        return bool(self.code.passed) and self.verdict.passed is False

    @property
    def weight(self) -> float:
        """How many rows its judgement stands for."""
        return 0.0 if self.judgement is None else 1 / min(self.chance, 1)


@dataclass
class Batch:
    """The rows that a policy decides together. All its draws share one deadline."""

    cases: Sequence[Case]
    calls: Calls
    coins: random.Random
    weigh: Callable[[Case, Judgement], Verdict]

    def draw(self) -> list[Case]:
        """Judge the cases whose coins are below their chances, and return those that are new.

        A case keeps its coin, so a policy may raise its chance and draw again. Equal rows share a
        coin and a call.
        """
        waiting = [case for case in self.cases if case.chance > 0 and case.judgement is None]
        coins: dict[str, float] = {}
        for case in waiting:
            if case.coin is None:
                case.coin = coins.setdefault(content(case.row), self.coins.random())
        drawn = [case for case in waiting if (case.coin or 0) < case.chance]
        for case, judgement in zip(drawn, self.ask([case.row for case in drawn]), strict=True):
            case.judgement = judgement
            case.judged = case.verdict = self.weigh(case, judgement)
        return drawn

    def ask(self, rows: Sequence[Row]) -> list[Judgement]:
        """Put any rows to the judge, such as decoys."""
        return self.calls.ask(rows)


class Policy:
    """Judges the uncovered rows. Others override `chance`, or `run` to see a whole batch.

    Threads call one policy at once, and it is pickled with its hybrid.
    """

    coins: random.Random = random.SystemRandom()

    def chance(self, case: Case) -> float:
        return float(not case.code.covered)

    def run(self, batch: Batch) -> None:
        for case in batch.cases:
            case.chance = self.chance(case)
        batch.draw()

    def metrics(self) -> dict[str, float]:
        """Figures of its own, for a trainer's logs and `/metrics`. The keys never change."""
        return {}


@dataclass
class AtRandom(Policy):
    """Gives every row one chance: 0 for the code alone, and 1 for the judge alone."""

    share: float

    def chance(self, case: Case) -> float:
        return self.share
