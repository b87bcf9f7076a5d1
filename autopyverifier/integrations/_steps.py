"""A dense reward for a trajectory: what each step added to the judge's progress score."""

import logging
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import wait
from typing import Any, Literal

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import Hybrid, too_slow
from autopyverifier.integrations._options import JUDGE_TIMEOUT, Options, validated
from autopyverifier.judge import Judge, Progress, Tracker
from autopyverifier.judge._images import Images
from autopyverifier.judge._tracker import EARLIER_FRAMES
from autopyverifier.llm import Workers

logger = logging.getLogger("autopyverifier")


def step_rewards(
    judge: Judge | Hybrid,
    query: Any,
    steps: Iterable[Any],
    context: Mapping[str, Any] | None = None,
    *,
    images: Images = (),
    earlier_frames: int = EARLIER_FRAMES,
    on_judge_error: Literal["skip", "raise"] = "skip",
    judge_timeout: float = JUDGE_TIMEOUT,
) -> list[float | None]:
    """One value for each step: the change in `track`'s score, which starts from 0.

    The values add up to the last score, so padding or undoing and redoing work earns nothing.
    A step that could not be scored gets None, and the next one gets the change across both.
    Steps, `images` and `earlier_frames` are as in `Judge.track`.
    """
    validated(Options, {"judge_timeout": judge_timeout})
    if on_judge_error not in ("skip", "raise"):
        raise InputError(f"on_judge_error must be one of skip, raise; got {on_judge_error!r}.")
    if isinstance(steps, str | bytes | Mapping):
        raise InputError(f"steps must be a list; got {type(steps).__name__}.")
    model = getattr(judge, "judge", judge)
    if not isinstance(model, Judge):
        raise InputError(f"step_rewards needs a Judge or a Hybrid; got {type(judge).__name__}.")
    tracker = model.track(query, context=context, images=images, earlier_frames=earlier_frames)
    history = _follow(tracker, list(steps), judge_timeout)
    if errors := [progress.error for progress in history if progress.error]:
        problem = f"{len(errors)} of {len(history)} steps have no score: {errors[0]}"
        if on_judge_error == "raise":
            raise RunError(problem)
        logger.warning(problem)
    rewards: list[float | None] = []
    last = 0.0
    for progress in history:
        rewards.append(None if progress.score is None else progress.score - last)
        last = last if progress.score is None else progress.score
    return rewards


def _follow(tracker: Tracker, steps: list[Any], seconds: float) -> list[Progress]:
    given_up = threading.Event()

    def follow() -> None:
        for _ in tracker.follow(steps):
            if given_up.is_set():
                return

    call = Workers(1).submit(follow)
    if wait([call], seconds).done:
        call.result()
    given_up.set()
    history = list(tracker.history)
    late = range(len(history) + 1, len(steps) + 1)
    return history + [Progress(step, None, error=too_slow(seconds)) for step in late]
