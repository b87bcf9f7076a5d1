"""A verifier as a reward: one core, and a thin module for each framework."""

from autopyverifier.integrations._reward import Reward
from autopyverifier.integrations._rollouts import Rollout
from autopyverifier.integrations._scorer import Rewarded
from autopyverifier.integrations._steps import step_rewards

__all__ = ["Reward", "Rewarded", "Rollout", "step_rewards"]
