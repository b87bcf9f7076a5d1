"""Write the pytest file that guards a person's edits to a script."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from autopyverifier.export._literals import quote, table
from autopyverifier.rows import Row

_HEAD = '''\
"""Run `pytest test_verifier.py` after you edit verifier.py: these verdicts should stay.

This file holds rows of your data, so share it only as you would share them. `learn` writes it
afresh, so keep tests of your own in another file.
"""

import json
import runpy
from pathlib import Path

import pytest

verify = runpy.run_path(str(Path(__file__).with_name("verifier.py")))["verify"]

# What the row is, whether it should pass, its query, its output, and its context as JSON.
'''
_TEST = """


@pytest.mark.parametrize("row", ROWS, ids=[row[0] for row in ROWS])
def test_the_verdict_stays(row):
    _, should_pass, query, output, context = row
    verdict = verify(query, output, json.loads(context))
    assert verdict.passed is should_pass, verdict.error or verdict.reason
"""


class Example(NamedTuple):
    name: str
    row: Row
    should_pass: bool


def render_tests(examples: Sequence[Example]) -> str:
    lines = []
    for name, row, should_pass in examples:
        context = json.dumps(row.context, ensure_ascii=False, default=str)
        cells = [quote(name), *map(repr, (should_pass, row.query, row.output, context))]
        lines += ["(", *(f"    {cell}," for cell in cells), "),"]
    return _HEAD + table("ROWS", "[]", lines) + _TEST
