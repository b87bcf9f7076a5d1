"""Find the check files in a reply, in the forms that models really send."""

import ast
import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from autopyverifier.export import Module, SourceError, Symbol, reach
from autopyverifier.propose._retired import migrated

_MOST_FILES = 6
# Such as: - **WRONG LABEL** row 12: it is 7, and so is the reference
_FLAG = re.compile(
    r"""(?im)^[^\w\n]*WRONG LABEL[^\w\n]*(?:rows?[^\w\n]*)?(\d{1,9})[^\w\n"'(]*(.{0,300})"""
)
_THINKING = re.compile(r"(?sm)^[ \t]*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)")
_THINKING_END = re.compile(r"(?sm)\A.*^</think>[ \t]*$")  # The template opened it.
_OPENING = re.compile(r"(?m)^(?:[^`~\n]*[ \t:.])?(`{3,}|~{3,})[ \t]*([\w+-]*)[^`\n]*\n")
_CODE_START = re.compile(r"(?m)^( *)(?:import \w|from [\w.]+ import |def \w+\(|@\w|[A-Z_]+ = )")
_CHECK = re.compile(r"(?m)^[ \t]*def check_\w*\(")
_MISNAMED = re.compile(r"(?m)^def (\w+)\(\s*query\b[^,]*,\s*(?:output|reply)\b[^,]*,\s*context\b")
_USUAL_IMPORTS = """
import ast, collections, csv, datetime, decimal, difflib, fractions, functools, itertools, json
import math, re, statistics, string, unicodedata
from collections import Counter, defaultdict
from decimal import Decimal
from difflib import SequenceMatcher
from fractions import Fraction
from functools import lru_cache
"""


def declines(reply: str) -> bool:
    """Whether a reply without code says that nothing is worth changing, or blames the labels."""
    return "NO CHANGE" in reply.upper() or bool(read_flags(reply))


def read_flags(reply: str) -> dict[int, str]:
    """The rows whose labels a reply calls wrong, each with its reason."""
    return {int(row): why.strip("`* ") for row, why in _FLAG.findall(_without_thinking(reply))}


def read_reply(text: str, earlier: Sequence[str] = ()) -> list[str]:
    """The source of each check file. One that does not parse is kept, so that it can go back.

    A helper that a file uses but does not define is taken from the `earlier` files.
    """
    text = _without_thinking(text)
    blocks = [_named(block) for block in _fenced_blocks(text)]
    if not any(map(_CHECK.search, blocks)) and (start := _CODE_START.search(text)):
        blocks = [_named(_whole_part(re.sub(f"(?m)^{start[1]}", "", text[start.start() :])))]
    blocks = [migrated(block.strip()) for block in blocks]
    files = list(filter(_CHECK.search, blocks))[:_MOST_FILES]
    helpers = [block for block in blocks if not _CHECK.search(block)]
    return [
        _completed(_without_demonstration(file), [*earlier, *files[:position], *helpers]) + "\n"
        for position, file in enumerate(files)
    ]


def _without_thinking(text: str) -> str:
    text = text.replace("\r\n", "\n").encode(errors="replace").decode()
    return _THINKING_END.sub("", _THINKING.sub("", text))


def _module(source: str) -> Module:
    """An empty one, if the source does not parse."""
    try:
        return Module(source)
    except SourceError:
        return Module("")


def _fenced_blocks(text: str) -> Iterator[str]:
    """A fence may also stand inside one of the code's strings, or be missing."""
    while opening := _OPENING.search(text):
        fence, language = opening.groups()
        text = text[opening.end() :]
        closing, next_opening = rf"^[ \t]*{fence}+[ \t]*$", rf"^(?=[ \t]*{fence})"
        ends = list(re.finditer(rf"(?m)({closing})|{next_opening}|(?:{fence})?\s*\Z", text))
        parsing = (end for end in ends[:8] if _module(dedent(text[: end.start()])).definitions)
        end = next(parsing, ends[0])
        code, text = dedent(text[: end.start()]), text[end.end() :]
        if language.lower() in ("", "python", "python3", "py"):
            yield code if end[1] else _whole_part(code)


def _whole_part(code: str) -> str:
    """Without the prose after it, or the last definition if that was cut short."""
    starts = [match.start() for match in re.finditer(r"(?m)^\S|\Z", code)]
    parts = (code[:end] for end in reversed(starts[-40:]))
    return next((part for part in parts if _module(_named(part)).functions("check_")), code)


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
    results = {"print", *module.functions("check_")}
    for definition in module.definitions:
        node = definition.node
        called = {ast.unparse(n.func) for n in ast.walk(node) if isinstance(n, ast.Call)}
        is_code = isinstance(node, ast.FunctionDef | ast.ClassDef)
        if not is_code and (called & results or isinstance(node, ast.Assert)):
            code = re.sub(f"(?m)^{re.escape(definition.text)}$", "", code)
    return code.strip()


def _completed(code: str, others: Sequence[str]) -> str:
    """With the helpers and imports that it forgot. Of the `others`, the last comes first."""
    for other in reversed([_USUAL_IMPORTS, *others]):
        own = _module(code)
        used = {name for definition in own.definitions for name in definition.uses}
        has_toolkit = "autopyverifier.toolkit" in code and other != _USUAL_IMPORTS
        is_known = own.home_of if has_toolkit else own.defining
        donor = _module(other)
        missing = [name for name in sorted(used) if donor.defining(name) and not is_known(name)]
        borrowed = [
            definition.text
            for definition in reach(Symbol(donor, name) for name in missing)
            if definition.module is donor and not own.defining(getattr(definition.node, "name", ""))
        ]
        code = "\n\n\n".join([*borrowed, code])
    return code
