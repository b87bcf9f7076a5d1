import pytest

from autopyverifier.checks import Survey
from autopyverifier.checks._survey import thinned
from autopyverifier.rows import Row


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Paris", [""]),
        ("<think>Hm.</think>Paris", [""]),
        ("First this.\nThen that.\nSo \\boxed{4}.", ["", "final_answer", "opening", "last_line"]),
        ("Here:\n```python\nx = 1\n```", ["", "code_block", "opening", "last_line"]),
    ],
)
def test_views_are_those_that_the_replies_have(output, expected):
    assert [view.name for view in Survey([Row("q", output)]).views] == expected


def test_fields_reach_one_level_inside_objects():
    context = {"docs": [{"text": "a"}], "reference": "b", "empty": None}
    paths = [field.path for field in Survey([Row("q", "o", context)]).fields]
    assert paths == [("reference",), (), ("docs",), ("docs", "text")]


def test_a_wide_context_keeps_the_reference_and_what_replies_echo():
    context = {f"a{n}": "noise" for n in range(200)} | {"reference": "x", "source": "Oslo"}
    paths = [field.path for field in Survey([Row("q", "Oslo", context)]).fields]
    assert ("reference",) in paths and ("source",) in paths and len(paths) < 100


def test_a_family_sees_no_label():
    (row,) = Survey([Row("q", "o", {}, 1, record={"label": 1})]).rows
    assert row.label is None and not row.record


def test_thinning_ignores_order_and_labels():
    rows = [Row(str(n), "o") for n in range(50)]
    assert len(thinned(rows, 10)) == 10
    assert thinned(rows, 10) == thinned(rows[::-1], 10)
