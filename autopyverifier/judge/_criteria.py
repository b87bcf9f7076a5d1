"""What the judge is asked about an output.

Word a criterion so that yes is good: small models invert the others.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError

Criteria = str | os.PathLike[str] | Mapping[str, str] | Sequence[str]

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
        return _from_lines(listed[1].splitlines()) if listed else {}
    if isinstance(source, os.PathLike):
        return _from_file(Path(source))
    if isinstance(source, Mapping):
        return _checked(source)
    if isinstance(source, str):
        source = [source]
    if not isinstance(source, Sequence):
        raise InputError(f"criteria must be a preset, a file or questions; got {source!r}.")
    found: dict[str, str] = {}
    for entry in source:
        _merge(found, _from_entry(entry))
    return found


def _from_entry(entry: Any) -> dict[str, str]:
    if isinstance(entry, os.PathLike):
        return _from_file(Path(entry))
    if not isinstance(entry, str):
        raise InputError(f"A criterion must be a preset, a file or a question; got {entry!r}.")
    if entry in PRESETS:
        return PRESETS[entry]
    if os.path.isfile(entry):  # noqa: PTH113 - Path.is_file raises for a long question.
        return _from_file(Path(entry))
    if len(entry.split()) < 2 and not entry.endswith(("?", "？")):
        raise InputError(
            f"The criterion {entry!r} is not a question, a file or a preset ({', '.join(PRESETS)})."
        )
    return _from_lines([entry])


def _from_file(path: Path) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        listed = json.loads(text) if path.suffix == ".json" else text.splitlines()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read criteria from {path}: {error}") from error
    found = {}
    if isinstance(listed, dict):
        found = _checked(listed)
    elif isinstance(listed, list) and all(isinstance(line, str) for line in listed):
        found = _from_lines(listed)
    if not found:
        raise InputError(f"{path} holds no criteria. Write one 'name: question' on each line.")
    return found


def _from_lines(lines: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for line in lines:
        line = re.sub(f"^{_BULLET}", "", line).strip()
        if line and not line.startswith("#"):
            named = _NAMED.fullmatch(line)
            _merge(found, {named[1]: named[2]} if named else {line: line})
    return found


def _merge(found: dict[str, str], more: Mapping[str, str]) -> None:
    for name, question in more.items():
        if found.setdefault(name, question) != question:
            raise InputError(f"Two criteria are named {name!r}. Rename one.")


def _checked(criteria: Mapping[Any, Any]) -> dict[str, str]:
    for name, question in criteria.items():
        if not (isinstance(name, str) and isinstance(question, str) and question.strip()):
            raise InputError(f"The criterion {name!r} must be a question; got {question!r}.")
    return dict(criteria)
