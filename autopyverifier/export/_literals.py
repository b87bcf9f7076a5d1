"""Write values as Python source."""

import json
import textwrap
from typing import Any

from autopyverifier.export._parse import SourceError

WIDTH = 100


def literal(value: Any) -> str:
    """A constant on one line, with text in double quotes."""
    match value:
        case str() if value.isprintable():
            is_raw = "\\" in value and '"' not in value and not value.endswith("\\")
            return f'r"{value}"' if is_raw else json.dumps(value, ensure_ascii=False)
        case None | str() | int() | float():
            return repr(value)
        case tuple([only]):
            return f"({literal(only)},)"
        case dict() | list() | tuple():
            brackets = "{}" if isinstance(value, dict) else repr(value[:0])
            return brackets[0] + ", ".join(_entries(value)) + brackets[1]
    raise SourceError(f"a {type(value).__name__} cannot be a constant: use JSON values and tuples")


def _entries(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{literal(key)}: {literal(item)}" for key, item in value.items()]
    return list(map(literal, value))


def assignment(name: str, value: Any) -> str:
    """`name = value`. A long table has as many entries to a line as fit."""
    text = literal(value)
    if len(line := f"{name} = {text}") <= WIDTH or text[0] not in "{[(":
        return line
    lines = [f"{name} = {text[0]}"]
    for entry in _entries(value):
        if len(lines) == 1 or len(f"{lines[-1]} {entry},") > WIDTH:
            lines.append("   ")
        lines[-1] += f" {entry},"
    return "\n".join([*lines, text[-1]])


def number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def paragraph(text: str) -> str:
    """Wrapped text that can stand inside a docstring."""
    text = textwrap.fill(text, WIDTH - 2).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
