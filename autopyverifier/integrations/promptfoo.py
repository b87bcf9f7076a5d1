"""A Python assertion for promptfoo."""

import json
from collections.abc import Mapping
from typing import Any

from autopyverifier.integrations._reward import Layer
from autopyverifier.integrations._rollouts import Rollout

__all__ = ["assertion"]


class Assertion(Layer):
    """Assign it to `get_assert` in the file that promptfoo loads.

    promptfoo has no unscored state, so a failed judge call fails the test and says why.
    """

    is_trainer = False
    on_judge_error = "lowest"

    def __call__(self, output: Any, context: Mapping[str, Any]) -> dict[str, Any]:
        rollout = Rollout(_query(context.get("prompt")), output, columns=context.get("vars"))
        [result] = self.reward.score([rollout])
        verdict = result.verdict
        return {
            "pass": bool(verdict.passed),
            "score": result.value,
            "reason": f"No verdict: {verdict.error}" if verdict.error else verdict.reason,
            "namedScores": result.metrics,
        }


assertion = Assertion


def _query(prompt: Any) -> Any:
    """promptfoo passes chat messages as JSON text."""
    try:
        parsed = json.loads(prompt)
    except (TypeError, ValueError, RecursionError):
        return prompt
    if not isinstance(parsed, list) or not parsed:
        return prompt
    is_chat = all(isinstance(message, dict) and "role" in message for message in parsed)
    return parsed if is_chat else prompt
