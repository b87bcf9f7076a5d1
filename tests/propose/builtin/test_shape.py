import pytest

from autopyverifier.propose.builtin._shape import find_fields, find_views, thinned
from autopyverifier.rows import Row


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Paris", [""]),
        ("<think>Hm.</think>Paris", ["reply"]),
        (
            "First this.\nThen that.\nSo it is \\boxed{4}.",
            ["", "final_answer", "opening", "last_line"],
        ),
        ("Here:\n```python\nx = 1\n```", ["", "code_block", "opening", "last_line"]),
    ],
)
def test_views_are_those_that_the_outputs_have(output, expected):
    assert [view.name for view in find_views([Row("q", output)])] == expected


def test_fields_reach_one_level_inside_objects():
    context = {"docs": [{"text": "a"}], "reference": "b", "empty": None}
    paths = [field.path for field in find_fields([Row("q", "o", context)])]
    assert paths == [("reference",), (), ("docs",), ("docs", "text")]


def test_thinning_ignores_order_and_labels():
    rows = [Row(str(n), "o") for n in range(50)]
    assert len(thinned(rows, 10)) == 10
    assert thinned(rows, 10) == thinned(rows[::-1], 10)
