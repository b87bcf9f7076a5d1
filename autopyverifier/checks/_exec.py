"""Checks that run the reply's code against tests in the context. They need `--allow-exec`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from autopyverifier.checks._survey import Field, Survey, share
from autopyverifier.checks._tree import QUERY, REPLY, Blueprint, call, named, required
from autopyverifier.toolkit import texts
from autopyverifier.toolkit._code import whole_program
from autopyverifier.toolkit._finding import Finding, found
from autopyverifier_sandbox import Undecided, run_tests

_TEST = re.compile(r"(?m)^\s*(?:assert\b|self\.assert|def test|def check\()")


def program_in(query: str, reply: str, entry_point: Any) -> str:
    """The reply's code. A function's body alone continues the query."""
    code = whole_program(reply, str(entry_point or ""))
    is_body = re.match(r"[\r\n]*[ \t]+\S", code) and "def " in query
    return query + code if is_body else code


def run_field(program: str, field: Any, entry_point: Any) -> list[bool] | None:
    """Whether each test passes. None if there is none, or if one could not be run."""
    return outcomes_of(program, tuple(texts(field)), str(entry_point or ""))


@lru_cache(maxsize=1)
def outcomes_of(program: str, tests: tuple[str, ...], entry_point: str) -> list[bool] | None:
    try:
        return run_tests(program, list(tests), entry_point) if tests else None
    except Undecided:
        return None


def passes_each(outcomes: list[bool], field: Any) -> Finding | bool:
    """Whether every test passes. If not, it names the first that fails, where each is one text."""
    if all(outcomes):
        return True
    tests = texts(field)
    name = tests[outcomes.index(False)] if len(tests) == len(outcomes) else "a test"
    return found(False, "failed", "passed", name[:80])


def share_passed(outcomes: list[bool]) -> float:
    return sum(outcomes) / len(outcomes)


def tests(survey: Survey) -> Iterator[Blueprint]:
    """Checks for each context field that holds tests."""
    fields = [field for field in survey.fields if len(field.path) == 1]
    entry_point = next((field.expr for field in fields if _names_function(field, survey)), "")
    program = named(call(program_in, QUERY, REPLY, entry_point), "program")
    for field in fields:
        if share(_TEST.search("\n".join(pieces)) for pieces in field.items) >= 0.5:
            outcomes = required(call(run_field, program, field.expr, entry_point), "outcomes")
            passes = call(passes_each, outcomes, field.expr)
            yield field.check("passes", "The code passes every test in {}.", passes)
            summary = "The share of the tests in {} that the code passes."
            passed = call(share_passed, outcomes)
            yield field.check("share_of_parts_in", summary, passed, stand_in=True)


def _names_function(field: Field, survey: Survey) -> bool:
    pairs = zip(field.values, survey.rows, strict=True)
    return share(f"def {name}(" in row.query + row.output for name, row in pairs) >= 0.5
