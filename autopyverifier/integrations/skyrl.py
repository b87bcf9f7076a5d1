"""An environment for SkyRL."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from skyrl_gym.envs.base_text_env import BaseTextEnv

from autopyverifier.integrations._reward import Layer, Reward, Source
from autopyverifier.integrations._rollouts import Rollout, unpad

__all__ = ["reward_function"]


class _Environment(BaseTextEnv):  # type: ignore[misc]
    """One turn of one rollout."""

    reward: Reward

    def __init__(self, env_config: Any = None, extras: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self._extras = unpad(dict(extras or {}))
        self._prompt = None
        self._metrics: dict[str, float] = {}

    def init(self, prompt: Any) -> tuple[Any, dict[str, Any]]:
        self._prompt = copy(prompt)  # The generator goes on to add to it.
        return prompt, {}

    def step(self, action: str) -> dict[str, Any]:
        reference = self._extras.get("reward_spec", {}).get("ground_truth")
        columns = self._extras.get("extra_info", {}) | self._extras
        [result] = self.reward.score([Rollout(self._prompt, action, reference, columns)])
        self._metrics = result.metrics
        return {
            "observations": [],
            "reward": result.value,
            "done": True,
            "metadata": result.metrics,
        }

    def get_metrics(self) -> dict[str, float]:
        return self._metrics


def reward_function(verifier: Source, **options: Any) -> type[_Environment]:
    """The `entry_point` to register. Its rollouts share one reward. `options` are `Reward`'s."""
    return type("VerifierEnv", (_Environment,), {"reward": Layer(verifier, **options).reward})
