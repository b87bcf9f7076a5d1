"""The rows that `distill` works on, and the calls that it may spend on them."""

import math
from collections.abc import Sequence

import numpy as np

from autopyverifier._arrays import Indices
from autopyverifier.adaptive._paid import Paid
from autopyverifier.hybrid import Batch, Case
from autopyverifier.trust import Plan, Sample, Targets, make_plan
from autopyverifier.verifier import Verdict

HOPELESS = 0.85
"""With this share of the rows left to the judge, the code saves next to nothing."""


class Pool:
    """Reused verdicts count against the budget, so that a resumed run ends as it would have."""

    def __init__(self, batch: Batch, paid: Paid, targets: Targets, max_calls: float) -> None:
        self.batch, self.paid, self.targets = batch, paid, targets
        self.cases: Sequence[Case] = batch.cases
        self.sample = Sample.of(batch.cases)
        self._max_calls = max_calls

    @property
    def budget(self) -> float:
        """The rows that can still be paid for."""
        left = self._max_calls - self.paid.calls - self.paid.reused
        return left if math.isinf(left) else max(left // self.paid.calls_per_row, 0)

    def use(self, verdicts: Sequence[Verdict]) -> None:
        """Take these as the code's verdicts."""
        for case, code in zip(self.cases, verdicts, strict=True):
            case.code = code
        self.sample = Sample.of(self.cases)

    def plan(self, budget: float = math.inf) -> Plan:
        return make_plan(self.sample, self.targets, budget)

    def share_judged(self) -> float:
        """A forecast, for the whole run."""
        calls = self.sample.asked.sum() + self.plan().calls
        return float(min(calls / len(self.cases), 1))

    def affordable(self, places: Indices) -> Indices:
        """As many of the first as the budget allows."""
        if len(places) and self.budget and not self.batch.calls.made:
            # Only a reply shows how many calls a row takes: without logprobs, scores are sampled.
            self.batch.ask([self.cases[places[0]].row])
            return places[: int(min(self.budget + 1, len(places)))]
        return places[: int(min(self.budget, len(places)))]

    def judge(self, places: Indices) -> None:
        for place in places:
            self.cases[place].chance = 1
        self.batch.draw()
        self.sample.asked[places] = True
        self.sample.opinions[places] = np.array(
            [self.cases[at].verdict.passed for at in places], float
        )
