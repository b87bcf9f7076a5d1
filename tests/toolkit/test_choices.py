import pytest

from autopyverifier.toolkit import (
    committed_choice,
    committed_label,
    committed_yes_no,
    reply_of,
    same_choice,
)

MOODS = ["positive", "very positive", "negative", "not_sure"]


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("B", "B"),
        ("b", "B"),
        ("(C) Vitamin D", "C"),
        ("C. Vitamin D\nIt helps bones.", "C"),
        ("The answer is (C) Vitamin D.", "C"),
        ("A is tempting. I think the answer is D.", "D"),
        ("Answer: A", "A"),
        ("The answer is A because cells divide.", "A"),
        (r"\boxed{\text{B}}", "B"),
        ("A) no\nB) yes\nThe correct option is **B**", "B"),
        ("The answer is C and A.", "AC"),
        ("A) one\nB) two\nC) three", "ABC"),
        ("Cells divide. So it must be B.", "B"),
        ("B is correct. Option C confuses the two.", "B"),
        ("A) is too small.\nB) is too big.\nI would go with C.", "C"),
        ("The answer is B, not C.", "B"),
        ("所以答案是B。", "B"),
        ("正解はCです。", "C"),
        ("A is correct. B is correct.", "AB"),
        ("A or B is correct.", None),
        ("Option B is wrong.", None),
        ("The answer is A or B.", None),
        ("The answer is not B.", None),
        ("A cat sat, and I left.", None),
        ("", None),
    ],
)
def test_final_choice(text, choice):
    assert (committed_choice(text) or None) == choice


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Yes, there is no doubt.", True),
        ("No.", False),
        ("No it does not.", False),
        ("False", False),
        ("The answer is True. It could also be False.", None),
        ("No, that is incorrect.", False),
        ("Yes. No, that is incorrect.", None),
        ("Let me think. So the claim is not true.", False),
        ("No one knew at first. The answer is yes.", True),
        ("Both are birds. So yes.", True),
        ("No one knows.", None),
        ("Yes or no.", None),
        ("Yes. No.", None),
        ("Is it true?", None),
    ],
)
def test_final_yes_no(text, verdict):
    assert {"yes": True, "no": False}.get(committed_yes_no(text)) is verdict


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Positive.", "positive"),
        ("VERY POSITIVE", "very positive"),
        ("not sure", "not_sure"),
        ("It isn't really positive but negative.", "negative"),
        ("I would call it negative rather than positive.", "negative"),
        ("Label: negative\nIt opens on a positive note.", "negative"),
        ('{"mood": "negative", "why": "few positive words"}', "negative"),
        ("Negative. It has one positive remark.", "negative"),
        ("It starts out positive. Overall it is negative.", "negative"),
        ("The review is negative. Hope that helps!", "negative"),
        ("<think>positive</think>The answer is negative.", "negative"),
        ("Positive, or maybe negative.", None),
        ("positive negative", None),
        ("Label: positive\nLabel: negative", None),
        ("It is not positive.", None),
        ("", None),
    ],
)
def test_committed_label(text, label):
    assert (committed_label(reply_of(text), MOODS) or None) == label


def test_no_is_a_label_only_where_it_answers():
    labels = ["yes", "no", "maybe"]
    assert committed_label("Yes, there is no doubt.", labels) == "yes"
    assert committed_label("No, it does not.", labels) == "no"
    assert (committed_label("No or yes", labels), committed_label("Yes", [])) == ("", None)


QUESTION = "Which is a metal?\n(A) Neon\n(B) Vitamin C\n(C) Iron\n(D) Iron oxide"


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("C, since A is a gas.", "C"),
        ("The answer is C, since A is a gas and B is not an element.", "C"),
        ("The answer is C because (A) is a gas.", "C"),
        ("Answer: C\nA) A gas. This is incorrect.\nB) No.", "C"),
        ("C\n\nA) is a gas.\nB) is a vitamin.", "C"),
        ("The answer is (c).", "C"),
        ("Iron", "C"),
        ("The answer is (c). It could also be (a).", ""),
        ("A. A gas.\nB. No.\nC. Fits.\nSo C.", "C"),
        ("Vitamin C", "B"),
        ("The answer is Vitamin C.", "B"),
        ("It must be iron oxide.", "D"),
        ("It is iron, not neon.", "C"),
        ("The answer is A. Wait, neon is a gas. The answer is C.", "C"),
        ("La réponse est C.", "C"),
        ("A B C D", "ABCD"),
        ("(C) A B D", "ABCD"),
        ("C, or maybe A", ""),
        ("The answer is C. Or maybe D.", ""),
        ("The answer is C. That was a mistake.", ""),
        ("Neon or iron.", ""),
        ("Metals conduct heat.", None),
    ],
)
def test_the_committed_choice(reply, choice):
    assert committed_choice(reply, QUESTION) == choice


@pytest.mark.parametrize("reference", ["C", "(c)", "Iron", ["C"], {"answer": "C"}, r"\boxed{C}"])
def test_a_reference_names_its_option_by_letter_or_by_text(reference):
    assert same_choice("C", reference, QUESTION)
    assert not any(same_choice(choice, reference, QUESTION) for choice in ("A", "AC", "", None))
