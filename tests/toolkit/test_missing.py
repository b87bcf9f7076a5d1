import pytest

from autopyverifier.toolkit._missing import is_missing, unwrap_reference


@pytest.mark.parametrize(
    "value", [None, "", " \u00a0\n", [], [""], [[" "], None], {}, float("nan"), "NaN", " #N/A"]
)
def test_nothing_is_missing(value):
    assert is_missing(value)


@pytest.mark.parametrize("value", [0, False, "0", "None", "N/A", "#1", ["", "a"], {"name": None}])
def test_an_answer_that_looks_empty_is_not_missing(value):
    assert not is_missing(value)


def test_only_a_ground_truth_is_unwrapped():
    assert unwrap_reference({"style": "rule", "ground_truth": ["Paris"]}) == ["Paris"]
    assert unwrap_reference({"answer": 3, "unit": "kg"}) == {"answer": 3, "unit": "kg"}
