"""For trainers that pass on a prompt, a response and one label."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from autopyverifier.integrations._reward import Reward
from autopyverifier.integrations._rollouts import Rollout, unpad
from autopyverifier.integrations._templates import user_turn


def labelled_rollout(
    reward: Reward, prompt: Any, output: str, label: Any, columns: Mapping[str, Any] | None = None
) -> Rollout:
    """The label is the reference, or an object of columns, or the JSON text of one."""
    fields = label = unpad(label)
    if isinstance(label, str) and label.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            fields = json.loads(label)
    learned = reward.columns
    names = {"reference", "metadata", learned.reference, learned.metadata, *learned.context}
    if isinstance(fields, dict) and fields.keys() & {*names, *reward.needs}:
        label, columns = None, {**(columns or {}), **fields}
    query = user_turn(prompt) if isinstance(prompt, str) else prompt
    return Rollout(query, output, None if label == "" else label, columns, prompt)
