"""Match tool calls with the expected ones."""

from itertools import repeat
from typing import Any

from autopyverifier.toolkit._calls import Calls
from autopyverifier.toolkit._finding import Finding, Leniencies, found
from autopyverifier.toolkit._values import (
    Form,
    exact_form,
    leaves_finding,
    loose_form,
    paired_leaves,
    same_json,
    tidy_form,
)

__all__ = ["count_matched_calls", "same_calls", "takes_accepted_values"]


def takes_accepted_values(value: Any, accepted: Any, form: Form) -> bool:
    """Whether each field has one of the values listed for it. "" or null makes it optional."""
    return same_json(value, nearest_accepted(value, accepted, form), form)


def nearest_accepted(value: Any, accepted: Any, form: Form) -> Any:
    """The value to expect: for each field, the listed option that is most like the given one."""
    if isinstance(value, list) and isinstance(accepted, list) and len(value) == len(accepted):
        return list(map(nearest_accepted, value, accepted, repeat(form)))
    if not (isinstance(value, dict) and isinstance(accepted, dict)):
        return accepted
    expected = {}
    for key, listed in accepted.items():
        options = listed if isinstance(listed, list) and listed else [listed]
        if key in value or not ("" in options or None in options):
            given = value.get(key)
            values = [nearest_accepted(given, one, form) for one in options if one != ""] or [""]
            alike = [
                one for way in (exact_form, form) for one in values if same_json(given, one, way)
            ]
            expected[key] = (alike + values)[0]
    return expected


def paired_calls(calls: Calls, expected: Calls, form: Form, same: Any) -> dict[int, int]:
    """As many calls as can be, by index, each with the index of an expected call of its own."""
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

    for wanted in range(len(fitting)):
        pair(wanted, set())
    return paired


def count_matched_calls(
    calls: Calls, expected: Calls, form: Form = exact_form, same: Any = same_json
) -> int:
    """How many expected calls can each be paired with a call of its own, in any order."""
    return len(paired_calls(calls, expected, form, same))


def same_calls(
    calls: Calls, expected: Calls, form: Form = exact_form, same: Any = same_json
) -> bool:
    """Whether the calls are the expected ones and no others, in any order."""
    return len(calls) == len(expected) == count_matched_calls(calls, expected, form, same)


def may_be_known(calls: Calls, known: Calls) -> bool:
    """Whether calls may be known ones, under a longer name or with arguments given by position."""
    for name in dict(calls).keys() - dict(known):
        for other, _ in known:
            shorter, longer = sorted(map(tidy_form, (name, other)), key=len)
            if longer.endswith(shorter):
                return True
    return positions_in(calls) != positions_in(known)


def positions_in(calls: Calls) -> set[str]:
    return {key for _, arguments in calls for key in arguments if str(key).isdigit()}


def tools_called(calls: Calls) -> str:
    return ", ".join(sorted(name for name, _ in calls)) or "no call"


def calls_finding(
    calls: Calls, expected: Calls, same: Any, leniencies: Leniencies
) -> Finding | None:
    """Whether the calls are the expected ones, and the first argument in which they are not."""
    if len(calls) == len(expected) and may_be_known(calls, expected):
        return None
    names, wanted = tools_called(calls), tools_called(expected)
    if names != wanted:
        return found(False, names, wanted)
    pairs = paired_calls(calls, expected, exact_form, same)
    pairs = max(pairs, paired_calls(calls, expected, loose_form, same), key=len)
    leaves = []
    for index, (name, given) in enumerate(calls):
        free = (i for i, call in enumerate(expected) if call[0] == name and i not in pairs.values())
        if index not in pairs:
            pairs[index] = next(free)
        _, values = expected[pairs[index]]
        if same is not same_json:
            values = nearest_accepted(given, values, loose_form)
        leaves += paired_leaves(given, values)
    return leaves_finding(leaves, leniencies, (names, wanted))
