"""A `reward_func` for OpenRLHF. Its reply is also the body of `/get_reward`."""

from collections.abc import Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.integrations._labelled import labelled_rollout
from autopyverifier.integrations._reward import Layer, Reward
from autopyverifier.integrations._rollouts import Rollout
from autopyverifier.integrations._scorer import Rewarded
from autopyverifier.integrations._templates import response

__all__ = ["reward_function"]


class RewardFunction(Layer):
    """Assign it to `reward_func` in the file that OpenRLHF loads."""

    def __call__(
        self,
        queries: Sequence[str],
        prompts: Sequence[str],
        labels: Sequence[Any] | None = None,
        **_: Any,
    ) -> dict[str, Any]:
        return answer(self.reward.score(read(self.reward, queries, prompts, labels)))


reward_function = RewardFunction


def read(
    reward: Reward, queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any] | None
) -> list[Rollout]:
    """Each query is a prompt followed by its response."""
    if queries and not labels and reward.needs:
        raise InputError(
            f"The verifier needs {reward.needs[0]!r}, and no labels came. Name the dataset's "
            "column with OpenRLHF's label key, or send 'labels' with one for every row."
        )
    labels = labels or [None] * len(queries)
    if not len(queries) == len(prompts) == len(labels):
        raise InputError(
            f"Got {len(queries)} queries, {len(prompts)} prompts and {len(labels)} labels: "
            "send one of each for every row."
        )
    return [
        labelled_rollout(reward, prompt, response(query, prompt), label)
        for query, prompt, label in zip(queries, prompts, labels, strict=True)
    ]


def answer(results: Sequence[Rewarded]) -> dict[str, Any]:
    """`scores` are what dynamic filtering reads, so they are 1 or 0 whatever the rewards."""
    names = results[0].metrics if results else ()
    return {
        "rewards": [result.value for result in results],
        "scores": [result.metrics["pass_rate"] for result in results],
        "extra_logs": {name: [result.metrics[name] for result in results] for name in names},
    }
