"""Match tool calls with the expected ones."""

from collections.abc import Callable
from typing import Any

from autopyverifier.toolkit._structures import exact_form, same_json

__all__ = ["count_matched_calls", "same_calls", "takes_accepted_values"]


def takes_accepted_values(value: Any, accepted: Any, form: Callable[[Any], Any]) -> bool:
    """Whether each field has one of the values listed for it. "" or null makes it optional."""
    if isinstance(value, list) and isinstance(accepted, list) and len(value) == len(accepted):
        return all(takes_accepted_values(item, accepted[i], form) for i, item in enumerate(value))
    if not (isinstance(value, dict) and isinstance(accepted, dict)):
        return bool(form(value) == form(accepted))
    for key, listed in accepted.items():
        options = listed if isinstance(listed, list) else [listed]
        if key not in value and ("" in options or None in options):
            continue
        if key not in value or not any(takes_accepted_values(value[key], o, form) for o in options):
            return False
    return all(key in accepted for key in value)


def count_matched_calls(
    calls: list[Any],
    expected: list[Any],
    form: Callable[[Any], Any] = exact_form,
    same: Callable[..., bool] = same_json,
) -> int:
    """How many expected calls can each be paired with a call of its own, in any order."""
    fitting = [
        [i for i, (name, given) in enumerate(calls) if name == wanted and same(given, values, form)]
        for wanted, values in expected[:200]
    ]
    paired: dict[int, int] = {}

    def pair(wanted: int, tried: set[int]) -> bool:
        """Find it a free call, or take one from an expected call that has another."""
        for index in fitting[wanted]:
            if index not in tried:
                tried.add(index)
                if index not in paired or pair(paired[index], tried):
                    paired[index] = wanted
                    return True
        return False

    return sum(pair(wanted, set()) for wanted in range(len(fitting)))


def same_calls(
    calls: list[Any],
    expected: list[Any],
    form: Callable[[Any], Any] = exact_form,
    same: Callable[..., bool] = same_json,
) -> bool:
    """Whether the calls are the expected ones and no others, in any order."""
    return len(calls) == len(expected) == count_matched_calls(calls, expected, form, same)
