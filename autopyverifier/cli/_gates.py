"""`--min` and `--max`: the figures that a CI job demands."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import typer

from autopyverifier.cli._console import say
from autopyverifier.errors import InputError

Least = Annotated[
    list[str] | None,
    typer.Option("--min", metavar="FIGURE=VALUE", help="Exit 1 if it is lower. Repeatable."),
]
Most = Annotated[
    list[str] | None,
    typer.Option("--max", metavar="FIGURE=VALUE", help="Exit 1 if it is higher. Repeatable."),
]
_COUNTS = ("rows", "no_verdict", "calls")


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


def read_gates(least: Sequence[str] | None, most: Sequence[str] | None, figures: str) -> list[Gate]:
    """`figures` names those that the command gives, with a `.*` after each that has an interval."""
    sides = {"min": least or (), "max": most or ()}
    return [_read(side, text, figures) for side, texts in sides.items() for text in texts]


def exit_if_short(gates: Sequence[Gate], result: Mapping[str, Any]) -> None:
    """Rows with no verdict fail the job too, unless `--max no_verdict` says how many may be."""
    missed = [gate for gate in gates if not gate.check(result)["met"]]
    for gate in missed:
        value = gate.check(result)["value"]
        found = "no row defines it" if value is None else f"it is {value:g}"
        say(f"Not met: --{gate.side} {gate.figure}={gate.limit:g}, as {found}.")
    is_allowed = any(gate[:2] == ("max", "no_verdict") for gate in gates)
    if missed or (result.get("no_verdict") and not is_allowed):
        raise typer.Exit(1)


def _read(side: str, text: str, figures: str) -> Gate:
    figure, _, number = text.partition("=")
    figure = figure.strip().lower().replace("-", "_")
    ends = ("", ".value", ".low", ".high")
    if not any(figure in figures.replace(".*", end).split() for end in ends):
        advice = " Add .low or .high for an end of an interval." if ".*" in figures else ""
        raise InputError(
            f"--{side} {text}: give FIGURE=VALUE, such as pass_rate=0.9. The figures are "
            f"{', '.join(figures.replace('.*', '').split())}.{advice}"
        )
    try:
        limit = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        limit = math.nan
    if figure not in _COUNTS and not 0 <= limit <= 1:
        raise InputError(f"--{side} {text}: give a share from 0 to 1, such as {figure}=0.9.")
    if not limit >= 0:
        raise InputError(f"--{side} {text}: give a count, such as {figure}=100.")
    return Gate(side, figure, round(limit, 10))
