"""Reward functions for TRL's GRPO and RLOO trainers."""

import asyncio
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.integrations._reward import Layer, Source
from autopyverifier.integrations._rollouts import Rollout, by_row
from autopyverifier.integrations._scorer import Rewarded

__all__ = ["async_reward_function", "reward_function"]

_SHORTEST_LIMIT = 32


class _Function(Layer):
    on_judge_error = "skip"

    def __init__(self, verifier: Source, **options: Any) -> None:
        if _counts_none_as_zero() and options.get("on_judge_error", "skip") == "skip":
            options["on_judge_error"] = "guess"
        super().__init__(verifier, **options)

    def _report(self, results: list[Rewarded], given: dict[str, Any]) -> list[float | None]:
        if log_metric := given.get("log_metric"):
            summary = self.reward.summarise([result.metrics for result in results])
            for name, value in summary.items():
                log_metric(f"{self.__name__}/{name}", value)
        if log_extra := given.get("log_extra"):
            reasons = [result.verdict.error or result.verdict.reason for result in results]
            log_extra(f"{self.__name__}_reason", reasons)
        return [result.value for result in results]


class RewardFunction(_Function):
    """An entry for `reward_funcs`. A group that an outage hit gets None, and so no advantage."""

    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **given: Any
    ) -> list[float | None]:
        return self._report(self.reward.score(_rollouts(prompts, completions, given)), given)


class AsyncRewardFunction(_Function):
    """The same for TRL to await, so that judge calls overlap with other rewards."""

    # What `asyncio.iscoroutinefunction` looks for on an object that is not a function.
    _is_coroutine = property(lambda self: getattr(asyncio.coroutines, "_is_coroutine", None))

    async def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **given: Any
    ) -> list[float | None]:
        return self._report(await self.reward.ascore(_rollouts(prompts, completions, given)), given)


reward_function, async_reward_function = RewardFunction, AsyncRewardFunction


def _counts_none_as_zero() -> bool:
    """TRL did before 1.6."""
    try:
        installed = getattr(sys.modules.get("trl"), "__version__", None) or version("trl")
    except PackageNotFoundError:
        return False
    return [int(number) for number in re.findall(r"\d+", installed)[:2]] < [1, 6]


def _rollouts(
    prompts: Sequence[Any], completions: Sequence[Any], given: Mapping[str, Any]
) -> list[Rollout]:
    if len(prompts) != len(completions):
        raise InputError(f"Got {len(prompts)} prompts but {len(completions)} completions.")
    truncated = _are_all_cut_off(given.get("completion_ids") or ()) or None
    rows = by_row({**given, "completion_ids": None, "environments": None}, len(prompts))
    return [
        Rollout(prompt, completion, columns=row, truncated=truncated)
        for prompt, completion, row in zip(prompts, completions, rows, strict=True)
    ]


def _are_all_cut_off(tokens: Sequence[Sequence[int]]) -> bool:
    """Then none shows whether the model reasons. Finished rollouts would end in one token."""
    lengths = set(map(len, tokens))
    is_at_limit = len(lengths) == 1 and min(lengths) >= _SHORTEST_LIMIT
    return is_at_limit and len({ids[-1] for ids in tokens}) > 1
