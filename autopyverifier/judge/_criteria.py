"""What the judge is asked about an output.

Word a criterion so that yes is good: small models invert the others.
"""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import read_task

Criteria = str | os.PathLike[str] | Mapping[str, str] | Sequence[str]
Pairs = Collection[tuple[Any, ...]]

PRESETS = {
    "code": {
        "specification": "Does the work meet every requirement of the query?",
        "output": "Is the final result what the query asks for, in the form that it asks for?",
        "errors": "Is the work free of unresolved errors and failing commands or tests?",
    },
    "answer": {
        "correct": "Is the output a correct answer?",
        "responsive": "Does the output answer what was asked?",
    },
    "chat": {
        "helpful": "Does the output give the user what they need?",
        "accurate": "Is everything that the output states true?",
        "instructions": "Does the output follow every instruction in the query?",
    },
}

_BULLET = r"[ \t]*(?:[-*]|\d+[.)])[ \t]+"
_IN_TASK = re.compile(rf"^[#* ]*criteria[:* ]*\n\s*?((?:{_BULLET}.+\n?)+)", re.I | re.M)
_NAMED = re.compile(r"\**([\w-]+(?: [\w-]+){0,2})\**:\**\s+(.+)")


def read_criteria(source: Criteria | None, task: str) -> dict[str, str]:
    """From name to question. Empty means one overall score against the task."""
    if source is None:
        listed = _IN_TASK.search(task)
        pairs = _from_lines(listed[1].splitlines() if listed else [])
    else:
        pairs = _pairs(source)
    found: dict[str, str] = {}
    for name, question in pairs:
        if not (isinstance(question, str) and question.strip()):
            raise InputError(f"The criterion {name!r} must be a question; got {question!r}.")
        if found.setdefault(name, question) != question:
            raise InputError(f"Two criteria are named {name!r}. Rename one.")
    return found


def _pairs(source: Any) -> Pairs:
    if isinstance(source, Mapping):
        return source.items()
    if isinstance(source, list | tuple):
        return [pair for entry in source for pair in _pairs(entry)]
    text = str(source)
    if text in PRESETS:
        return PRESETS[text].items()
    if os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises for a long question.
        return _from_file(text)
    if not isinstance(source, str) or not re.search(r"\S\s+\S|[?？]$", text):
        raise InputError(
            f"The criterion {source!r} is not a question, a file or a preset (code, answer, chat)."
        )
    return _from_lines([text])


def _from_file(path: str) -> Pairs:
    text = read_task(path)
    with suppress(TypeError, ValueError):
        listed = json.loads(text) if path.endswith(".json") else text.splitlines()
        if found := listed.items() if isinstance(listed, dict) else _from_lines(listed):
            return found
    raise InputError(f"{path} must hold a question on each line, or a JSON list or object of them.")


def _from_lines(lines: Sequence[str]) -> Pairs:
    found = []
    for line in lines:
        line = re.sub(f"^{_BULLET}", "", line).strip()
        if line and not line.startswith("#"):
            named = _NAMED.fullmatch(line)
            found.append(named.groups() if named else (line, line))
    return found
