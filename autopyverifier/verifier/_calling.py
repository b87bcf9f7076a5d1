"""What a call to the user's own reward needs. This source is copied in beside theirs."""

from typing import Any

Context = dict[str, Any]


def row_reference(context: Context) -> Any:
    if "reference" not in context:
        raise ValueError("the row has no reference: name its column with --reference-column")
    return context["reference"]


def verl_extra_info(query: str, context: Context) -> Context:
    own = context.get("extra_info")
    return {"question": query, **(own if isinstance(own, dict) else context)}


def trl_columns(context: Context, names: tuple[str, ...], reference: str) -> Context:
    """The row as a batch of one. The reward knows the reference by a name of its own."""
    columns = {name: [context[name]] for name in (*names, reference) if name in context}
    if reference and reference not in columns:
        columns[reference] = [row_reference(context)]
    return columns


def reward_value(result: Any) -> Any:
    """The number in what a reward returned: alone, in a batch of one, or as a `score`."""
    if hasattr(result, "tolist"):  # An array or a tensor.
        result = result.tolist()
    if isinstance(result, list) and len(result) == 1:
        return reward_value(result[0])
    if isinstance(result, dict) and "score" in result:
        return reward_value(result["score"])
    if hasattr(result, "score"):
        return reward_value(result.score)
    if result is None or (isinstance(result, (int, float)) and abs(result) < float("inf")):
        return result
    raise ValueError(f"it returned {result!r:.60}: return a bool or a finite number")


def reward_verdict(name: str, result: Any) -> Any:
    """No bound was measured for a reward, so it covers nothing."""
    value = reward_value(result)
    if value is None:
        return None, None, False, "", "code", f"{name} returned None"
    return value >= 0.5, min(max(value, 0), 1), False, f"{name} returned {value}."
