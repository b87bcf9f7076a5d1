import pytest

from autopyverifier.errors import InputError
from autopyverifier.judge._criteria import read_criteria

BOTH = {"right": "Is it right?", "Is it short?": "Is it short?"}


@pytest.mark.parametrize("heading", ["Criteria:", "## Criteria\n", "**Criteria:**"])
def test_criteria_come_from_the_task(heading):
    task = f"Answer.\n\n{heading}\n- **right**: Is it right?\n2. Is it short?\n\n- Not this."
    assert read_criteria(None, task) == BOTH
    assert read_criteria(None, "Answer.\n- briefly") == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.md", "# Mine\n- right: Is it right?\n\nIs it short?\n"),
        ("c.json", '["right: Is it right?", "Is it short?"]'),
        ("c.json", '{"right": "Is it right?", "Is it short?": "Is it short?"}'),
    ],
)
def test_criteria_come_from_a_file(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_criteria(tmp_path / name, "") == read_criteria(str(tmp_path / name), "") == BOTH


def test_presets_mix_with_questions():
    names = list(read_criteria(["code", "tidy: Is it tidy?"], ""))
    assert names == ["specification", "output", "errors", "tidy"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("missing.md", "not a question, a file or a preset"),
        (["a: Is it?", "a: Is it not?"], "Two criteria"),
        ({"a": ""}, "must be a question"),
        ([3], "3 is not a question"),
    ],
)
def test_bad_criteria_are_named(source, words):
    with pytest.raises(InputError, match=words):
        read_criteria(source, "")
