"""A reward for Prime Intellect's `verifiers`: for a v1 task, or for a rubric before 0.4."""

from collections.abc import Mapping
from typing import Any, Unpack

from autopyverifier.integrations._reward import Options, Reward, Source, refuse_skip
from autopyverifier.integrations._rollouts import Rollout

__all__ = ["reward_function"]


class _Function:
    """Both of the library's interfaces pass arguments by name, so one signature serves them."""

    def __init__(self, reward: Reward, name: str, transcript: bool) -> None:
        self.reward = reward
        self.__name__ = name
        self._transcript = transcript

    async def __call__(
        self,
        trace: Any = None,
        prompt: Any = None,
        completion: Any = None,
        answer: Any = None,
        info: Mapping[str, Any] | None = None,
        state: Any = None,
    ) -> float:
        columns = dict(info or {})
        if trace is not None:
            columns = trace.task.data.model_dump()
            prompt, completion = columns.pop("prompt"), _replies(trace)
        elif state is not None:
            row = state.get("input") or {}
            columns = {key: row[key] for key in row if key not in ("prompt", "answer")} | columns
        if isinstance(completion, list) and not self._transcript:
            completion = [m for m in map(_message, completion) if m["role"] == "assistant"][-1:]
        rollout = Rollout(prompt, completion, None if answer == "" else answer, columns)
        [result] = await self.reward.ascore([rollout])
        metrics = {f"{self.__name__}/{name}": value for name, value in result.metrics.items()}
        if trace is not None:
            trace.record_metrics(metrics)
        elif state is not None:
            state.update(metrics)
        assert result.value is not None  # "skip" was refused.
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


def reward_function(
    verifier: Source,
    *,
    name: str = "verifier",
    transcript: bool = False,
    **options: Unpack[Options],
) -> _Function:
    """An async reward function. `name` labels it in the logs; `options` are `Reward`'s.

    The output is the last reply, or with `transcript` every message after the prompt.
    """
    refuse_skip(options, "verifiers")
    return _Function(Reward(verifier, **options), name, transcript)


def _replies(trace: Any) -> list[Any]:
    """The final branch, from the first message that the model wrote."""
    nodes = trace.branches[-1].nodes if trace.branches else []
    first = next((index for index, node in enumerate(nodes) if node.sampled), len(nodes))
    return [node.message for node in nodes[first:]]


def _message(message: Any) -> Any:
    return message if isinstance(message, Mapping) else message.model_dump()
