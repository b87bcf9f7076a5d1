"""Progress along a trajectory: the score of each prefix."""

import asyncio
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from statistics import correlation
from typing import Any, NamedTuple

from autopyverifier.judge._scorecard import Scorecard
from autopyverifier.llm._workers import map_in_order
from autopyverifier.toolkit._messages import as_text

DROP = 0.15
"""A score this far below the best so far has dropped."""
PATIENCE = 3
GAIN = 0.02
"""Progress has stalled when `PATIENCE` steps have not beaten the best before them by this."""
DONE = 0.9
"""Above this, staying level is not a stall."""
_BAR_WIDTH = 20


class Progress(NamedTuple):
    """The state after one step. `print` shows it as a bar."""

    step: int
    """From 1."""
    score: float | None
    flag: str | None = None
    """`stalled`, `dropped` or None."""
    error: str | None = None
    method: str | None = None
    """As on a scorecard."""

    def __str__(self) -> str:
        if self.score is None:
            return f"step {self.step:>3} no score: {self.error}"
        bar = ("#" * round(self.score * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
        return f"step {self.step:>3} [{bar}] {self.score:.2f} {self.flag or ''}".rstrip()


class Tracker:
    """Follows one trajectory. Made by `Judge.track`. A step's score never sees a later step."""

    def __init__(self, score: Callable[[str], Scorecard], workers: int) -> None:
        self._score = score
        self._workers = workers
        self._steps: list[str] = []
        self.history: list[Progress] = []

    def update(self, step: Any) -> Progress:
        """Add a step (text, or a chat message) and score the trajectory so far."""
        [progress] = self.follow([step])
        return progress

    async def aupdate(self, step: Any) -> Progress:
        """`update`, without blocking the event loop."""
        return await asyncio.to_thread(self.update, step)

    def follow(self, steps: Iterable[Any]) -> Iterator[Progress]:
        """Add several steps, scoring their prefixes concurrently, and yield each in turn."""
        texts = self._steps + [_step_text(step) for step in steps]
        ends = range(len(self._steps) + 1, len(texts) + 1)
        cards = map_in_order(lambda end: self._score("\n".join(texts[:end])), ends, self._workers)
        for end, card in zip(ends, cards, strict=True):
            earlier = [score for score in self.scores if score is not None]
            flag = None if card.score is None else _flag([*earlier, card.score])
            self._steps.append(texts[end - 1])
            self.history.append(Progress(end, card.score, flag, card.error, card.method))
            yield self.history[-1]

    @property
    def scores(self) -> list[float | None]:
        return [progress.score for progress in self.history]

    @property
    def voc(self) -> float | None:
        """Value-Order Correlation: Spearman's, of score with step. None if the scores are level."""
        scores = [score for score in self.scores if score is not None]
        if len(set(scores)) < 2:
            return None
        order = sorted(scores)
        ranks = [(bisect_left(order, score) + bisect_right(order, score)) / 2 for score in scores]
        return correlation(ranks, range(len(ranks)))


def _step_text(step: Any) -> str:
    """A message keeps its role, as it would among the others of a conversation."""
    if not (isinstance(step, dict) and "role" in step):
        return as_text(step)
    text, label = as_text([step]), f"{step['role']}: "
    return label + text if step["role"] in ("user", "assistant") else text


def _flag(scores: list[float]) -> str | None:
    if scores[-1] <= max(scores) - DROP:
        return "dropped"
    before, recent = scores[:-PATIENCE], scores[-PATIENCE:]
    if before and max(recent) < min(max(before) + GAIN, DONE):
        return "stalled"
    return None
