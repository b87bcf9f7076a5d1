"""Telling by its source whether a function is the judge that it was."""

import pytest

from autopyverifier.hybrid import open_judge

JUDGE = """
import re
LIMIT = 5
calls = 0

def short(text):
    return len(text) < LIMIT

def grade(query, output, context):
    return short(output) and re.match("a", output) is not None
"""


@pytest.fixture
def source(tmp_path):
    def of(text):
        (tmp_path / "j.py").write_text(text)
        return open_judge(f"{tmp_path}/j.py:grade").source

    return of


@pytest.mark.parametrize("edit", [("is not", "is"), ("= 5", "= 66"), ("<", "<="), ('"a"', '"ab"')])
def test_an_edit_to_anything_that_it_reaches_counts(source, edit):
    assert source(JUDGE).digest != source(JUDGE.replace(*edit)).digest


def test_comments_and_other_code_do_not(source):
    before = source(JUDGE)
    assert before.is_whole
    assert source(JUDGE.replace("LIMIT\n", "LIMIT  # So.\n").replace("= 0", "= 1")) == before


@pytest.mark.parametrize(
    "edit", [("import re", "import os as re"), ("len(text)", "len(open('f'))")]
)
def test_what_lies_outside_the_source_is_not_vouched_for(source, edit):
    assert not source(JUDGE.replace(*edit)).is_whole
