"""The checks of a final number, an option, a verdict and a class label."""

import pytest

from autopyverifier.checks import Survey
from autopyverifier.checks._answers import answers
from autopyverifier.export import write_checks
from autopyverifier.rows import Row
from tests.checks.running import load_checks

QUERY = "Is it A? Yes.\nA) Oslo\nB) Vitamin C\nThe answer is 7"
# The check that must solve the task, the context, good outputs, and bad ones with a hedge last.
TASKS = {
    "final_number_is_reference": ({"reference": 7}, ["She has 3 + 4 = 7 pens."], ["17", "6 or 7"]),
    "last_number_is_reference": ({"reference": "#### 7"}, ["So 3 + 4 = 7."], ["17", "5, 6, 7"]),
    "choice_is_key": ({"key": "(A)"}, ["The answer is A.", "A) Oslo"], ["B", "A or B"]),
    "choice_from_0_is_key": ({"key": 1}, ["B", "Answer: (B)"], ["A", "A or B"]),
    "choice_is_option": ({"option": "Vitamin C"}, ["B", "Vitamin C"], ["Oslo", "A or B"]),
    "yes_or_no_is_reference": ({"reference": True}, ["Yes, it is."], ["No.", "Yes and no."]),
}


def functions(rows):
    return load_checks(write_checks(list(answers(Survey(rows))), rows))


@pytest.mark.parametrize("name", TASKS)
def test_the_task_is_solved_and_an_empty_reply_is_unread(name):
    context, good, bad = TASKS[name]
    rows = [Row(QUERY, output, context, int(output in good)) for output in good + bad]
    check = functions(rows)[name]
    assert [check(*row.arguments) for row in rows] == [row.label for row in rows]
    assert check(QUERY, "", context) is None


def test_a_check_says_what_it_read():
    check = functions([Row("Q", "7", {"reference": 42})])["last_number_is_reference"]
    finding = check("Q", "So there are 17.", {"reference": 42})
    assert (finding, finding.read, finding.expected) == (0, 17, 42)


def test_a_tolerance_is_offered_only_for_measurements():
    error = "final_number_error_from_reference"
    assert error not in functions([Row("", "7", {"reference": 7})])
    assert functions([Row("", "7", {"reference": 2.5})])[error]("", "2", {"reference": 2.5}) == 0.2


def test_a_few_recurring_references_are_class_labels():
    rows = [Row("Q", "spam", {"reference": label}) for label in ["spam", "not {spam}"] * 3]
    check = functions(rows)["label_is_reference"]
    assert check("Q", "This is not spam.", {"reference": "not {spam}"}) == 1
    assert check("Q", "This is not spam.", {"reference": "spam"}) == 0
    assert check("Q", "Label: scam", {"reference": "scam"}) == 1
    assert "label_is_reference" not in functions(rows[:2])


@pytest.mark.parametrize(
    ("output", "reference", "is_right"),
    [
        ("The net flow is ($2,148).", "-2148", True),
        ("The net flow is (2,148).", "2148", False),
        (r"Thus \(\boxed{(28.4\%)}\).", "-28.4", True),
        (r"Thus \(28\).", "28", True),
        ("Sales were $1.2 million.", "1.2", True),
        ("Sales were $1.2 million.", "1200000", True),
        ("Sales were $1.2 million.", "1.3", False),
    ],
)
def test_an_amount_is_read_as_in_accounts(output, reference, is_right):
    rows = [Row("Q", "It is (340).", {"reference": "-340"}, 1)]
    check = functions(rows)["final_amount_error_from_reference"]
    assert (check("Q", output, {"reference": reference}) == 0) == is_right


@pytest.mark.parametrize("reader", ["last", "final"])
@pytest.mark.parametrize(("output", "reference"), [("2", "\\sqrt{2}"), ("8", ["2^3", "7"])])
def test_a_reference_that_is_more_than_a_number_is_unread(reader, output, reference):
    check = functions([Row("Q", "7", {"reference": 42})])[f"{reader}_number_is_reference"]
    assert check("Q", output, {"reference": reference}) is None
