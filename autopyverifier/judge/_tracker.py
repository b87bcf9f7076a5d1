"""Progress along a trajectory: the score of each prefix."""

import asyncio
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import correlation
from typing import Any, NamedTuple

from autopyverifier.errors import InputError
from autopyverifier.judge._images import Frame, Images, image_urls, images_in
from autopyverifier.judge._judgement import Judgement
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
_PICTURE_ONLY = "(see the picture)"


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


class Prefix(NamedTuple):
    """What the judge is shown of a trajectory so far."""

    steps: int = 0
    text: str = ""
    frames: tuple[Frame, ...] = ()


class Tracker:
    """Follows one trajectory. Made by `Judge.track`. A step's score never sees a later step."""

    def __init__(
        self, score: Callable[[Prefix], Judgement], workers: int, earlier_frames: int
    ) -> None:
        if not isinstance(earlier_frames, int) or earlier_frames < 0:
            raise InputError(f"earlier_frames must be 0 or more; got {earlier_frames!r}.")
        self._score = score
        self._workers = workers
        self._earlier_frames = earlier_frames
        self._so_far = Prefix()
        self.history: list[Progress] = []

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
        order = sorted(scores)
        ranks = [(bisect_left(order, score) + bisect_right(order, score)) / 2 for score in scores]
        return correlation(ranks, range(len(ranks)))

    def follow(self, steps: Iterable[Any], images: Images = ()) -> Iterator[Progress]:
        """Add several steps, scoring their prefixes concurrently, and yield each in turn."""

        def judge(prefix: Prefix) -> tuple[Prefix, Judgement]:
            return prefix, self._score(prefix)

        for prefix, judged in map_in_order(judge, self._prefixes(steps, images), self._workers):
            earlier = [score for score in self.scores if score is not None]
            flag = None if judged.score is None else flag_of([*earlier, judged.score])
            self._so_far = prefix
            progress = Progress(prefix.steps, judged.score, flag, judged.error, judged.method)
            self.history.append(progress)
            yield progress

    def _prefixes(self, steps: Iterable[Any], images: Images) -> Iterator[Prefix]:
        prefix = self._so_far
        for text, own in map(_read_step, steps):
            urls = own + image_urls(images)
            number = prefix.steps + 1
            frames = _kept(prefix.frames, self._earlier_frames)
            frames += tuple(Frame(number, url) for url in urls)
            if urls and not text:
                text = _PICTURE_ONLY
            prefix = Prefix(number, f"{prefix.text}\n{text}" if prefix.steps else text, frames)
            yield prefix


def step_text(step: Any) -> str:
    """A message keeps its role, as it would among the others of a conversation."""
    if not (isinstance(step, dict) and "role" in step):
        return as_text(step)
    text, label = as_text([step]), f"{step['role']}: "
    return label + text if step["role"] in ("user", "assistant") else text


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


def _kept(frames: tuple[Frame, ...], count: int) -> tuple[Frame, ...]:
    """The first frame, from which progress is measured, and then the latest."""
    if len(frames) <= count:
        return frames
    if count == 0:
        return ()
    return (frames[0], *frames[len(frames) - count + 1 :])
