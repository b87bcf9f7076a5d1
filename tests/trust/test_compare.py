import numpy as np
import pytest
from sklearn.metrics import f1_score

from autopyverifier.rows import Row
from autopyverifier.trust import paired_differences


def rows_of(good, size=1):
    return [Row("", "", label=int(label), group=str(n // size)) for n, label in enumerate(good)]


def test_the_value_is_the_first_less_the_second_and_pairing_narrows_the_interval():
    rng = np.random.default_rng(0)
    good = rng.random(400) < 0.5
    second = good != (rng.random(400) < 0.3)
    first = np.where(np.arange(400) < 40, good, second)
    found = paired_differences(rows_of(good), first, second)["macro_f1"]
    expected = f1_score(good, first, average="macro") - f1_score(good, second, average="macro")
    assert found["value"] == pytest.approx(expected, abs=1e-4)
    assert 0 < found["low"] < found["high"] < found["low"] + 0.05  # Unpaired, it is 0.12 wide.


def test_four_rows_prove_nothing():
    good = np.arange(100) % 2 == 0
    found = paired_differences(rows_of(good), good, good != (np.arange(100) < 4))
    assert found["accuracy"]["low"] < 0 < found["accuracy"]["value"]


@pytest.mark.parametrize(("size", "rate"), [(1, 0.03), (1, 0.2), (5, 0.2)])
def test_equally_good_verifiers_are_seldom_told_apart(size, rate):
    """The rows of a group err together."""
    rng, told = np.random.default_rng(0), 0
    for _ in range(150):
        good = rng.random(200) < 0.5
        first, second = good != (rng.random((2, 200 // size)) < rate).repeat(size, axis=1)
        found = paired_differences(rows_of(good, size), first, second)["accuracy"]
        told += not found["low"] <= 0 <= found["high"]
    assert told <= 13
