"""Checks that run the reply's code against tests in the context. They need `--allow-exec`."""

import re
from collections.abc import Iterator
from typing import Any

from autopyverifier.checks._survey import Field, Survey, share
from autopyverifier.checks._tree import QUERY, REPLY, Blueprint, call, named
from autopyverifier.toolkit import code_block, texts
from autopyverifier_sandbox import Undecided, run_tests

_TEST = re.compile(r"(?m)^\s*(?:assert\b|self\.assert|def test|def check\()")


def program_in(query: str, reply: str, entry_point: Any) -> str:
    """The reply's code. A function's body alone continues the query."""
    code = code_block(reply, str(entry_point or "")) or reply
    is_body = re.match(r"[\r\n]*[ \t]+\S", code) and "def " in query
    return query + code if is_body else code


def passes_tests(program: str, field: Any, entry_point: Any) -> bool | None:
    """Whether every test passes. None if there is none, or if one could not be run."""
    tests = texts(field)
    if not tests:
        return None
    try:
        return all(run_tests(program, tests, str(entry_point or "")))
    except Undecided:
        return None


def tests(survey: Survey) -> Iterator[Blueprint]:
    """One check for each context field that holds tests."""
    fields = [field for field in survey.fields if len(field.path) == 1]
    entry_point = next((field.expr for field in fields if _names_function(field, survey)), "")
    program = named(call(program_in, QUERY, REPLY, entry_point), "program")
    for field in fields:
        if share(_TEST.search("\n".join(pieces)) for pieces in field.items) >= 0.5:
            passes = call(passes_tests, program, field.expr, entry_point)
            summary = f"The code passes every test in {field.label}."
            yield Blueprint(f"passes_{field.name}", summary, passes)


def _names_function(field: Field, survey: Survey) -> bool:
    written = [row.query + row.output for row in survey.rows]
    pairs = zip(field.values, written, strict=True)
    return share(f"def {name}(" in text for name, text in pairs) >= 0.5
