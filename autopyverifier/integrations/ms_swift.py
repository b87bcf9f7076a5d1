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
    earlier = row.pop("messages", [])[:-1]
    start = max((n for n, turn in enumerate(earlier, 1) if turn["role"] == "user"), default=0)
    output = [*earlier[start:], {"role": "assistant", "content": completion}]
    return Rollout(earlier[:start], output, columns=row, truncated=row.get("is_truncated") or None)
