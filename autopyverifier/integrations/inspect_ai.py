"""A scorer for Inspect AI."""

from itertools import dropwhile
from typing import Any

from autopyverifier.integrations._reward import Reward, Source
from autopyverifier.integrations._rollouts import Rollout, replies

__all__ = ["scorer"]


def scorer(
    verifier: Source,
    *,
    name: str = "verifier",
    transcript: bool = False,
    **options: Any,
) -> Any:
    """A task's `scorer`. `name` labels it in the log; `options` are `Reward`'s.

    The output is the last reply, or with `transcript` every message after the input. This is a
    measurement, so a sample whose check or judge call failed is unscored.
    """
    from inspect_ai import scorer as inspect

    reward = Reward(verifier, **{"training": False, "on_judge_error": "skip", **options})

    async def score(state: Any, target: Any) -> Any:
        [result] = await reward.ascore([_rollout(state, target, transcript)])
        verdict = result.verdict
        shown = {"answer": state.output.completion, "metadata": result.metrics}
        if result.value is None or verdict.error:
            return inspect.Score.unscored(explanation=verdict.error, **shown)
        return inspect.Score(
            value=result.value, explanation=verdict.error or verdict.reason, **shown
        )

    def shares(scores: list[inspect.SampleScore]) -> dict[str, float]:
        summary = reward.summarise([sample.score.metadata for sample in scores])
        # Samples with an error are unscored, so the others' share of errors says nothing.
        return {name: summary[name] for name in summary if not name.endswith("_errors")}

    register_metric = inspect.metric(name="autopyverifier_shares", scores="unreduced")
    metrics = [inspect.mean(), inspect.stderr(), register_metric(lambda: shares)()]
    return inspect.scorer(metrics=metrics, name=name)(lambda: score)()


def _rollout(state: Any, target: Any, transcript: bool) -> Rollout:
    query = state.input if isinstance(state.input, str) else [_message(m) for m in state.input]
    given = set() if isinstance(state.input, str) else {message.id for message in state.input}
    later = [_message(message) for message in state.messages if message.id not in given]
    output: list[Any] = list(dropwhile(lambda message: message["role"] != "assistant", later))
    if not transcript:
        last = [_message(choice.message) for choice in state.output.choices[:1]]
        output = [*replies(output)[:-1], *last]
    targets = [text for text in target if text]
    reference = targets[0] if len(targets) == 1 else targets or None
    return Rollout(query, output, reference, state.metadata)


def _message(message: Any) -> dict[str, Any]:
    calls = [
        {"name": call.function, "arguments": call.arguments}
        for call in getattr(message, "tool_calls", None) or ()
    ]
    return {"role": message.role, "content": message.text, "tool_calls": calls}
