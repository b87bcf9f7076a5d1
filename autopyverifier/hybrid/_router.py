"""Decide which rows the judge sees, and what its score makes of the code's verdict."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from autopyverifier.hybrid._blend import Blend
from autopyverifier.hybrid._budget import Pair, afford, as_guess, spooled
from autopyverifier.hybrid._opinions import Opinions
from autopyverifier.hybrid._pipeline import in_order
from autopyverifier.judge import Scorecard
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict


@dataclass(frozen=True)
class Router:
    """A judge, and its calibration if it has one."""

    opinions: Opinions
    blend: Blend | None = None

    def combine(self, code: Verdict, scorecard: Scorecard) -> Verdict:
        """The verdict on a judged row. If the judge failed, the code's guess does not stand in."""
        judged = scorecard.verdict
        if judged.score is None:
            return judged
        reason = judged.reason
        if code.error:
            reason += f" The code gave no verdict: {' '.join(code.error.split())}"
        if self.blend is None:
            return judged._replace(reason=reason)
        prior = None if code.covered else code.score  # The blend was fitted on uncovered rows.
        score = self.blend.probability(prior, judged.score)
        if prior is not None:
            reason += f" With the code's {prior:.2f}, that calibrates to {score:.2f}."
        return judged._replace(passed=score > 0.5, score=score, reason=reason)

    def route(
        self, pairs: Iterable[Pair], max_calls: int | None = None
    ) -> Generator[Pair, None, None]:
        """Replace uncovered verdicts by the judge's, in order and in bounded memory."""
        if max_calls is None:
            yield from in_order(self._work(pairs, None), self.opinions.concurrency)
            return
        with spooled(pairs) as stored:
            chosen = afford(stored, self.opinions, max_calls)
            yield from in_order(self._work(stored, chosen), self.opinions.concurrency)

    def _work(
        self, pairs: Iterable[Pair], chosen: Mapping[int, Scorecard | None] | None
    ) -> Iterator[Pair | Callable[[], Pair]]:
        for place, (row, code) in enumerate(pairs):
            if code.covered:
                yield row, code
            elif chosen is not None and place not in chosen:
                yield row, as_guess(code)
            elif chosen and (known := chosen[place]):
                yield row, self.combine(code, known)
            else:
                yield partial(self._judge, row, code)

    def _judge(self, row: Row, code: Verdict) -> Pair:
        return row, self.combine(code, self.opinions(row))
