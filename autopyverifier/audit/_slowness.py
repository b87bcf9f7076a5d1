"""Long outputs that stall a check: runs of common tokens, and near misses of its own patterns."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from autopyverifier.export import Definition
from autopyverifier.rows import Row

LONG = 100_000
"""At this length a linear check needs a small part of the sandbox's CPU limit, and one that is
quadratic needs several times the limit. So load cannot change the result, and no clock is read."""

_UNITS = (" ", "\n", "a", "1", "1, ", "(", "\\boxed{", "<a>", "$*")
_MOST_PATTERNS = 60
_SAMPLES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}


class Strain(NamedTuple):
    """A row with a long output, and that output in a few words."""

    description: str
    row: Row


def is_exhausted(error: str | None) -> bool:
    """Whether an error says that a call ran out of time or memory."""
    signs = ("seconds of CPU time", "MB of memory", "it took more than")
    return any(sign in (error or "") for sign in signs)


def common_strains(row: Row, length: int) -> list[Strain]:
    """Outputs of about this length that stall many checks."""
    strains = [_repeated(row, "", unit, length) for unit in _UNITS]
    real = _repeated(row, "", row.output[: length // 2] + "\n", length)
    strains.append(real._replace(description=f"a real output, repeated to {length:,} characters"))
    count = length // 5
    spelt = str.maketrans("0123456789", "bcdfghjklm")
    output = " ".join(map(str, range(count))).translate(spelt)
    return [*strains, Strain(f"{count:,} different words", replace(row, output=output))]


def own_strains(code: Iterable[Definition], rows: Sequence[Row], length: int) -> list[Strain]:
    """For each pattern in the code, outputs on which it starts again and again and never ends.

    A pattern may run only for some rows. So it is tried on a row whose context has the string
    before it in the code, as a key in a table of patterns would be, or whose output starts it.
    """
    contexts = [repr(row.context) for row in rows]
    strains: dict[tuple[str, str], Strain] = {}
    for key, pattern in _patterns(code):
        keyed = (row for row, context in zip(rows, contexts, strict=True) if key and key in context)
        chosen = next(keyed, None)
        for lead, unit in _near_misses(pattern):
            started = (row for row in rows if (lead or unit)[:2] in row.output)
            row = chosen or next(started, rows[0])
            strains.setdefault((lead, unit), _repeated(row, lead, unit, length))
    return list(strains.values())[: 2 * _MOST_PATTERNS]


def _repeated(row: Row, lead: str, unit: str, length: int) -> Strain:
    count = length // len(unit)
    description = f"{lead!r} + {unit!r} * {count:,}".removeprefix("'' + ")
    # The letters at the ends stop `strip` from removing a run, and a pattern from matching it.
    return Strain(description, replace(row, output=f"{lead or 'x'}{unit * count}x!"))


def _patterns(code: Iterable[Definition]) -> Iterator[tuple[str, Any]]:
    """Each string that parses as a pattern with an open-ended repeat, and the string before it."""
    for definition in code:
        nodes = [node for node in ast.walk(definition.node) if isinstance(node, ast.Constant)]
        nodes.sort(key=lambda node: (node.lineno, node.col_offset))
        strings = [node.value for node in nodes if node.value in definition.strings]
        for before, text in zip(["", *strings], strings, strict=False):
            if re.search(r"[*+]|,\}", text):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        yield before, _parser.parse(text)
                except (re.error, OverflowError, RecursionError):
                    continue


def _near_misses(pattern: Any, lead: str = "") -> Iterator[tuple[str, str]]:
    """For each open-ended repeat: all up to it, over and over; and it alone, after its lead."""
    for operator, argument in pattern:
        text = _sample(operator.name, argument)
        if operator.name.endswith("_REPEAT") and argument[1] == _parser.MAXREPEAT and text:
            yield "", lead + text
            yield lead, text
        for part in _parts(operator.name, argument):
            yield from _near_misses(part, lead)
        lead += text


def _parts(operator: str, argument: Any) -> list[Any]:
    """The patterns inside a choice, a group or a repeat."""
    if operator == "BRANCH":
        return list(argument[1])
    return [argument[-1]] if operator == "SUBPATTERN" or operator.endswith("_REPEAT") else []


def _sample(operator: str, argument: Any) -> str:
    """A short text that one item of a parsed pattern matches."""
    if operator == "LITERAL":
        return chr(argument)
    if operator == "RANGE":
        return chr(argument[0])
    if operator == "CATEGORY":
        return _SAMPLES.get(argument.name, "a")
    if operator in ("ANY", "NOT_LITERAL", "NEGATE"):
        return "a"
    choices = [argument[:1]] if operator == "IN" else _parts(operator, argument)
    items = choices[0] if choices else []
    return "".join(_sample(inner.name, value) for inner, value in items)
