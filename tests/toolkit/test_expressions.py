import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import same_answer
from autopyverifier.toolkit._expressions import evaluate_maths


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 - 2 - 3", -4),
        ("8/2/2", 2),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("2*-3", -6),
        ("2(3+1)5!", 960),
        (r"\sqrt[3]{-8}", -2),
        (r"\binom{2020}{2}", 2039190),
        (r"\log_2 8 + \ln e", 4),
        (r"\sin^2 30° + \tan^{-1}(1)", 0.25 + math.pi / 4),
        (r"\lfloor 7/2 \rfloor + \lceil 0.1 \rceil + 2|-3|", 10),
        ("(1+i)^2", 2j),
        ("1.5e3", 1500),
    ],
)
def test_values(text, value):
    assert evaluate_maths(text) == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    ["", "1 2", "(1", "1)", "1/0", "9^9^9^9", "(10^9)!", "2^{-50000}", "(" * 999, "-" * 500 + "1"],
)
def test_what_is_malformed_undefined_or_huge_has_no_value(text):
    assert evaluate_maths(text) is None


ARITHMETIC = st.recursive(
    st.integers(0, 99).map(lambda n: (str(n), n)),
    lambda parts: st.tuples(parts, parts).flatmap(
        lambda pair: st.sampled_from(
            [
                (f"({pair[0][0]})+({pair[1][0]})", pair[0][1] + pair[1][1]),
                (f"{pair[0][0]}-({pair[1][0]})", pair[0][1] - pair[1][1]),
                (f"({pair[0][0]})({pair[1][0]})", pair[0][1] * pair[1][1]),
            ]
        )
    ),
    max_leaves=8,
)


@given(ARITHMETIC)
def test_whole_number_arithmetic_is_exact(case):
    text, value = case
    assert evaluate_maths(text) == value
    assert not same_answer(text, value + 1)
