"""Long outputs that stall a check: runs of common tokens, and near misses of its own patterns."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise
from re import _parser  # type: ignore[attr-defined]
from typing import Any
from warnings import catch_warnings

from autopyverifier.export import Definition
from autopyverifier.rows import Row

LONG = 100_000
"""At this length a linear check needs a small part of the sandbox's CPU limit, and one that is
quadratic needs several times the limit. So load cannot change the result, and no clock is read."""

Strains = dict[str, Row]
"""Rows with long outputs, each under a few words for its output."""

_UNITS = (" ", "\n", "a", "1", "1, ", "(", "\\boxed{", "<a>", "$*")
_MOST_OWN = 120
_SAMPLES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}


def is_exhausted(error: str | None) -> bool:
    """Whether an error says that a call ran out of time or memory."""
    return bool(re.search("seconds of CPU time|MB of memory|it took more than", error or ""))


def common_strains(row: Row, length: int) -> Strains:
    """Outputs of about this length that stall many checks."""
    strains = dict(_repeated(row, "", unit, length) for unit in _UNITS)
    _, real = _repeated(row, "", row.output[: length // 2] + "\n", length)
    numbers = " ".join(map(str, range(length // 5)))
    words = numbers.translate(str.maketrans("0123456789", "bcdfghjklm"))
    return strains | {
        f"a real output, repeated to {length:,} characters": real,
        f"{length // 5:,} different words": replace(row, output=words),
    }


def own_strains(code: Iterable[Definition], rows: Sequence[Row], length: int) -> Strains:
    """For each pattern in the code, outputs on which it starts again and again and never ends.

    A pattern may run only for some rows. So it is tried on a row whose context has the string
    before it in the code, as a key in a table of patterns would be, or whose output starts it.
    """
    contexts = [(repr(row.context), row) for row in rows]
    strains: Strains = {}
    for key, pattern in _patterns(code):
        keyed = [row for context, row in contexts if key and key in context]
        for lead, unit in _near_misses(pattern):
            started = (row for row in rows if (lead or unit)[:2] in row.output)
            row = keyed[0] if keyed else next(started, rows[0])
            strains.setdefault(*_repeated(row, lead, unit, length))
    return dict(islice(strains.items(), _MOST_OWN))


def _repeated(row: Row, lead: str, unit: str, length: int) -> tuple[str, Row]:
    count = length // len(unit)
    description = f"{lead!r} + {unit!r} * {count:,}".removeprefix("'' + ")
    # The letters at the ends stop `strip` from removing a run, and a pattern from matching it.
    return description, replace(row, output=f"{lead or 'x'}{unit * count}x!")


def _patterns(code: Iterable[Definition]) -> Iterator[tuple[str, str]]:
    """Each string that has an open-ended repeat, with the string before it."""
    for definition in code:
        nodes = [node for node in ast.walk(definition.node) if isinstance(node, ast.Constant)]
        nodes.sort(key=lambda node: (node.lineno, node.col_offset))
        strings = [str(node.value) for node in nodes if node.value in definition.strings]
        yield from (pair for pair in pairwise(["", *strings]) if re.search(r"[*+]|,\}", pair[1]))


def _near_misses(pattern: str) -> list[tuple[str, str]]:
    """For each open-ended repeat: all up to it, over and over; and it alone, after its lead."""
    misses: list[tuple[str, str]] = []

    def extended(text: str, items: Any) -> str:
        """The text, and after it a short match of these parsed items."""
        for operator, argument in items:
            match operator.name, argument:
                case ("LITERAL", code) | ("RANGE", (code, _)):
                    text += chr(code)
                case "CATEGORY" | "ANY" | "NOT_LITERAL" | "NEGATE", _:
                    text += _SAMPLES.get(str(argument), "a")
                case "IN", _:
                    text = extended(text, argument[:1])
                case "BRANCH", (_, choices):
                    text, *_ = [extended(text, choice) for choice in choices]
                case "SUBPATTERN", (*_, inner):
                    text = extended(text, inner)
                case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT", (_, most, inner):
                    unit = extended(text, inner).removeprefix(text)
                    if unit and most == _parser.MAXREPEAT:
                        misses.extend([("", text + unit), (text, unit)])
                    text += unit
        return text

    with suppress(re.error, OverflowError, RecursionError), catch_warnings(action="ignore"):
        extended("", _parser.parse(pattern))
    return misses
