"""A reward for ms-swift: an entry of `orms`, or of `reward_funcs`."""

from collections.abc import Sequence
from typing import Any

from autopyverifier.integrations._reward import Layer
from autopyverifier.integrations._rollouts import Rollout, by_row

__all__ = ["reward_function"]


class VerifierReward(Layer):
    """ms-swift logs a reward under the name of its class."""

    def __call__(self, completions: Sequence[str] | None = None, **given: Any) -> Any:
        if completions is None:  # An entry of `orms` is first built, with `args`.
            return self
        results = self.reward.score(map(_rollout, completions, by_row(given, len(completions))))
        self.log(results)
        return [result.value for result in results]


reward_function = VerifierReward


def _rollout(completion: str, row: dict[str, Any]) -> Rollout:
    """`messages` holds the prompt and the whole rollout, which begins after the user's turn."""
    messages = row.pop("messages", [])
    start = max((n for n, turn in enumerate(messages, 1) if turn["role"] == "user"), default=0)
    truncated = row.get("is_truncated") or None
    return Rollout(messages[:start], messages[start:] or completion, None, row, truncated=truncated)
