"""Write the pytest file that guards a person's edits to a script."""

import json
from collections.abc import Iterable

from autopyverifier.export._literals import assignment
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


def render_tests(examples: Iterable[tuple[str, Row, bool]]) -> str:
    """Each example is a name, a row, and whether it should pass."""
    rows = [
        (name, should_pass, row.query, row.output, json.dumps(row.context, default=str))
        for name, row, should_pass in examples
    ]
    return _HEAD + assignment("ROWS", rows) + _TEST
