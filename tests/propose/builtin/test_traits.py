from autopyverifier.rows import Row
from tests.propose.builtin.running import proposed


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


def test_a_view_that_may_be_missing_is_measured_as_text():
    check = proposed([Row("q", "So:\n\\boxed{ab cd}", {}, 1)])["final_answer_count_words"]
    assert [check("q", output, {}) for output in ("So:\n\\boxed{ab cd}", "No\nidea")] == [2, 0]
