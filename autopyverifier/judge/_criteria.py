"""What the judge is asked about an output.

Word a criterion so that yes is good: small models invert the others.
"""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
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
        entries = source if isinstance(source, list | tuple) else [source]
        pairs = [pair for entry in entries for pair in _from_entry(entry)]
    found: dict[str, str] = {}
    for name, question in pairs:
        if not (isinstance(question, str) and question.strip()):
            raise InputError(f"The criterion {name!r} must be a question; got {question!r}.")
        if found.setdefault(name, question) != question:
            raise InputError(f"Two criteria are named {name!r}. Rename one.")
    return found


def _from_entry(entry: Any) -> Pairs:
    if isinstance(entry, Mapping):
        return entry.items()
    text = str(entry)
    if text in PRESETS:
        return PRESETS[text].items()
    if os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises for a long question.
        return _from_file(Path(text))
    if not isinstance(entry, str) or (len(text.split()) < 2 and not text.endswith(("?", "？"))):
        raise InputError(
            f"The criterion {entry!r} is not a question, a file or a preset ({', '.join(PRESETS)})."
        )
    return _from_lines([text])


def _from_file(path: Path) -> Pairs:
    text = read_task(path)
    try:
        listed = json.loads(text) if path.suffix == ".json" else text.splitlines()
        found = listed.items() if isinstance(listed, dict) else _from_lines(listed)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot read criteria from {path}: {error}") from error
    if not found:
        raise InputError(f"{path} holds no criteria. Write one 'name: question' on each line.")
    return found


def _from_lines(lines: Sequence[str]) -> Pairs:
    found = []
    for line in lines:
        line = re.sub(f"^{_BULLET}", "", line).strip()
        if line and not line.startswith("#"):
            named = _NAMED.fullmatch(line)
            found.append(named.groups() if named else (line, line))
    return found
