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
    tokens = given.get("completion_ids") or [()] * len(prompts)
    rows = by_row({**given, "completion_ids": None, "environments": None}, len(prompts))
    return [
        Rollout(prompt, completion, columns=row, truncated=cut)
        for prompt, completion, row, cut in zip(
            prompts, completions, rows, _truncated(tokens), strict=True
        )
    ]


def _truncated(tokens: Sequence[Sequence[int]]) -> list[bool | None]:
    """TRL gives no tokenizer. Those cut off are the longest, and lack the others' last token."""
    longest = max(map(len, tokens), default=0)
    ends = {ids[-1] for ids in tokens if 0 < len(ids) < longest}
    all_end_alike = len({ids[-1] for ids in tokens if len(ids)}) == 1
    if longest < _SHORTEST_LIMIT or all_end_alike or len(ends) > 2:
        return [None] * len(tokens)
    return [True if len(ids) == longest and ids[-1] not in ends else None for ids in tokens]
