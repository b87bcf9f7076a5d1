import pytest

from autopyverifier.propose._retired import migrated
from tests.checks.running import load_checks

THOUGHT = "<think>The answer is 9.</think>"


@pytest.mark.parametrize(
    ("call", "reply", "value"),
    [
        ("after_thinking(reply)", THOUGHT + "Done.", "Done."),
        ("final_answer(reply)", THOUGHT + r"\boxed{x}", "x"),
        ("final_answer(reply)", r"\boxed{1} or \boxed{2}", None),
        ("stated_answer(reply)", "So the value is $3/4$.", "$3/4$"),
        ("marked_answers(reply)", r"\boxed{1} \boxed{2}", ["1", "2"]),
        ("final_number(reply, query)", THOUGHT + "It is 7.", 7),
        ("final_number(reply)", "It is 6 or 7.", None),
        ("final_choice(reply)", "The answer is B.", "B"),
        ("chosen_option(reply, query)", "The answer is Rome.", "B"),
        ("final_yes_no(reply)", "No.", False),
        ("chosen_label(reply, ['ham', 'spam'])", "Label: spam", "spam"),
        ("python_calls(reply)", "[f(x=1)]", [("f", {"x": 1})]),
        ("json_calls(reply)", '{"name": "f", "arguments": {}}', [("f", {})]),
        ("calls_in({'name': reply})", "f", [("f", {})]),
        ("broken_rules(reply, [{'k': 1}], [({'k': 1}, 'words', '<=', 1)])", "Two words", 1),
        ("broken_rules(reply, [{'k': 1}], [])", "Two words", 0),
    ],
)
def test_a_retired_helper_gives_what_it_gave(call, reply, value):
    name = call.partition("(")[0]
    source = f"from autopyverifier.toolkit import {name}\n"
    source += f"def check_it(query, reply, context):\n    return {call}\n"
    assert load_checks(migrated(source))["it"]("Which?\nA) Oslo\nB) Rome", reply, {}) == value


def test_a_helper_of_the_files_own_is_left_alone():
    source = "def final_answer(text):\n    return text\n"
    assert migrated(source) == source
