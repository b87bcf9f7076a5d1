"""What a call to the user's own reward needs. This source is copied in beside theirs."""

from collections.abc import Sequence
from typing import Any

Context = dict[str, Any]


def row_reference(context: Context) -> Any:
    if "reference" not in context:
        raise ValueError("the row has no reference: name its column with --reference-column")
    return context["reference"]


def verl_extra_info(query: str, context: Context) -> Context:
    if isinstance(context.get("extra_info"), dict):
        context = context["extra_info"]
    return {"question": query, **context}


def trl_columns(context: Context, names: Sequence[str], reference: str) -> dict[str, list[Any]]:
    """The row as a batch of one. The reward knows the reference by a name of its own."""
    columns = {name: [context[name]] for name in names if name in context}
    if reference in context:
        columns[reference] = [context[reference]]
    elif reference:
        columns[reference] = [row_reference(context)]
    return columns


def reward_value(result: Any) -> bool | float | None:
    """The number in what a reward returned: alone, in a batch of one, or as a `score`."""
    if hasattr(result, "tolist"):  # An array or a tensor.
        result = result.tolist()
    if isinstance(result, list) and len(result) == 1:
        return reward_value(result[0])
    if isinstance(result, dict) and "score" in result:
        return reward_value(result["score"])
    if hasattr(result, "score"):
        return reward_value(result.score)
    if result is None or isinstance(result, bool):
        return result
    if isinstance(result, (int, float)) and abs(result) < float("inf"):
        return float(result)
    raise ValueError(f"it returned {repr(result)[:60]}: return a bool or a finite number")


def reward_verdict(name: str, result: Any) -> tuple[Any, ...]:
    """No bound was measured for a reward, so it covers nothing."""
    value = reward_value(result)
    if value is None:
        return None, None, False, "No verdict.", "code", f"{name} returned None"
    score = min(max(float(value), 0.0), 1.0)
    return score >= 0.5, score, False, f"{name} returned {value}.", "code", None
