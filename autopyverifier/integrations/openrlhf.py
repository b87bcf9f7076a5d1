"""A `reward_func` for OpenRLHF. Its reply is also the body of `/get_reward`."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Unpack

from autopyverifier.errors import InputError
from autopyverifier.integrations._reward import Options, Reward, Rewarded, Source, refuse_skip
from autopyverifier.integrations._rollouts import Rollout, unpad
from autopyverifier.integrations._templates import response, user_turn

__all__ = ["reward_function"]


class _Function:
    __name__ = "reward_func"

    def __init__(self, reward: Reward) -> None:
        self.reward = reward

    def __call__(
        self,
        queries: Sequence[str],
        prompts: Sequence[str],
        labels: Sequence[Any] | None = None,
        **_: Any,
    ) -> dict[str, Any]:
        return _reply(self.reward.score(self._rollouts(queries, prompts, labels)))

    async def acall(
        self, queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any] | None = None
    ) -> dict[str, Any]:
        """The same, without blocking the event loop."""
        return _reply(await self.reward.ascore(self._rollouts(queries, prompts, labels)))

    def _rollouts(
        self, queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any] | None
    ) -> list[Rollout]:
        given, labels = labels, labels or [None] * len(queries)
        if not len(queries) == len(prompts) == len(labels):
            raise InputError(
                f"Got {len(queries)} queries, {len(prompts)} prompts and {len(labels)} labels: "
                "send one of each for every row."
            )
        if queries and not given and (needs := self.reward.needs):
            raise InputError(
                f"The verifier needs {needs[0]!r}, and no labels came. Name the dataset's column "
                "with OpenRLHF's label key, or send 'labels' with one for every row."
            )
        return [
            Rollout(user_turn(prompt), response(query, prompt), *self._read_label(label))
            for query, prompt, label in zip(queries, prompts, labels, strict=True)
        ]

    def _read_label(self, label: Any) -> tuple[Any, Mapping[str, Any] | None]:
        """The label is all that OpenRLHF passes on: the reference, or an object of columns."""
        fields = label = unpad(label)
        if isinstance(label, str) and label.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                fields = json.loads(label)
        learned = self.reward.columns
        names = {"reference", "metadata", learned.reference, learned.metadata, *learned.context}
        if isinstance(fields, dict) and fields.keys() & {*names, *self.reward.needs}:
            return None, fields
        return (None if label == "" else label), None


def reward_function(verifier: Source, **options: Unpack[Options]) -> _Function:
    """Assign it to `reward_func` in the file that OpenRLHF loads. `options` are `Reward`'s."""
    refuse_skip(options, "OpenRLHF")
    return _Function(Reward(verifier, **options))


def _reply(results: list[Rewarded]) -> dict[str, Any]:
    """`scores` are what dynamic filtering reads, so they are 1 or 0 even when rewards are dense."""
    names = results[0].metrics if results else ()
    return {
        "rewards": [result.value for result in results],
        "scores": [result.metrics["pass_rate"] for result in results],
        "extra_logs": {name: [result.metrics[name] for result in results] for name in names},
    }
