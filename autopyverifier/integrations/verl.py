"""A custom reward function for verl."""

import json
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.integrations._reward import Layer
from autopyverifier.integrations._rollouts import Rollout, unpad
from autopyverifier.verifier import folder_names, load

__all__ = ["compute_score", "reward_function"]

_FROM_VERL = ("reward_router_address", "reward_model_tokenizer")
_PREFIX = "+reward.custom_reward_function.reward_kwargs"
_ADAPTING = ("precision", "recall", "window", "model")
_OPENING = threading.Lock()


class RewardFunction(Layer):
    """A `compute_score` for a reward file of your own."""

    def __call__(
        self,
        data_source: Any = None,
        solution_str: str = "",
        ground_truth: Any = None,
        extra_info: Mapping[str, Any] | None = None,
        **_: Any,
    ) -> dict[str, Any]:
        # verl passes no prompt, so the query is found among the columns in `extra_info`.
        columns = {"data_source": data_source, **(extra_info or {})}
        columns = {name: unpad(value) for name, value in columns.items()}
        truncated = columns.get("truncated") or None
        rollout = Rollout(None, solution_str, unpad(ground_truth), columns, truncated=truncated)
        [result] = self.reward.score([rollout])
        return {"score": result.value, "acc": result.metrics["pass_rate"], **result.metrics}


reward_function = RewardFunction


def compute_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    **reward_kwargs: Any,
) -> dict[str, Any]:
    """For `path=pkg://autopyverifier.integrations.verl`.

    `reward_kwargs` holds `verifier` (a path, or one for each `data_source`), `Reward`'s options,
    and optionally `adapt`: an adaptive hybrid's folder, with its `precision`, `recall`, `window`
    and `model`.
    """
    settings = {key: value for key, value in reward_kwargs.items() if key not in _FROM_VERL}
    with _OPENING:  # The first calls come all at once.
        function = _configured(json.dumps(settings, sort_keys=True, default=_plain))
    return function(data_source, solution_str, ground_truth, extra_info)


@cache
def _configured(settings: str) -> RewardFunction:
    options = json.loads(settings)
    verifier, state = options.pop("verifier", None), options.pop("adapt", None)
    adapting = {name: options.pop(name) for name in _ADAPTING if name in options}
    if isinstance(verifier, dict):
        options.setdefault("by", "data_source")
    if not state:
        if verifier is None:
            raise InputError(f"Name the verifier's folder: {_PREFIX}.verifier=PATH")
        if adapting:
            raise InputError(f"{min(adapting)} is for an adaptive hybrid: {_PREFIX}.adapt=FOLDER")
        return RewardFunction(verifier, **options)
    if not (judge := options.pop("judge", None)):
        raise InputError(f"adapt needs a judge: {_PREFIX}.judge=MODEL")

    def adaptive(path: str | None, folder: str) -> Any:
        from autopyverifier.adaptive import AdaptiveHybrid

        code = load(path, allow_exec=options.get("allow_exec", False)) if path else None
        return AdaptiveHybrid(judge, Path(state, folder), code, **adapting)

    if not isinstance(verifier, dict):
        return RewardFunction(adaptive(verifier, ""), **options)
    folders = folder_names(verifier)
    tasks = {task: adaptive(path, folders[task]) for task, path in verifier.items()}
    return RewardFunction(tasks, **options)


def _plain(value: Any) -> Any:
    """OmegaConf's containers, and paths."""
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if hasattr(value, "__iter__") else str(value)
