"""A custom reward function for verl."""

import json
import os
import threading
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Unpack

from autopyverifier.errors import InputError
from autopyverifier.hybrid import Hybrid
from autopyverifier.integrations._reward import Options, Reward, Source, refuse_skip
from autopyverifier.integrations._rollouts import Rollout, unpad
from autopyverifier.verifier import folder_names, load

__all__ = ["compute_score", "reward_function"]

_FROM_VERL = ("reward_router_address", "reward_model_tokenizer")
_PREFIX = "+reward.custom_reward_function.reward_kwargs"
_PROMISE = ("precision", "recall", "window")
_LOCKS: dict[int, threading.Lock] = {}


class _Function:
    __name__ = "compute_score"

    def __init__(self, reward: Reward) -> None:
        self.reward = reward

    def __call__(
        self,
        data_source: Any = None,
        solution_str: str = "",
        ground_truth: Any = None,
        extra_info: Mapping[str, Any] | None = None,
        **_: Any,
    ) -> dict[str, float]:
        # verl passes no prompt, so the query is found among the columns in `extra_info`.
        columns = {"data_source": data_source, **(extra_info or {})}
        columns = {name: unpad(value) for name, value in columns.items()}
        [result] = self.reward.score([Rollout(None, solution_str, unpad(ground_truth), columns)])
        assert result.value is not None  # "skip" was refused.
        return {"score": result.value, "acc": result.metrics["pass_rate"], **result.metrics}


def reward_function(verifier: Source, **options: Unpack[Options]) -> _Function:
    """A `compute_score` for a reward file of your own. `options` are `Reward`'s."""
    refuse_skip(options, "verl")
    return _Function(Reward(verifier, **options))


def compute_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    **reward_kwargs: Any,
) -> dict[str, float]:
    """For `path=pkg://autopyverifier.integrations.verl`.

    `reward_kwargs` holds `verifier` (a path, or one for each `data_source`), and optionally
    `judge` (a model's name, or `FILE.py:FUNCTION`), `adapt` (an adaptive hybrid's folder, with its
    `precision`, `recall` and `window`) and `Reward`'s options.
    """
    settings = {key: value for key, value in reward_kwargs.items() if key not in _FROM_VERL}
    with _LOCKS.setdefault(os.getpid(), threading.Lock()):  # The first calls come all at once.
        function = _configured(json.dumps(settings, sort_keys=True, default=_plain))
    return function(data_source, solution_str, ground_truth, extra_info)


@cache
def _configured(settings: str) -> _Function:
    options = json.loads(settings)
    allowed = ["verifier", "judge", "adapt", *_PROMISE, *Options.__annotations__]
    if unknown := options.keys() - allowed:
        raise InputError(f"reward_kwargs can hold {', '.join(allowed)}; got {min(unknown)!r}.")
    verifier, judge = options.pop("verifier", None), options.pop("judge", None)
    state = options.pop("adapt", None)
    promise = {name: options.pop(name) for name in _PROMISE if name in options}
    if verifier is None and not state:
        raise InputError(f"Name the verifier's folder: {_PREFIX}.verifier=PATH")
    if state and not judge:
        raise InputError(f"adapt needs a judge: {_PREFIX}.judge=MODEL")
    if promise and not state:
        raise InputError(f"{min(promise)} is for an adaptive hybrid: {_PREFIX}.adapt=FOLDER")

    def open_task(path: str | None, *task_folder: str) -> Any:
        code = load(path, allow_exec=options.get("allow_exec", False)) if path else None
        if state:  # By the package's name for it, since learning lies above integrations.
            adaptive = import_module("autopyverifier").AdaptiveHybrid
            return adaptive(judge, Path(state, *task_folder), verifier=code, **promise)
        return Hybrid(code, judge) if code and judge else code

    if not isinstance(verifier, dict):
        return reward_function(open_task(verifier), **options)
    folders = folder_names(verifier)
    tasks = {task: open_task(path, folders[task]) for task, path in verifier.items()}
    options.setdefault("by", "data_source")
    return reward_function(tasks, **options)


def _plain(value: Any) -> Any:
    """OmegaConf's containers, and paths."""
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if hasattr(value, "__iter__") else str(value)
