"""Decide which rows the judge sees, and what its score makes of the code's verdict."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from autopyverifier.hybrid._blend import Blend, TaskBlends
from autopyverifier.hybrid._budget import Pair, afford, as_guess, spooled
from autopyverifier.hybrid._calls import Calls
from autopyverifier.hybrid._opinions import Opinions
from autopyverifier.hybrid._pipeline import in_order
from autopyverifier.judge import Judgement
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict


class Routed(NamedTuple):
    """One row's verdict, and what each side said."""

    verdict: Verdict
    """The one to use."""
    code: Verdict | None
    """None if there was no verifier."""
    judged: Verdict | None = None
    """None if the judge was not asked. A failed call has an `error`."""


@dataclass(frozen=True)
class Router:
    """A judge, and its calibration if it has one. It is given rows with the code's verdicts."""

    opinions: Opinions
    blend: Blend | TaskBlends | None = None
    doubts_passes: bool = False
    """Send covered passes to the judge too, as a reward does for a gameable verifier."""

    def needs_judge(self, row: Row, code: Verdict) -> bool:
        if self.doubts_passes and code.passed:
            return True
        if code.covered:
            return False
        blend = self._blend_for(row)
        return blend is None or not blend.can_do_without_judge(code)

    def combine(self, row: Row, code: Verdict, judgement: Judgement) -> Verdict:
        """The verdict on a judged row. If the judge failed, the code's guess does not stand in."""
        judged = judgement.verdict
        if judged.score is None:
            return judged
        reason = judged.reason
        if code.error:
            reason += f" The code gave no verdict: {' '.join(code.error.split())}"
        blend = self._blend_for(row)
        if blend is None:
            return judged._replace(reason=reason)
        prior = None if code.covered else code.score  # The blend was fitted on uncovered rows.
        score = blend.probability(prior, judged.score)
        if prior is not None:
            reason += f" With the code's {prior:.2f}, that calibrates to {score:.2f}."
        return judged._replace(passed=score > 0.5, score=score, reason=reason)

    def route_batch(self, pairs: Sequence[Pair], calls: Calls) -> list[Routed]:
        """Route rows that someone is waiting for."""
        routed = [Routed(code, code) for _, code in pairs]
        places = [place for place, pair in enumerate(pairs) if self.needs_judge(*pair)]
        judgements = calls.ask([pairs[place][0] for place in places])
        for place, judgement in zip(places, judgements, strict=True):
            row, code = pairs[place]
            judged = self.combine(row, code, judgement)
            routed[place] = Routed(judged, code, judged)
        return routed

    def route(
        self, pairs: Iterable[Pair], max_calls: int | None = None
    ) -> Generator[Pair, None, None]:
        """Route a stream, in order and in bounded memory."""
        if max_calls is None:
            yield from in_order(self._work(pairs, None), self.opinions.concurrency)
            return
        with spooled(pairs) as stored:
            chosen = afford(stored, self.needs_judge, self.opinions, max_calls)
            yield from in_order(self._work(stored, chosen), self.opinions.concurrency)

    def _work(
        self, pairs: Iterable[Pair], chosen: Mapping[int, Judgement | None] | None
    ) -> Iterator[Pair | Callable[[], Pair]]:
        for place, (row, code) in enumerate(pairs):
            if not self.needs_judge(row, code):
                yield row, code
            elif chosen is not None and place not in chosen:
                yield row, as_guess(code)
            elif chosen and (known := chosen[place]):
                yield row, self.combine(row, code, known)
            else:
                yield partial(self._judge, row, code)

    def _blend_for(self, row: Row) -> Blend | None:
        return self.blend.for_row(row) if self.blend else None

    def _judge(self, row: Row, code: Verdict) -> Pair:
        return row, self.combine(row, code, self.opinions(row))
