"""Write checks as source that reads well, whatever the data's field names and values are."""

import ast
import json
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from autopyverifier import toolkit

WIDTH = 100
_INDENT = "    "
_MODULES = ("ast", "collections", "itertools", "json", "math", "re", "string")


def quoted(text: str) -> str:
    """A string literal, in double quotes where that needs no escapes."""
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)


def slug(text: str) -> str:
    """Text as a short part of a function's name."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall(r"[a-z0-9]+", plain))[:24].strip("_") or "field"


def mention(text: str) -> str:
    """Text as a short part of a docstring."""
    return re.sub(r"[^\w.:/ -]", "_", text if len(text) <= 24 else text[:21] + "...")


def assignment(name: str, brackets: str, items: Sequence[str | list[str]]) -> str:
    """A statement that names a list or dict. An item that comes in parts starts its own line."""
    if not items:
        return f"{name} = {brackets}"
    lines: list[str] = []
    for item in items:
        for number, part in enumerate([item] if isinstance(item, str) else item):
            starts_line = not lines or (isinstance(item, list) and not number)
            if starts_line or len(f"{_INDENT * 2}{lines[-1]}{part},") > WIDTH:
                lines.append(" " if number else "")
            lines[-1] += f"{part}, "
    whole = f"{name} = {brackets[0]}{lines[0][:-2]}{brackets[1]}"
    if len(lines) == 1 and len(_INDENT + whole) <= WIDTH:
        return whole
    body = "".join(f"{_INDENT}{line.rstrip()}\n" for line in lines)
    return f"{name} = {brackets[0]}\n{body}{brackets[1]}"


def write_check(name: str, summary: str, body: str, *tables: str, **parts: str) -> str:
    """One check function. `{part}` in the body is that expression, or a variable if it is long."""
    used = {key: part for key, part in parts.items() if f"{{{key}}}" in body}
    inline = {
        key: part
        for key, part in used.items()
        if part.isidentifier() or (body.count(f"{{{key}}}") == 1 and not part.endswith(' or ""'))
    }

    def filled() -> str:
        return body.format(**{key: inline.get(key, key) for key in used}) if used else body

    while inline and any(len(_INDENT + line) > WIDTH for line in filled().split("\n")):
        del inline[max(inline, key=lambda key: len(inline[key]))]
    named = [_folded(key, part) for key, part in used.items() if key not in inline]
    summary = summary[0].upper() + summary[1:]
    summary = textwrap.shorten(summary, WIDTH - len(_INDENT) - 6, placeholder="...")
    lines = "\n".join([f'"""{summary}"""', *tables, *named, filled()]).split("\n")
    head = f"def check_{name[:60].rstrip('_')}(query, output, context):\n"
    return head + "".join(f"{_INDENT}{line}\n" for line in lines)


def _folded(name: str, expression: str) -> str:
    """An assignment. A very long one is broken inside its string literals."""
    if len(f"{_INDENT}{name} = {expression}") <= WIDTH:
        return f"{name} = {expression}"
    pieces = []
    for index, piece in enumerate(
        re.split(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""", expression)
    ):
        if index % 2 and len(piece) > 80:
            text = ast.literal_eval(piece)
            step = 40 if text.isprintable() else 8
            pieces += [quoted(text[i : i + step]) for i in range(0, len(text), step)]
        else:
            pieces.append(piece.strip())
    return f"{name} = (\n" + "".join(f"{_INDENT}{piece}\n" for piece in pieces if piece) + ")"


def by_name(checks: Iterable[str]) -> dict[str, str]:
    """The different checks, renamed where two have one name."""
    functions: dict[str, str] = {}
    for source in dict.fromkeys(checks):
        name = stem = re.findall(r"^def (check_\w+)", source, re.MULTILINE)[0]
        copies = 1
        while name in functions:
            copies += 1
            name = f"{stem}_{copies}"
        functions[name] = source.replace(f"def {stem}(", f"def {name}(", 1).strip()
    return functions


def write_file(checks: Iterable[str]) -> str:
    """A check file: these functions, after the imports that they need."""
    code = "\n\n\n".join(by_name(checks).values())
    read = _global_names(code)
    imports = [f"import {module}\n" for module in _MODULES if module in read]
    if helpers := sorted(read.intersection(toolkit.__all__)):
        listed = "".join(f"{_INDENT}{helper},\n" for helper in helpers)
        imports.append(f"from autopyverifier.toolkit import (\n{listed})\n")
    return f"{''.join(imports)}\n\n{code}\n".lstrip()


def _global_names(code: str) -> set[str]:
    """Names that some top-level statement reads and does not itself assign."""
    found = set()
    for statement in ast.parse(code).body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        found |= {name.id for name in names} - assigned
    return found
