"""A reward for slime's `--custom-rm-path`."""

from typing import Any

from autopyverifier.integrations._labelled import labelled_rollout
from autopyverifier.integrations._reward import Layer
from autopyverifier.integrations._rollouts import Rollout
from autopyverifier.integrations._templates import response

__all__ = ["reward_function"]


class RewardFunction(Layer):
    """It takes one sample, or with `--group-rm` a list of them, which needs fewer calls."""

    async def __call__(self, args: Any, sample: Any, **_: Any) -> Any:
        samples = sample if isinstance(sample, list) else [sample]
        results = await self.reward.ascore(map(self._rollout, samples))
        self.log(results)
        values = [result.value for result in results]
        return values if samples is sample else values[0]

    def _rollout(self, sample: Any) -> Rollout:
        output = response(sample.response, "")
        made = labelled_rollout(self.reward, sample.prompt, output, sample.label, sample.metadata)
        return made._replace(truncated="truncated" in str(sample.status).lower() or None)


reward_function = RewardFunction
