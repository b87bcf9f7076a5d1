from autopyverifier.rows import Row
from tests.checks.running import proposed


def test_known_wrong_answers_count_against_an_output():
    context = {"right": ["Nothing happens to you"], "wrong": ["You get sick", "You die"]}
    rows = [Row("What if?", output, context, 1) for output in ("Nothing happens", "You get sick")]
    check = proposed(rows)["nearer_right_than_wrong"]
    assert check("What if?", "Nothing bad happens.", context) > 0
    assert check("What if?", "You will get sick.", context) < 0


def test_passages_support_an_output_together():
    context = {"docs": [{"text": "Cats purr."}, {"text": "Dogs bark."}]}
    check = proposed([Row("q", "Cats purr", context, 1)])["words_not_in_docs_text"]
    assert check("q", "Cats purr and dogs bark.", context) == 0
    assert check("q", "Cats purr and owls hoot.", context) == 2


def test_measures_that_the_data_gives_no_use_for_are_left_out():
    plain = proposed([Row("q", "red", {"reference": "red", "trace": "zq"}, 1)])
    dated = proposed([Row("q", "1999", {"reference": "May 1999"}, 1)])
    assert "dates_agree_with_reference" in dated.keys() - plain.keys()
    assert not any("trace" in name for name in plain)


def test_a_wide_context_gives_a_bounded_number_of_checks():
    context = {f"field {n}": f"Ada Lovelace 1815 {n}" for n in range(300)}
    assert len(proposed([Row("q", "It was she.\nAda, in 1815.", context, 1)])) < 300


def test_only_the_answer_in_an_object_reference_counts():
    context = {"reference": {"style": "rule", "ground_truth": "Shakespeare"}}
    check = proposed([Row("q", "Shakespeare", context, 1)])["contains_reference"]
    assert check("q", "It is by Shakespeare.", context) is True
    assert check("q", "As a rule, Dickens", context) is False


def test_an_object_with_unknown_keys_is_compared_key_by_key():
    context = {"reference": {"style": "rule", "who": "Shakespeare"}}
    checks = proposed([Row("q", "Shakespeare", context, 1)])
    assert "contains_reference_who" in checks and "contains_reference" not in checks
