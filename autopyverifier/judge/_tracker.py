"""Progress along a trajectory: the score of each prefix."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from typing import Any, NamedTuple

from autopyverifier.judge._images import Images, image_urls, images_in
from autopyverifier.judge._judgement import Judgement
from autopyverifier.judge._prompt import Case
from autopyverifier.judge._scoring import Scoring
from autopyverifier.llm import map_in_order
from autopyverifier.toolkit._messages import as_text

DROP = 0.15
"""A score this far below the best so far has dropped."""
PATIENCE = 3
GAIN = 0.02
"""Progress has stalled when `PATIENCE` steps have not beaten the best before them by this."""
DONE = 0.9
"""Above this, staying level is not a stall."""
EARLIER_FRAMES = 3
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
    """As on a judgement."""

    def __str__(self) -> str:
        if self.score is None:
            return f"step {self.step:>3} no score: {self.error}"
        bar = ("#" * round(self.score * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
        line = f"step {self.step:>3} [{bar}] {self.score:.2f}"
        return f"{line} {self.flag}" if self.flag else line


@dataclass(eq=False, repr=False)
class Tracker:
    """Follows one trajectory. Made by `Judge.track`. A step's score never sees a later step."""

    _scoring: Scoring
    _so_far: Case
    _earlier_frames: int
    history: list[Progress] = field(default_factory=list)

    def update(self, step: Any = "", *, images: Images = ()) -> Progress:
        """Add a step (text, or a chat message) with any images, and score the trajectory so far."""
        [progress] = self.follow([step], images)
        return progress

    async def aupdate(self, step: Any = "", *, images: Images = ()) -> Progress:
        """`update`, without blocking the event loop."""
        return await asyncio.to_thread(self.update, step, images=images)

    @property
    def scores(self) -> list[float | None]:
        return [progress.score for progress in self.history]

    @property
    def voc(self) -> float | None:
        """Value-Order Correlation: Spearman's, of score with step. None if the scores are level."""
        scores = [score for score in self.scores if score is not None]
        if len(set(scores)) < 2:
            return None
        from scipy.stats import spearmanr

        return float(spearmanr(scores, range(len(scores))).statistic)

    def follow(self, steps: Iterable[Any], images: Images = ()) -> Iterator[Progress]:
        """Add several steps, scoring their prefixes concurrently, and yield each in turn."""

        def extended(case: Case, step: Any) -> Case:
            text, urls = _read_step(step)
            urls += image_urls(images)
            text = "\n".join([*case.outputs, text or ("(see the picture)" if urls else "")])
            frames = _kept(case.frames, self._earlier_frames) + urls
            return replace(case, outputs=(text,), frames=frames, latest=len(urls))

        def judge(case: Case) -> tuple[Case, Judgement]:
            return case, self._scoring.judgements(case)[0]

        cases = islice(accumulate(steps, extended, initial=self._so_far), 1, None)
        for case, judged in map_in_order(judge, cases, self._scoring.scorer.concurrency):
            earlier = [score for score in self.scores if score is not None]
            flag = None if judged.score is None else flag_of([*earlier, judged.score])
            self._so_far = case
            step = len(self.history) + 1
            self.history.append(Progress(step, judged.score, flag, judged.error, judged.method))
            yield self.history[-1]


def step_text(step: Any) -> str:
    """A message keeps its role, as it would among the others of a conversation."""
    if not (isinstance(step, dict) and "role" in step):
        return as_text(step)
    text = as_text([step])
    return f"{step['role']}: {text}" if step["role"] in ("user", "assistant") else text


def flag_of(scores: Sequence[float]) -> str | None:
    """What the last of these scores shows: `dropped`, `stalled` or None."""
    if scores[-1] <= max(scores) - DROP:
        return "dropped"
    before, recent = scores[:-PATIENCE], scores[-PATIENCE:]
    if before and max(recent) < min(max(before) + GAIN, DONE):
        return "stalled"
    return None


def _read_step(step: Any) -> tuple[str, tuple[str, ...]]:
    """A step's text, and its images as URLs."""
    if isinstance(step, dict) and "images" in step and step.keys() <= {"text", "images"}:
        return as_text(step.get("text")), image_urls(step["images"] or ())
    if isinstance(step, dict) and "role" in step:
        return step_text(step), image_urls(images_in(step.get("content")))
    return as_text(step), ()


def _kept(frames: tuple[str, ...], count: int) -> tuple[str, ...]:
    """The first frame, from which progress is measured, and then the latest."""
    excess = max(len(frames) - count, 0)
    return frames[:1] + frames[1 + excess :] if count else ()
