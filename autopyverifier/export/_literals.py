"""Write values as Python source."""

import json
import textwrap
from collections.abc import Iterable

WIDTH = 100


def quote(text: str) -> str:
    """A string literal, in double quotes where that needs no escapes."""
    if text.isprintable() and '"' not in text:
        return json.dumps(text, ensure_ascii=False)
    return repr(text)


def number(value: float) -> str:
    is_whole = abs(value) < 1e15 and value == int(value)
    return str(int(value)) if is_whole else repr(float(value))


def listing(name: str, brackets: str, items: Iterable[str]) -> str:
    """An assignment, on one line if it fits, and otherwise on as few as it takes."""
    items = list(items)
    line = f"{name} = {brackets[0]}{', '.join(items)}{brackets[1]}"
    if len(line) <= WIDTH:
        return line
    lines = [""]
    for item in items:
        if lines[-1] and len(f"    {lines[-1]}{item},") > WIDTH:
            lines.append("")
        lines[-1] += f"{item}, "
    return table(name, brackets, (line.rstrip() for line in lines))


def table(name: str, brackets: str, lines: Iterable[str]) -> str:
    """An assignment with these lines between its brackets."""
    body = "".join(f"    {line}\n" for line in lines)
    return f"{name} = {brackets[0]}\n{body}{brackets[1]}"


def paragraph(text: str) -> str:
    """Text that can stand inside a docstring, wrapped unless it is indented."""
    if not text.startswith(" "):
        text = "\n".join(textwrap.fill(line, WIDTH - 2) for line in text.splitlines())
    text = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return "".join(map(_printable, text))


def _printable(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    return ascii(character)[1:-1]
