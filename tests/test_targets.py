"""With no model and default flags, the public sets keep their floors."""

import json

import pytest

pytestmark = pytest.mark.shared


@pytest.fixture
def measured(cli, shared, tmp_path):
    def measure(name):
        """The figures on the test rows. For rubrics, they are over single criteria."""
        folder = shared / "devsets" / name
        assert cli("learn", folder, "--out", tmp_path).status == 0
        figures = json.loads(cli("eval", tmp_path, folder / "test.jsonl", "--json").out)
        return figures.get("criteria", figures)

    return measure


@pytest.mark.parametrize(
    ("name", "macro_f1", "coverage"),
    [
        ("qa_long", 0.886, 0.50),
        ("grounding", 0.876, 0.50),
        ("math", 0.97, 0.88),
        ("tool_calls", 0.984, 0.95),
        ("instructions", 0.912, 0.40),
        ("format_rubric", 0.90, 0.65),
    ],
)
def test_a_set_reaches_its_floors_within_the_bound(measured, name, macro_f1, coverage):
    figures = measured(name)
    assert figures["macro_f1"]["value"] >= macro_f1
    assert figures["coverage"]["value"] >= coverage
    assert figures["covered_error"]["value"] <= 0.1


@pytest.mark.parametrize(
    ("name", "macro_f1"), [("qa_short", 0.766), ("theorems", 0.927), ("summary_rubric", 0.75)]
)
def test_where_little_can_be_certified_the_guess_is_good(measured, name, macro_f1):
    assert measured(name)["macro_f1"]["value"] >= macro_f1


@pytest.mark.parametrize("name", ["open_ended", "code"])
def test_where_code_cannot_tell_it_covers_next_to_nothing(measured, name):
    assert measured(name)["coverage"]["value"] <= 0.05
