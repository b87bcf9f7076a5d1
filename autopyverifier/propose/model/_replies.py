"""Find the check files in a reply, in the forms that models really send."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator, Sequence

from autopyverifier.export import Module, SourceError, Symbol, reach
from autopyverifier.propose._retired import migrated

MOST_FILES = 6
NO_CHANGE = "NO CHANGE"
WRONG_LABEL = "WRONG LABEL"
_LONGEST_REASON = 300
_FLAG = re.compile(
    r"""
    ^[^\w\n]* WRONG[ ]LABEL       # - **WRONG LABEL** row 12: it is 7, and so is the reference
    [^\w\n]* (?:rows?[^\w\n]*)?
    (\d{1,9}) [^\w\n"'(]* (.*)
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_THINKING = re.compile(r"^[ \t]*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.S | re.M)
_THINKING_END = re.compile(r"\A.*^</think>[ \t]*$", re.S | re.M)  # The template opened it.
_OPENING = re.compile(r"(?:[^`~]*[\s:.])?(`{3,}|~{3,})[ \t]*([\w+-]*)[^`]*")
_CODE_START = re.compile(r"^[ \t]*(?:import \w|from [\w.]+ import |def \w+\(|@\w|[A-Z_]+ = )", re.M)
_CHECK = re.compile(r"^[ \t]*def check_\w*\(", re.M)
_MISNAMED = re.compile(r"^def (\w+)\(\s*query\b[^,]*,\s*(?:output|reply)\b[^,]*,\s*context\b", re.M)
_PYTHON = ("", "python", "python3", "py")
_MODULES = """ast collections csv datetime decimal difflib fractions functools itertools json math
    re statistics string unicodedata"""
_IMPORTS = {name: f"import {name}" for name in _MODULES.split()} | {
    "Counter": "from collections import Counter",
    "defaultdict": "from collections import defaultdict",
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "lru_cache": "from functools import lru_cache",
    "SequenceMatcher": "from difflib import SequenceMatcher",
}


def declines(reply: str) -> bool:
    """Whether a reply without code says that nothing is worth changing, or blames the labels."""
    return NO_CHANGE in reply.upper() or bool(read_flags(reply))


def read_flags(reply: str) -> dict[int, str]:
    """The rows whose labels a reply calls wrong, each with its reason."""
    flags = _FLAG.findall(_without_thinking(reply))
    return {int(row): reason.strip("`* ")[:_LONGEST_REASON] for row, reason in flags}


def read_reply(text: str, earlier: Sequence[str] = ()) -> list[str]:
    """The source of each check file. One that does not parse is kept, so that it can go back.

    A helper that a file uses but does not define is taken from the `earlier` files.
    """
    text = _without_thinking(text)
    files: list[str] = []
    helpers: list[str] = []
    blocks = list(_fenced_blocks(text))
    if not any(_CHECK.search(block) or _MISNAMED.search(block) for block in blocks):
        blocks = _bare_code(text)
    for block in map(migrated, map(_named, blocks)):
        (files if _CHECK.search(block) else helpers).append(block)
    files = files[:MOST_FILES]
    return [
        _completed(_without_demonstration(file), [*earlier, *files[:position], *helpers])
        for position, file in enumerate(files)
    ]


def _without_thinking(text: str) -> str:
    text = text.replace("\r\n", "\n").encode(errors="replace").decode()
    return _THINKING_END.sub("", _THINKING.sub("", text))


def _module(source: str) -> Module | None:
    try:
        return Module(source)
    except SourceError:
        return None


def _fenced_blocks(text: str) -> Iterator[str]:
    lines, position = text.split("\n"), 0
    while position < len(lines):
        opening = _OPENING.fullmatch(lines[position])
        position += 1
        if opening:
            code, length = _block(lines[position:], opening[1])
            position += length
            if opening[2].lower() in _PYTHON:
                yield code


def _block(lines: Sequence[str], fence: str) -> tuple[str, int]:
    """The code up to the closing fence, and how many lines that takes.

    A fence may also stand inside one of the code's strings, or be missing.
    """
    ends = [n for n, line in enumerate(lines) if line.strip().startswith(fence)]
    for end in ends[:8]:
        code = _dedent(lines[:end])
        if _module(code) or not (code.count('"""') % 2 or code.count("'''") % 2):
            opens_another = lines[end].strip().strip(fence[0]) != ""
            return (_whole_part(code), end) if opens_another else (code, end + 1)
    if ends:
        return _dedent(lines[: ends[0]]), ends[0] + 1
    return _whole_part(_dedent(lines).removesuffix(fence)), len(lines)


def _dedent(lines: Sequence[str]) -> str:
    return textwrap.dedent("\n".join(lines)).strip("\n").rstrip()


def _bare_code(text: str) -> list[str]:
    start = _CODE_START.search(text)
    if not start:
        return []
    indent = " " * (len(start[0]) - len(start[0].lstrip(" ")))
    lines = [line.removeprefix(indent) for line in text[start.start() :].split("\n")]
    return [_whole_part("\n".join(lines))]


def _whole_part(code: str) -> str:
    """Without the prose after it, or the last definition if that was cut short."""
    starts = [match.start() for match in re.finditer(r"^\S", code, re.M)]
    for end in [len(code), *starts[::-1][:40]]:
        part = code[:end].rstrip()
        if (_CHECK.search(part) or _MISNAMED.search(part)) and _module(part):
            return part
    return code


def _named(code: str) -> str:
    """A lone `verify` or `check` with a check's arguments is meant as one."""
    names = _MISNAMED.findall(code)
    if _CHECK.search(code) or not names:
        return code
    name = "check_output" if names[-1] == "check" else f"check_{names[-1]}"
    return re.sub(rf"(?<![\w.]){names[-1]}\(", f"{name}(", code)


def _without_demonstration(code: str) -> str:
    """Example calls would run at import, and end up in the exported script."""
    module = _module(code)
    if module is None:
        return code
    results = {"print", *module.functions("check_")}
    kept = []
    for definition in module.definitions:
        node = definition.node
        called = {ast.unparse(n.func) for n in ast.walk(node) if isinstance(n, ast.Call)}
        is_code = isinstance(node, ast.FunctionDef | ast.ClassDef)
        if is_code or not (called & results or isinstance(node, ast.Assert)):
            kept.append(definition.text)
    return code if len(kept) == len(module.definitions) else "\n\n\n".join(kept)


def _completed(code: str, others: Sequence[str]) -> str:
    """With the helpers and imports that it forgot. Of the `others`, the last comes first."""
    for other in reversed(others):
        if not (missing := _undefined(code)):
            break
        if (donor := _module(other)) and (own := _module(code)):
            needed = reach(Symbol(donor, name) for name in missing if donor.defining(name))
            texts = [
                d.text
                for d in needed
                if d.module is donor and not own.defining(getattr(d.node, "name", ""))
            ]
            code = "\n\n\n".join([*texts, code])
    imports = [_IMPORTS[name] for name in _undefined(code) if name in _IMPORTS]
    return ("\n".join(imports) + "\n\n\n" if imports else "") + code + "\n"


def _undefined(code: str) -> list[str]:
    module = _module(code)
    if module is None:
        return []
    used = {name for definition in module.definitions for name in definition.uses}
    used -= set(vars(builtins))
    if "autopyverifier.toolkit" in code:
        used = {name for name in used if not module.home_of(name) or name in _IMPORTS}
    return sorted(name for name in used if not module.defining(name))
