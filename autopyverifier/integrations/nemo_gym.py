"""The `verify` of a NeMo Gym resources server. Its reply is also that of `serve`."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from autopyverifier.integrations._options import validated
from autopyverifier.integrations._reward import Layer
from autopyverifier.integrations._rollouts import Rollout
from autopyverifier.integrations._scorer import Rewarded

__all__ = ["reward_function"]


class _Request(BaseModel, extra="allow"):
    responses_create_params: dict[str, Any]
    response: dict[str, Any]
    verifier_metadata: dict[str, Any] | None = None


class RewardFunction(Layer):
    """From a request's body to its reply, which adds `reward` and the metrics."""

    async def __call__(self, body: Mapping[str, Any]) -> dict[str, Any]:
        [result] = await self.reward.ascore([read(body)])
        return answer(body, result)


reward_function = RewardFunction


def read(body: Mapping[str, Any]) -> Rollout:
    """The dataset's other columns are at the top level, or in `verifier_metadata`."""
    request = validated(_Request, body)
    columns = (request.verifier_metadata or {}) | (request.model_extra or {})
    return Rollout(
        request.responses_create_params.get("input"),
        {**request.response, "object": "response"},
        columns.get("expected_answer"),
        columns,
        truncated=bool(request.response.get("incomplete_details")) or None,
    )


def answer(body: Mapping[str, Any], result: Rewarded) -> dict[str, Any]:
    return {**body, **result.metrics, "reward": result.value}
