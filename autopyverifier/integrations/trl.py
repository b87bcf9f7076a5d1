"""Reward functions for TRL's GRPO and RLOO trainers."""

import asyncio
from collections.abc import Sequence
from typing import Any, Unpack

from autopyverifier.errors import InputError
from autopyverifier.integrations._reward import Options, Reward, Rewarded, Source
from autopyverifier.integrations._rollouts import Rollout, unpad

__all__ = ["async_reward_function", "reward_function"]

_NOT_COLUMNS = ("completion_ids", "environments")


class _Function:
    def __init__(self, reward: Reward, name: str) -> None:
        self.reward = reward
        self.__name__ = name

    def _report(self, results: list[Rewarded], given: dict[str, Any]) -> list[float | None]:
        if results and callable(log_metric := given.get("log_metric")):
            summary = self.reward.summarise([result.metrics for result in results])
            for name, value in summary.items():
                log_metric(f"{self.__name__}/{name}", value)
        if results and callable(log_extra := given.get("log_extra")):
            reasons = [result.verdict.error or result.verdict.reason for result in results]
            log_extra(f"{self.__name__}_reason", reasons)
        return [result.value for result in results]


class _Sync(_Function):
    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **given: Any
    ) -> list[float | None]:
        return self._report(self.reward.score(_rollouts(prompts, completions, given)), given)


class _Async(_Function):
    # What `asyncio.iscoroutinefunction` looks for on an object that is not a function.
    _is_coroutine = property(lambda self: getattr(asyncio.coroutines, "_is_coroutine", None))

    async def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **given: Any
    ) -> list[float | None]:
        results = await self.reward.ascore(_rollouts(prompts, completions, given))
        return self._report(results, given)


def reward_function(
    verifier: Source, *, name: str = "verifier", **options: Unpack[Options]
) -> _Sync:
    """An entry for `reward_funcs`. `name` labels it in the logs; `options` are `Reward`'s.

    A failed judge call gives None, which TRL leaves out of the group's baseline.
    """
    options.setdefault("on_judge_error", "skip")
    return _Sync(Reward(verifier, **options), name)


def async_reward_function(
    verifier: Source, *, name: str = "verifier", **options: Unpack[Options]
) -> _Async:
    """`reward_function` for TRL to await, so that judge calls overlap with other rewards."""
    options.setdefault("on_judge_error", "skip")
    return _Async(Reward(verifier, **options), name)


def _rollouts(
    prompts: Sequence[Any], completions: Sequence[Any], given: dict[str, Any]
) -> list[Rollout]:
    if len(prompts) != len(completions):
        raise InputError(f"Got {len(prompts)} prompts but {len(completions)} completions.")
    columns = {
        name: [unpad(value) for value in values]
        for name, values in given.items()
        if name not in _NOT_COLUMNS and isinstance(values, list) and len(values) == len(prompts)
    }
    return [
        Rollout(prompt, completion, columns={name: cells[index] for name, cells in columns.items()})
        for index, (prompt, completion) in enumerate(zip(prompts, completions, strict=True))
    ]
