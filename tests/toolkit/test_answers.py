import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import (
    committed_answer,
    committed_choice,
    committed_number,
    committed_value,
    committed_yes_no,
    last_number,
    number_error,
    numbers_in,
    reply_of,
    same_answer,
    same_number,
)

PIECES = ["\\boxed{", "}", "{", "<think>", "</think>", "<answer>", "</answer>", "**", "```", "$"]
PIECES += ["answer is ", "#### ", "\n", " ", "1", ",", ".", "/", "0", "e9", "A", " or ", "\\", "٣"]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"So $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        (r"\boxed{\boxed{5}}", "5"),
        (r"\boxed{\{1\}}", r"\{1\}"),
        (r"Put it in \boxed{}. We get \boxed{7}, that is \boxed{7}.", "7"),
        (r"First \boxed{2}. The final answer is \boxed{9}.", "9"),
        ("Work.\n#### 1,250", "1,250"),
        ("#### Step 1\nThink about it.\nMore.", None),
        ("Hmm.\n<answer> Paris </answer>", "Paris"),
        ("Hmm.\nThe answer is Paris. I hope that helps.", "Paris"),
        ("Hmm.\n**Final Answer:** 3.5", "3.5"),
        ("Hmm.\n### Final Answer\n12", "12"),
        ("The answer is Oslo.\n" + "Here is why. " * 100, "Oslo"),
        ("Hmm.\n**Result:** it was **Ada Lovelace**.", "Ada Lovelace"),
        ("Final Answer: The final answer is 5. I hope it is correct.", "5"),
        ("The answer is:\n$$\n5\n$$", "$$\n5\n$$"),
        ('{"why": "the answer is not 4", "answer": "5, 6", "sure": true}', "5, 6"),
        ("Paris", "Paris"),
        (r"\boxed{3} or \boxed{4}", None),
        (r"Final answer: \boxed{3}. Final answer: \boxed{4}.", None),
        ("The answer is Oslo or Bergen.", None),
        ("<answer>1</answer><answer>2</answer>", None),
        (r"\boxed{4}. No: \boxed{", None),
        ("<answer>4", None),
        (r"<think>\boxed{4}", None),
        (":", None),
        ("", None),
    ],
)
def test_final_answer(text, answer):
    assert (committed_answer(reply_of(text)) or None) == answer


@pytest.mark.parametrize(
    ("text", "expected", "right"),
    [
        ("Therefore, she ran 108 meters.", "108", True),
        ("So the cost is $1,250.50.", "1250.5", True),
        ("It costs $18. I hope this helps!", "18", True),
        (r"Thus the roots of \(x^2 = 4\) are \(x = 2\) and \(x = -2\).", "-2, 2", True),
        (r"The roots are \boxed{1} and \boxed{3}.", "3, 1", True),
        (r"The area is \(\frac{8\pi}{5}\) square units.", r"1.6\pi", True),
        ("So with $r = 1$ the area is:\n\\[ \\pi \\]", r"\pi", True),
        ("The maximum is 15 when x = 2.", "15", True),
        ("The maximum is 15 when x = 2.", "2", False),
        ("The answer is sqrt(2)/2.", r"\frac{1}{\sqrt2}", True),
        ("The answer is 2x + 1", "1+2x", True),
        ("So the function is odd.", r"\text{odd}", True),
        ("The answer is (3, 4).", "(3,4)", True),
        ("The answer is 5 million.", "5", False),
        ("The answer is 5 m.", "5", True),
        ("The answer is 5 feet.", r"5\text{ inches}", False),
        ("The answer is not 5.", "5", False),
        ("The answer isn't 5.", "5", False),
        ("The answer is less than 5.", "5", False),
        ("The answer is 4, or maybe 5.", "5", False),
        ("The answer is 4. The answer is 5.", "5", False),
        ("1 2 3 4 5", "5", False),
        ("1\n2\n3\n4\n5", "5", False),
        ("What is 5?", "5", False),
        ("The answer is 5. No, that is wrong.", "5", False),
        (r"\boxed{5} is what I got. No, that is wrong.", "5", False),
        ("It is 5. No, that is wrong.", "5", False),
        (r"\boxed{3} \boxed{4} \boxed{5}", "5", False),
        (r"\boxed{5} \boxed{4} \boxed{3}", "5", False),
    ],
)
def test_the_stated_answer_of_a_solution(text, expected, right):
    assert bool(same_answer(committed_value(text) or "", expected)) is right


def test_numbers_in():
    text = r"-3, 1,200.5, 10-4, $7, -$2, .5, 3/4, \frac{1}{8}, 2e3, x2, m^2, 1/0"
    assert numbers_in(text) == [-3, 1200.5, 10, 4, 7, -2, 0.5, 0.75, 0.125, 2000, 1, 0]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("She had 3 and got 4 more. So she has 7 apples.", 7),
        ("She has 3 + 4 = 7 apples.", 7),
        ("Adding 3 and 4 gives 7.", 7),
        ("The total is $1,200. Let me know if that helps.", 1200),
        ("Steps: 1, then 2.\n#### -18", -18),
        ("#### 18\nThat took 2 steps.", 18),
        ("#### 1. Add\nSo she has 7.", 7),
        ("所以一共有12个。", 12),
        ("The answer is 12, since each of the boxes holds 3.", 12),
        (r"\boxed{12}. Check: 12 / 4 = 3", 12),
        (r"\boxed{12 \text{ cm}^{2}}", 12),
        (r"\boxed{2\sqrt{3}}", None),
        ("It is 3 or 4.", None),
        ("1, 2, 3, 4, 5", None),
        ("1\n2\n3", None),
        ("It is not 4.", None),
        (r"\boxed{3} \boxed{4}", None),
        (r"\boxed{3} no, \boxed{", None),
        ("How many of the 12?", None),
        ("No idea.", None),
    ],
)
def test_final_number(text, number):
    read = committed_number(text)
    assert (None if read is None or math.isnan(read) else read) == number


def test_final_number_prefers_one_that_the_query_did_not_give():
    assert committed_number("So 20 workers finish in 4 hours.", "in 4 hours?") == 20
    assert committed_number("So it takes 4 hours.", "in 4 hours?") == 4


def test_number_error():
    assert number_error(0, "0") == 0
    assert number_error(99, [5, "100"]) == pytest.approx(0.01)
    assert number_error(18, "9 * 2 = 18\n#### 18") == 0
    assert number_error(-5, 5) == number_error(None, 5) == number_error(5, None) == 1


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_any_text_is_read_and_unfinished_thinking_is_no_answer(text):
    unfinished = reply_of(text + " <think>" + text.replace("</think>", ""))
    for read in (committed_answer, committed_choice, committed_number, committed_value):
        read(text)
        assert read(unfinished) is None
    assert committed_yes_no(text) in ("yes", "no", "", None)


@pytest.mark.parametrize(
    ("reference", "number"), [("1.0E+01", 10), (0.00001, 0.00001), (1e16, 10**16), ("2e3", 2000)]
)
def test_a_reference_with_an_exponent_is_that_number(reference, number):
    written = f"The answer is {number:.5f}."
    assert same_number(last_number(written), reference)
    assert not same_number(last_number("The answer is 1."), reference)
    assert number_error(committed_number(written), reference) == 0


@pytest.mark.parametrize("rest", [" million", " p.m.", " cm²", " mA", "_8", " over 4", " squared"])
def test_what_follows_a_number_reaches_the_comparison(rest):
    assert committed_value(f"So the total is 43{rest}") == f"43{rest}"


@pytest.mark.parametrize("written", ["43_8", "43₈", "43!", "43 + 1", "43 thousand", "9:43"])
def test_what_is_more_than_a_number_is_not_read_as_one(written):
    assert last_number(f"The answer is {written} in all.") is None
