import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import (
    arithmetic_value,
    expression_in,
    false_equations,
    last_expression,
    operands,
)


@pytest.mark.parametrize(
    ("expression", "value"),
    [("8 / (3 - 8 / 3)", 24), ("2^10 - -1", 1025), ("123456789012 * 987654321", 123456789012 * 987654321)],
)  # fmt: skip
def test_arithmetic_is_worked_out(expression, value):
    assert arithmetic_value(expression) == value


@pytest.mark.parametrize("text", ["", "1 / 0", "9^9^9^9", "1 +", "f(2)", "7 // 2", "(" * 300])
def test_anything_else_has_no_value(text):
    assert math.isnan(arithmetic_value(text))


@pytest.mark.parametrize(
    ("text", "false"),
    [
        ("3 * 4 = 12 (left: 5 12)\n12 + 5 = 18.", 1),
        ("Let A = (2 + 3) * 2 = 5 * 2 = 11.", 1),
        ("1. $1,200 × 2 = $2,400. Then 2400 ÷ 7 = 342.86", 0),
        (r"- \frac{3}{4} \cdot 8 = 6 (since 1 + 1 = 2)", 0),
        ("所以 2,5 x 4 = 10 个", 0),
        ("10 / 3 = 3.4", 1),
        ("x + 2 * 3 = 10, and 2x - 1 = 7", None),
        ("20% of 50 = 10, 1/2 = 50% and 2 * 3 = 6y", None),
        ("Step 1 = 5", None),
    ],
)
def test_only_equations_between_numbers_are_checked(text, false):
    assert false_equations(text) == false


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("1 + 2 = 3\nAnswer: (1 + 2) * 8 = 24", "(1 + 2) * 8"),
        (r"So \boxed{24 = (1+2)\times 8}", "(1+2)* 8"),
        ("Try 3 * 9 = 27, no.\nThen we have 3 * 8 = 24.\nThat works.", "3 * 8"),
        ("Answer: 3 * 8 or 4 * 6", ""),
        ("3 * 8 = 24, 4 * 6 = 24", ""),
        ("Answer: 3 * 8 = 24\nThat was a mistake.", ""),
        ("3 * 8 = 24\nThe answer is impossible.", None),
        ("I give up", ""),
    ],
)
def test_the_last_expression_is_the_one_committed_to(reply, expected):
    assert last_expression(reply) == expected


def test_a_query_gives_its_longest_expression_and_that_its_numbers():
    assert expression_in("Task 1-2: what is 7 -3 * 2.5?") == "7 -3 * 2.5"
    assert operands("7 -3 * 2.5") == [7, 3, 2.5]


@given(
    st.text("0123456789+-*/^()=. ,x\n٣²", max_size=40)
    | st.just("9" * 400 + "*1.5 = 2.5+" + "9" * 400)
)
def test_no_text_raises(text):
    assert (false_equations(text) or 0) >= 0
    assert isinstance(arithmetic_value(last_expression(text) or ""), int | float)
