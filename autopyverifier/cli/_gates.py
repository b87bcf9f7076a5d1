"""`eval --min` and `--max`: the figures that a CI job demands."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from autopyverifier.errors import InputError

_WITH_INTERVALS = (
    "macro_f1",
    "accuracy",
    "pass_rate",
    "coverage",
    "false_pass_rate",
    "false_fail_rate",
    "covered_error",
    "covered_pass_error",
    "covered_fail_error",
    "covered_false_pass_rate",
    "covered_false_fail_rate",
)
_COUNTS = ("rows", "no_verdict")
_PARTS = ("", "value", "low", "high")


class Gate(NamedTuple):
    """A limit on a figure, or on one end of its interval, such as `macro_f1.low`."""

    side: str
    """`min` or `max`."""
    figure: str
    limit: float

    def check(self, result: Mapping[str, Any]) -> dict[str, Any]:
        """A figure that no row defines meets no limit."""
        name, _, part = self.figure.partition(".")
        value = result[name]
        if isinstance(value, Mapping):
            value = value[part or "value"]
        if value is None:
            met = False
        else:
            met = value >= self.limit if self.side == "min" else value <= self.limit
        return {"figure": self.figure, self.side: self.limit, "value": value, "met": met}


def read_gates(least: Sequence[str], most: Sequence[str]) -> list[Gate]:
    return [*(_read("min", text) for text in least), *(_read("max", text) for text in most)]


def describe_miss(outcome: Mapping[str, Any]) -> str:
    side = "min" if "min" in outcome else "max"
    found = "no row defines it" if outcome["value"] is None else f"it is {outcome['value']:g}"
    flag = f"--{side} {outcome['figure']}={outcome[side]:g}"
    return f"Not met: {flag}, as {found}."


def _read(side: str, text: str) -> Gate:
    figure, _, number = text.partition("=")
    figure = figure.strip().lower().replace("-", "_")
    name, _, part = figure.partition(".")
    is_share = name in _WITH_INTERVALS and part in _PARTS
    if not is_share and figure not in _COUNTS:
        raise InputError(
            f"--{side} {text}: give FIGURE=VALUE, such as macro_f1=0.9. The figures are "
            f"{', '.join([*_COUNTS, *_WITH_INTERVALS])}. Add .low or .high for an "
            "end of an interval."
        )
    try:
        limit = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        limit = math.nan
    if is_share and not 0 <= limit <= 1:
        raise InputError(f"--{side} {text}: give a share from 0 to 1, such as {name}=0.9.")
    if not limit >= 0:
        raise InputError(f"--{side} {text}: give a count, such as {name}=100.")
    return Gate(side, figure, round(limit, 10))
