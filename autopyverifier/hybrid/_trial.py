"""Judge every row, so that the hybrid can be compared with the judge alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from autopyverifier.hybrid._budget import Pair, least_certain
from autopyverifier.hybrid._opinions import Opinions
from autopyverifier.hybrid._router import Router
from autopyverifier.judge import Judgement, map_in_order
from autopyverifier.llm import Usage
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict


@dataclass(frozen=True)
class Trial:
    """Each list of verdicts has one for every row."""

    hybrid: list[Verdict]
    judge: list[Verdict]
    combined: list[Verdict]
    """What the hybrid would say if the row were sent to the judge."""
    order: list[int]
    """The uncovered rows, as a budget would take them."""
    hybrid_usage: Usage
    judge_usage: Usage


class _Remembered:
    """Asks once about each row. The rows outlive it, so their ids are not reused."""

    def __init__(self, opinions: Opinions, advance: Callable[[], None]) -> None:
        self._opinions, self._advance = opinions, advance
        self._judgements: dict[int, Judgement] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._opinions, name)

    def __call__(self, row: Row) -> Judgement:
        if id(row) not in self._judgements:
            self._judgements[id(row)] = self._opinions(row)
            self._advance()
        return self._judgements[id(row)]


def run_trial(
    router: Router, pairs: Sequence[Pair], max_calls: int | None, advance: Callable[[], None]
) -> Trial:
    """The hybrid runs first, just as `run` would, so that its cost is measured apart."""
    opinions = cast(Opinions, _Remembered(router.opinions, advance))
    start = opinions.usage
    routed = replace(router, opinions=opinions).route(pairs, max_calls)
    hybrid = [verdict for _, verdict in routed]
    hybrid_usage = opinions.usage - start
    rows = [row for row, _ in pairs]
    code = [verdict for _, verdict in pairs]
    judgements = list(map_in_order(opinions, rows, opinions.concurrency))
    return Trial(
        hybrid=hybrid,
        judge=[judgement.verdict for judgement in judgements],
        combined=list(map(router.combine, rows, code, judgements)),
        order=least_certain(pairs, lambda row, verdict: not verdict.covered, len(pairs)),
        hybrid_usage=hybrid_usage,
        judge_usage=opinions.usage - start,
    )
