"""The one way from rows to verdicts: run the code, let a policy draw, and join the parts."""

import copy
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Self

from autopyverifier.errors import InputError
from autopyverifier.hybrid._blend import Blend, Calibration
from autopyverifier.hybrid._budget import within_budget
from autopyverifier.hybrid._calls import Calls, Memory
from autopyverifier.hybrid._opinions import Opinions
from autopyverifier.hybrid._policy import AtRandom, Batch, Case, Pair, Policy
from autopyverifier.llm import in_order
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict, Verifier, combine, no_verdict


class Router:
    """The half of a `Hybrid` that rewards, the server and Ray use. Threads call it at once."""

    is_fixed = True
    """Whether it keeps one verifier, so that the code can run elsewhere. See `settle`."""

    def __init__(self, verifier: Verifier, opinions: Opinions, blends: Mapping[str, Blend]) -> None:
        self.code, self.opinions = verifier, opinions
        self.memory = Memory(opinions)
        self.policy: Policy | None = None
        """None for the usual one, which is that of its calibration."""
        self._calibration = Calibration(verifier, blends)

    @property
    def verifier(self) -> Verifier:
        return self.code

    @property
    def has_judge(self) -> bool:
        return bool(self.opinions.identity)

    def with_policy(self, policy: Policy | None) -> Self:
        """A copy that shares the verifier, the judge, its threads and its answers."""
        other = copy.copy(self)
        other.policy = policy
        return other

    def for_training(self, policy: Policy) -> Self:
        """The same with a trainer's policy, unless it has one of its own."""
        return self if self.policy else self.with_policy(policy)

    def tasks(self) -> dict[str, Self]:
        """A copy for each task of the verifier. A single one's only task has an empty name."""
        if not self.code.by:
            return {"": self}
        tasks, blends = {}, self._calibration.blends
        for task, verifier in self.code.tasks.items():
            part = tasks[task] = copy.copy(self)
            part.code = verifier
            part._calibration = Calibration(verifier, {"": blends[task]} if task in blends else {})
        return tasks

    def metrics(self) -> dict[str, float]:
        """Its policy's own figures."""
        return self.policy.metrics() if self.policy else {}

    def calls(self, timeout: float | None = None, *, tolerant: bool = False) -> Calls:
        """The means to ask the judge, for one batch."""
        return Calls(self.memory, timeout, tolerant=tolerant)

    def decide(self, rows: Sequence[Row], calls: Calls | None = None) -> list[Case]:
        """Give each row of a batch its verdict."""
        return self.settle(zip(rows, run_code(self.code, rows), strict=True), calls)

    def settle(
        self, pairs: Iterable[Pair], calls: Calls | None = None, policy: Policy | None = None
    ) -> list[Case]:
        """`decide`, for rows that have the code's verdicts already."""
        cases = [self._split(row, code) for row, code in pairs]
        policy = policy or self.policy or self._calibration
        leaves = [leaf for case in cases for leaf in case.leaves]
        policy.run(Batch(leaves, calls or self.calls(), policy.coins, self._calibration.weigh))
        return list(map(_join, cases))

    def needs_judge(self, row: Row, code: Verdict) -> bool:
        """Whether `settle` may change this verdict."""
        if self.policy:
            return self.has_judge
        return any(leaf.chance for leaf in self._with_chances(row, code).leaves)

    def second_opinions(
        self, cases: Sequence[Case], share: float, calls: Calls | None = None
    ) -> list[Verdict | None]:
        """The judge's verdicts on a random share of the covered cases, which stay as they are."""
        covered = [case for case in cases if case.verdict.covered]
        pairs = [(case.row, case.code) for case in covered]
        again = self.settle(pairs, calls, AtRandom(share))
        by_case = dict(zip(covered, (case.judged for case in again), strict=True))
        return list(map(by_case.get, cases))

    def route(
        self, pairs: Iterable[Pair], max_calls: int | None = None
    ) -> Generator[Pair, None, None]:
        """The usual policy on a stream of the code's verdicts, in order and in bounded memory."""
        cases: Iterator[Case] = (self._with_chances(row, code) for row, code in pairs)
        if max_calls is not None:
            cases = within_budget(cases, max_calls, self.memory)
        return in_order(map(self._job, cases), self.opinions.concurrency)

    def _job(self, case: Case) -> Pair | Callable[[], Pair]:
        if any(leaf.chance for leaf in case.leaves):
            return partial(self._judge, case)
        return case.row, _join(case).verdict

    def _judge(self, case: Case) -> Pair:
        Batch(case.leaves, self.calls(), Policy.coins, self._calibration.weigh).draw()
        return case.row, _join(case).verdict

    def _with_chances(self, row: Row, code: Verdict) -> Case:
        case = self._split(row, code)
        for leaf in case.leaves:
            leaf.chance = self._calibration.chance(leaf)
        return case

    def _split(self, row: Row, code: Verdict) -> Case:
        """A row with a rubric gets a case for each criterion."""
        case = Case(row, code)
        if (code.parts or code.score is None) and "criterion" not in row.context:
            case.rubric = self.code.tasks[self.code.task_of(row)].rubric
        if case.rubric:
            try:
                case.parts = list(map(Case, case.rubric.split(row), code.parts or repeat(code)))
            except InputError as error:
                case.verdict = no_verdict(str(error))
        return case


def _join(case: Case) -> Case:
    """Give a row with a rubric the verdict of its criteria, and any failure of the judge's."""
    if case.rubric and case.parts:
        case.verdict = combine(case.rubric, case.row, [part.verdict for part in case.parts])
        if said := [part.judgement for part in case.parts if part.judgement]:
            case.judged = case.verdict
            case.judgement = max(said, key=lambda each: (each.provoked, each.outage))
    return case


def run_code(verifier: Verifier, rows: Sequence[Row]) -> list[Verdict]:
    """The code's verdict on each row."""
    if len(rows) <= 1:  # A stream starts threads, which one row does not repay.
        return list(map(verifier.verify_row, rows))
    return [verdict for _, verdict in verifier.stream(rows)]
