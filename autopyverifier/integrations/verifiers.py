"""A reward for Prime Intellect's `verifiers`: for a v1 task, or for a rubric before 0.4."""

from collections.abc import Mapping
from typing import Any

from autopyverifier.integrations._reward import Layer, Source
from autopyverifier.integrations._rollouts import Rollout, replies

__all__ = ["reward_function"]


class RewardFunction(Layer):
    """Both of the library's interfaces pass arguments by name, so one signature serves them.

    The output is the last reply and any tool calls, or with `transcript` every message after the
    prompt.
    """

    def __init__(self, verifier: Source, *, transcript: bool = False, **options: Any) -> None:
        super().__init__(verifier, **options)
        self._transcript = transcript

    async def __call__(
        self,
        trace: Any = None,
        prompt: Any = None,
        completion: Any = None,
        answer: Any = None,
        info: Mapping[str, Any] | None = None,
        state: Any = None,
    ) -> float | None:
        columns = dict(info or {})
        if trace is not None:
            columns = trace.task.data.model_dump()
            prompt, completion = columns.pop("prompt"), _final_branch(trace)
        elif state is not None:
            row = state.get("input") or {}
            columns = {key: row[key] for key in row if key not in ("prompt", "answer")} | columns
        if isinstance(completion, list) and not self._transcript:
            completion = replies(list(map(_message, completion)))
        rollout = Rollout(prompt, completion, None if answer == "" else answer, columns)
        [result] = await self.reward.ascore([rollout])
        metrics = {f"{self.__name__}/{name}": value for name, value in result.metrics.items()}
        if trace is not None:
            trace.record_metrics(metrics)
        elif state is not None:
            state.update(metrics)
        return result.value

    @property
    def metrics(self) -> "list[_Metric]":
        """For `Rubric.add_metric`, after the reward itself. A v1 trace gets them unasked."""
        return [_Metric(f"{self.__name__}/{name}") for name in self.reward.metric_names]


class _Metric:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, state: Mapping[str, float]) -> float:
        return state[self.__name__]


reward_function = RewardFunction


def _final_branch(trace: Any) -> list[Any]:
    """The final branch, from the first message that the model wrote."""
    nodes = trace.branches[-1].nodes if trace.branches else []
    first = next((index for index, node in enumerate(nodes) if node.sampled), len(nodes))
    return [node.message for node in nodes[first:]]


def _message(message: Any) -> Any:
    return message if isinstance(message, Mapping) else message.model_dump()
