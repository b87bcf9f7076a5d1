"""`--min` and `--max`: the figures that a CI job demands."""

import operator
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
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
        holds = operator.ge if self.side == "min" else operator.le
        met = value is not None and holds(value, self.limit)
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
    stem = re.sub(r"\.(?:value|low|high)$", ".*", figure)
    if "*" in figure or {stem, f"{stem}.*"}.isdisjoint(figures.split()):
        raise InputError(
            f"--{side} {text}: give FIGURE=VALUE, such as pass_rate=0.9. The figures are "
            f"{', '.join(figures.replace('.*', '[.low|.high]').split())}."
        )
    is_count = figure in _COUNTS
    with suppress(ValueError):
        limit = float(number.replace("%", "e-2"))
        if limit >= 0 and (is_count or limit <= 1):
            return Gate(side, figure, limit)
    raise InputError(f"--{side} {text}: give {'a count' if is_count else 'a share from 0 to 1'}.")
