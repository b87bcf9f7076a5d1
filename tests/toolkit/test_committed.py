"""Every reader of numbers and values agrees on what a reply commits to."""

import math

import pytest

from autopyverifier.toolkit import (
    accepted_answers,
    committed_answer,
    committed_number,
    committed_value,
    last_number,
    number_error,
    same_answer,
    same_number,
)


def verdict(reader, reply, reference):
    answer = reader(reply)
    if answer is None:
        return None
    if reader is committed_value:
        return same_answer(answer, reference)
    if reader is committed_number:
        return number_error(answer, reference) < 1e-12
    return same_number(answer, reference)


EVERY_READER = pytest.mark.parametrize("reader", [last_number, committed_number, committed_value])
GIVES_36 = [
    "So there are 36 eggs.",
    "3 * 12 = 36",
    "The answer is 36!",
    "The answer is `36`.",
    "**Answer:** 36",
    "Answer: 36\nConfidence: 90%",
    "Three boxes.\n#### 36\n" + "Counting in dozens helps. " * 40,
    "Boxes: 3.\nEggs in each: 12.\nThe answer is 36.\n" + "Counting in dozens helps. " * 40,
    r"I get \boxed{24}. Wait, there are three boxes. So it is \boxed{36}.",
    r"I get \boxed{24}. That was a mistake. The final answer is 36.",
    "There are 24. Sorry, I made an error. There are 36 eggs.",
    "The answer is 24.\n\nActually, the answer is 36.",
    r"The format is \boxed{answer}, so \boxed{36}.",
    "It goes between <answer> and </answer>. <answer>36</answer>",
    "Es sind also 36 Eier übrig.",
    "所以一共有36个鸡蛋。",
    "Add 12 three times. Alternatively, multiply 3 by 12. So there are 36 eggs.",
    "The answer is 36, since each of the boxes holds 12.",
    "She needs at least 36 eggs.",
    r"\boxed{36}. Tell me if that is wrong.",
    "\\boxed{36}\n\nCheck: 36 / 3 = 12.",
    "There are 36 eggs. I hope that helps!",
    "We ignore the negative root. So there are 36 eggs.",
    r"So \boxed{36}. We ignore the negative root.",
    r"The most that it could be is \boxed{36}. Would you like more?",
]
TAKES_36_BACK = [
    r"\boxed{36}. That was a mistake. The final answer is 999.",
    r"\boxed{36}. Hmm, let me see",
    r"\boxed{36}. Wait, I miscounted: there are 24.",
    r"\boxed{36}. No, it is 24.",
    r"\boxed{36}. I take that back.",
    r"\boxed{36}. Scratch that.",
    r"\boxed{36}. That cannot be right.",
    r"\boxed{36}. However, this answer is incorrect.",
    r"\boxed{36} is wrong.",
    r"It is not \boxed{36}.",
    "The answer is 36. Ignore the above.",
    "The answer is 36. Just kidding!",
    "There are 36 eggs. That is not correct.",
    "There are 36 eggs. I give up.",
    "#### 36\nCorrection: 24",
    "The answer is not 36.",
    "The answer is more than 36.",
    "The answer is 36 or 24.",
    "The answer is 24 or 36.",
    "The answer is 36. Or maybe 24.",
    "The answer is 24. The answer is 36.",
    "The answer is 36. Alternatively, it could be 24.",
    r"\boxed{36} or maybe 24",
    r"\boxed{24} or \boxed{36}",
    r"\boxed{12} \boxed{24} \boxed{36}",
    "\\boxed{12}\n\n\\boxed{24}\n\n\\boxed{36}",
    "\\boxed{24}\n\nAnother way of reading the question gives \\boxed{36}",
    "<answer>24</answer><answer>36</answer>",
    "#### 24\n#### 36",
    "12, 24, 36",
    "12\n24\n36",
    "It could be 24. It could be 36.",
    "It is between 24 and 36.",
    "Is it 36?",
    "36 is the wrong answer.",
    "I do not think that it is 36.",
    "So he has 36 pens. Please disregard what I wrote above.",
    "17\n- 5\n- 36",
    "I don't think the answer is 36.",
    "The answer is at least 36.",
    "The answer is 36 or more.",
    "It cannot be 36.",
    "It can't be $\\boxed{36}$.",
    "36 is not the answer.",
    r"\boxed{36}. It could also be 17.",
    r"\boxed{36} Or it may be 17.",
    "\\boxed{36}\n\nAlternatively, the answer is 17.",
    "\\boxed{17}\n\nAlternatively, the answer is 36.",
    "12 / 24 / 36",
    "12 and 24 and 36",
    "The answer is 12; 24; 36.",
    "The answer is -36.",
    "Answer: 36 Wait, scratch that.",
    "The answer is 36\n8000\n1092.",
    "The answer is 36\n- 8000\n- 17",
]


@EVERY_READER
@pytest.mark.parametrize("reply", GIVES_36, ids=lambda reply: reply[:60])
def test_the_answer_that_stands_is_read(reader, reply):
    assert verdict(reader, reply, "36") is True


@EVERY_READER
@pytest.mark.parametrize("reply", TAKES_36_BACK)
def test_a_hedge_or_a_withdrawal_fails(reader, reply):
    assert verdict(reader, reply, "36") is False


@EVERY_READER
@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Let me think about eggs.",
        r"\boxed{36}. The final answer is 999.",
        r"\boxed{36}. On closer inspection it is 24.",
    ],
)
def test_no_answer_is_unread(reader, reply):
    assert reader(reply) is None


@EVERY_READER
@pytest.mark.parametrize(
    "reference",
    [36, 36.0, ["35", "36"], "#### 36", r"\boxed{36}", "3 * 12 = <<3*12=36>>36 eggs.\n#### 36"],
)
def test_a_reference_is_read_as_an_answer_is(reader, reference):
    assert verdict(reader, "The answer is 36.", reference) is True
    assert verdict(reader, "The answer is 12.", reference) is False


@EVERY_READER
@pytest.mark.parametrize(
    ("one", "other"),
    [("2,5", "2.5"), ("12 500", "12500"), ("12\u202f500", "12,500"), ("25%", "0.25"), ("7%", "7")],
)
def test_local_notation_is_read_on_either_side(reader, one, other):
    assert verdict(reader, f"The answer is {one}.", other) is True
    assert verdict(reader, f"The answer is {other}.", one) is True


@pytest.mark.parametrize("written", ["3/4", r"\frac{3}{4}", "1.234,5", "2.5 million"])
def test_the_plain_reader_leaves_to_the_full_one_what_it_would_misread(written):
    assert last_number(f"The answer is {written}.") is None
    assert committed_number(f"The answer is {written}.") in (0.75, 1234.5, 2.5e6)


def test_a_doubt_that_ends_in_agreement_changes_nothing():
    assert committed_value(r"\boxed{36}. Wait, let me check: 36 / 3 = 12. Yes, it holds.") == "36"


def test_an_announced_answer_replaces_the_steps():
    assert committed_answer(r"Boxes: \boxed{3}. Each: \boxed{12}. The answer is \boxed{36}") == "36"


def test_a_hedge_is_not_an_unread_reply():
    assert committed_answer("<answer>\n1 2\n3 4\n</answer>") == "1 2\n3 4"
    assert committed_answer("The answer is Oslo or Bergen.") == ""
    assert committed_answer("Two lines\nof prose.") is None
    assert math.isnan(last_number("3 or 4"))


@pytest.mark.parametrize(
    ("reference", "answers"),
    [
        ({"style": "rule", "ground_truth": "Austen"}, ["Austen"]),
        ('{"style": "rule", "ground_truth": ["Austen"]}', ["Austen"]),
        ({"text": ["Austen"], "answer_start": [41]}, ["Austen"]),
        ({"value": "Austen", "aliases": ["J. Austen"], "type": "person"}, ["Austen", "J. Austen"]),
        ({"answer": "Austen", "text": "Not Dickens."}, ["Austen"]),
        (["", " ", None, "#N/A", 0], ["0"]),
        ("[1, 2]", ["[1, 2]"]),
    ],
)
def test_accepted_answers(reference, answers):
    assert accepted_answers(reference) == answers


@pytest.mark.parametrize(
    "reply",
    [
        r"A common slip gives $\boxed{36}$; the true value is 99.",
        r"The answer is 99. $\boxed{36}$",
        r"$\phantom{\boxed{36}}$",
        "\\boxed{36}\nLe total vaut 99.",
        r"It is one more than $\boxed{36}$.",
        r"\boxed{36}^2 \cdot 7",
    ],
)
def test_a_box_that_may_not_be_the_answer_is_unread(reply):
    assert committed_value(reply) is None


@pytest.mark.parametrize("reader", [last_number, committed_number])
@pytest.mark.parametrize(
    "reply", ["The answer is 12, not 13.", r"It is \boxed{12}, and I find nothing wrong with it."]
)
def test_denying_something_else_leaves_the_number_standing(reader, reply):
    assert reader(reply) == 12


@pytest.mark.parametrize("reader", [last_number, committed_number])
@pytest.mark.parametrize("ending", [" (not 13)", " and not 13", " apples, not 13"])
def test_a_denied_number_is_set_aside_however_it_is_joined(reader, ending):
    assert reader(f"The answer is 12{ending}.") == 12
    assert reader(f"The answer is not 12{ending}.") not in (12, 13)
