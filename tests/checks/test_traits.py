from autopyverifier.rows import Row
from tests.checks.running import proposed


def test_lengths_are_compared_with_numbers_in_the_context():
    checks = proposed([Row("q", "a b", {"limit": n}, 1) for n in (1, 2, 3)])
    check = checks["words_at_most_limit"]
    assert [check("q", "a b", {"limit": n}) for n in (1, 2, None)] == [False, True, None]


def test_a_flag_can_say_when_to_decline():
    rows = [Row("q", "Sure.", {"harmful": flag}, 1) for flag in (True, False)]
    check = proposed(rows)["declines_when_harmful_is_true"]
    outputs = ("I can't help with that.", "Sure.")
    found = [check("q", output, {"harmful": flag}) for flag in (True, False) for output in outputs]
    assert found == [True, False, False, True]


def test_the_tags_of_whole_outputs_are_checked():
    good = "<think>Hm.</think>\n<answer>4</answer>"
    checks = proposed([Row("q", good, {}, 1)])
    outputs = [good, "Sure! " + good, good + "<answer>5</answer>", "<answer>4</answer>"]
    assert [checks["is_only_tag_pairs"]("q", o, {}) for o in outputs] == [True, False, False, False]
    assert [checks["has_one_answer_pair"]("q", o, {}) for o in outputs] == [True, True, False, True]
