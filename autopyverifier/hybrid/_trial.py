"""Judge every row, so that the hybrid can be compared with the judge alone."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autopyverifier.hybrid._budget import uncertainty
from autopyverifier.hybrid._calls import Memory
from autopyverifier.hybrid._policy import AtRandom, Pair
from autopyverifier.hybrid._router import Router
from autopyverifier.llm import Usage
from autopyverifier.verifier import Verdict

_BATCH = 64


@dataclass(frozen=True)
class Trial:
    """Each list of verdicts has one for every row."""

    hybrid: list[Verdict]
    judge: list[Verdict]
    combined: list[Verdict]
    """What the hybrid would say if the row were sent to the judge."""
    order: list[int]
    """The rows that it would send, as a budget would take them."""
    hybrid_usage: Usage
    judge_usage: Usage


def run_trial(
    hybrid: Router, pairs: Sequence[Pair], max_calls: int | None, advance: Callable[[], None]
) -> Trial:
    """The hybrid runs first, just as `run` would, so that its cost is measured apart."""
    opinions, start = hybrid.opinions, hybrid.opinions.usage
    combining = hybrid.with_policy(AtRandom(1))
    alone = Router(hybrid.verifier, opinions, {}).with_policy(AtRandom(1))
    combining.memory = alone.memory = Memory(opinions, sys.maxsize)
    verdicts = [verdict for _, verdict in combining.route(pairs, max_calls)]
    hybrid_usage = opinions.usage - start

    judged, combined = [], []
    for first in range(0, len(pairs), _BATCH):
        batch, calls = pairs[first : first + _BATCH], alone.calls()
        judged += [case.verdict for case in alone.settle(batch, calls)]
        combined += [case.verdict for case in combining.settle(batch, calls)]
        for _ in batch:
            advance()
    order = [place for place, pair in enumerate(pairs) if hybrid.needs_judge(*pair)]
    order.sort(key=lambda place: -uncertainty(pairs[place][1]))
    return Trial(verdicts, judged, combined, order, hybrid_usage, opinions.usage - start)
