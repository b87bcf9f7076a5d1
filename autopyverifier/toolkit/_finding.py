"""What a comparison found: same, different or can't tell, and the leniencies that it took.

A comparison gives the set of differences between two things, which is empty if they are alike.
Each is `DIFFERENT`, `UNREAD`, or the name of a leniency that would excuse it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

Differences = set[str]
Leniencies = Mapping[str, bool]
"""Those that the fitting rows have settled: True if granted, and False if refused."""

DIFFERENT, UNREAD = "another value", "not read"
# How the leniencies begin that even a guess does not take until good rows have needed them.
FAR_FETCHED = ("text:", "truth as", "whole number", "scale word")


class Finding(float):
    """A check's value, with what it read and expected, and in which part of the answer.

    `unproven` names the leniencies that no fitting row has settled. With any, it is not covered.
    """

    read: Any
    expected: Any
    where: str
    unproven: Sequence[str]


def found(
    value: float, read: Any, expected: Any, where: str = "", unproven: Sequence[str] = ()
) -> Finding:
    finding = Finding(value)
    finding.read, finding.expected, finding.where = read, expected, where
    finding.unproven = unproven
    return finding


def is_excused(differences: Differences, leniencies: Leniencies) -> bool | None:
    """Whether the two are the same, by the leniencies that rows have granted or refused."""
    if UNREAD in differences:
        return None
    granted = (leniencies.get(name, not name.startswith(FAR_FETCHED)) for name in differences)
    return DIFFERENT not in differences and all(granted)


def settled(
    differences: Differences, leniencies: Leniencies, read: Any, expected: Any, where: str = ""
) -> Finding | None:
    """The finding that these differences come to. None if something was not read."""
    is_same = is_excused(differences, leniencies)
    unproven = sorted(differences.difference(leniencies, [DIFFERENT]))
    return None if is_same is None else found(is_same, read, expected, where, unproven)


def graded(finding: Finding, value: float) -> Finding:
    """The same finding with a measure in place of its yes or no."""
    return found(value, finding.read, finding.expected, finding.where, finding.unproven)
