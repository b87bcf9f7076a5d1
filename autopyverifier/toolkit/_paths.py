"""Find a value in nested data by a dotted path."""

import re
from typing import Any

__all__ = ["cell"]


def cell(record: Any, path: str) -> Any:
    """The value at a path such as `reward_model.ground_truth` or `resps.0`, or None."""
    if path in record:
        return record[path]
    value = record
    for step in path.split("."):
        if isinstance(value, (list, tuple)):
            value = list_part(value, step)
        elif isinstance(value, dict):
            value = value.get(step)
        else:
            return None
    return value


def list_part(items: Any, step: str) -> Any:
    """An item by its index, or a chat's `prompt` (to the last user turn) or `completion`."""
    if re.fullmatch(r"-?[0-9]+", step):
        return items[int(step)] if -len(items) <= int(step) < len(items) else None
    end = 0
    for number, turn in enumerate(items, 1):
        if isinstance(turn, dict) and turn.get("role", turn.get("from")) in ("user", "human"):
            end = number
    halves = {"prompt": items[:end], "completion": items[end:]}
    return halves.get(step) or None
