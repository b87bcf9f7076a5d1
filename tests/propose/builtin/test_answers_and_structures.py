"""Each task gets a check that tells its good rows from its bad ones, and no needless ones."""

import json
from dataclasses import replace

import pytest

from autopyverifier.propose.builtin import _answers, _structures
from autopyverifier.propose.builtin._writing import write_file
from autopyverifier.rows import Row, read_labelled

QUERY = "Is it A? Yes.\nA) Oslo\nB) Vitamin C\nThe answer is 7"
TOOLS = [{"name": "f", "parameters": {"required": ["x"], "properties": {"x": {"type": "string"}}}}]
DEFAULTS = {"properties": {"x": {"type": "string"}, "n": {"default": 1}}}
CALL = '{"name": "f", "arguments": {"x": "%s"}}'
SCHEMA = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
LOOK, BOOK = '[call] look {"at": 1}\n[tool] ok\n', '[call] book {"seat": %d}\n[tool] %s\n'

# The check that must solve the task, the context, good outputs and bad ones.
TASKS = {
    "answer_equals_reference": (
        {"reference": r"\frac{14}{2}"},
        [r"So \boxed{7}.", "Hence the value is $7.0$."],
        [r"\boxed{6} \boxed{7}", "7 is a prime, so the value is 8.", QUERY],
    ),
    "answer_equals_gold_value": ({"gold": {"value": "x+1"}}, ["Answer: 1 + x"], ["Answer: x"]),
    "answer_equals_wrong": ({"wrong": ["1/2", "3"]}, ["It is 0.5.", "3"], ["It is 2."]),
    "final_number_is_reference": (
        {"reference": 7},
        ["She has 3 + 4 = 7 pens."],
        ["5, 6, 7", "She has 17.", QUERY],
    ),
    "choice_is_key": ({"key": "(A)"}, ["The answer is A.", "A) Oslo"], ["A or B", "B", QUERY]),
    "choice_from_0_is_key": ({"key": 1}, ["B", "Answer: (B)"], ["A", "1"]),
    "option_is_key": (
        {"key": "Vitamin C"},
        ["B", "The answer is vitamin C."],
        ["C", "Oslo", QUERY],
    ),
    "yes_or_no_is_reference": ({"reference": True}, ["Yes, it is."], ["No.", "Yes and no.", QUERY]),
    "python_calls_match_reference_but_for_case": (
        {"reference": [{"f": {"x": ["a b", "c"], "y": ["", 1]}}], "tools": TOOLS},
        ["[f(x='A-B')]", "[f(y=1, x='c')]"],
        ["[f(x='d')]", "[f(x='c'), f(x='c')]"],
    ),
    "json_calls_match_reference_exactly": (
        {"reference": "f(x='a')"},
        [f"<tool_call>{CALL % 'a'}</tool_call>"],
        [CALL % "A", CALL % "a" + CALL % "b"],
    ),
    "filled_json_calls_match_reference_exactly": (
        {"reference": "f(x='a')", "tools": [{"name": "f", "parameters": DEFAULTS}]},
        [CALL % "a", '{"name": "f", "arguments": {"x": "a", "n": 1}}'],
        [CALL % "b", '{"name": "f", "arguments": {"x": "a", "n": 2}}'],
    ),
    "json_calls_fit_tools": ({"tools": TOOLS}, [CALL % "a"], ['{"name": "f", "arguments": {}}']),
    "successful_calls_that_matter_match_reference": (
        {"reference": {"actions": [{"name": "book", "kwargs": {"seat": 2}}]}},
        [LOOK + BOOK % (2, "ok"), LOOK * 2 + BOOK % (1, "Error: taken") + BOOK % (2, "ok")],
        [LOOK + BOOK % (1, "ok") + BOOK % (2, "ok"), LOOK],
    ),
    "json_equals_reference_exactly": (
        {"reference": '{"n": 1, "a \\"{key}": "b"}'},
        ['```json\n{"a \\"{key}": "b", "n": 1}\n```'],
        ['{"n": 1}', '{"n": 1, "a \\"{key}": "b"'],
    ),
    "json_fits_schema": ({"schema": SCHEMA}, ['{"n": 1}'], ['{"n": "1"}', "{}"]),
    "json_has_keys_in_keys": ({"keys": ["a", "b"]}, ['{"a": 1, "b": 2}'], ['{"a": 1}']),
    "json_has_usual_keys_and_types": (
        {},
        ['{"{n}": 1.5, "s": null, "t": null}', '{"{n}": 2.5, "s": "x", "t": null, "extra": 1}'],
        ['{"{n}": "1", "s": "x", "t": null}', '{"{n}": 1}'],
    ),
    "defines_entry": ({"entry": "f"}, ["```python\ndef f(): pass\n```"], ["def g(): f()", "f"]),
}


def task_rows(name):
    context, good, bad = TASKS[name]
    return [Row(QUERY, output, context, int(output in good)) for output in good + bad]


def sources(rows):
    return [*_answers.checks(rows), *_structures.checks(rows), *_structures.mined_checks(rows)]


def functions(rows):
    namespace = {}
    exec(write_file(sources(rows)), namespace)
    return {name[6:]: check for name, check in namespace.items() if name.startswith("check_")}


@pytest.mark.parametrize("name", TASKS)
def test_the_task_is_solved_and_an_empty_output_fails(name):
    rows = task_rows(name)
    check = functions(rows)[name]
    assert [check(*row.arguments) for row in rows] == [bool(row.label) for row in rows]
    assert check(QUERY, "", rows[0].context) is False


@pytest.mark.parametrize("name", TASKS)
def test_every_check_is_tidy_and_takes_any_context(name):
    rows = task_rows(name)
    assert max(len(line) for line in write_file(sources(rows)).splitlines()) <= 100
    for check in functions(rows).values():
        assert check.__doc__.endswith(".") and not check.__doc__.endswith("...")
        for odd in (None, 3, "", "{", [], [[1], {}], {"a": None}):
            value = check(QUERY, rows[0].output, dict.fromkeys(rows[0].context, odd))
            assert value is None or isinstance(value, bool | int | float)


@pytest.mark.parametrize("name", TASKS)
def test_labels_change_no_name_and_only_the_mined_checks(name):
    rows = task_rows(name)
    flipped = [replace(row, label=1 - row.label) for row in rows]
    assert list(functions(rows)) == list(functions(flipped))
    for grammar in (_answers, _structures):
        assert list(grammar.checks(rows)) == list(grammar.checks(flipped))


def test_prose_gets_none_of_these_checks():
    assert sources([Row("Who?", "It was Ada [1].", {"reference": ["Ada Lovelace"]}, 1)]) == []


def test_looser_checks_are_offered_only_where_the_rows_call_for_them():
    assert list(functions([Row("Q", "7", {"reference": "14/2"})])) == ["answer_equals_reference"]
    error = "final_number_error_from_reference"
    assert error not in functions([Row("", "7", {"reference": 7})])
    assert functions([Row("", "7", {"reference": 2.5})])[error]("", "2", {"reference": 2.5}) == 0.2
    one_call = [Row("", CALL % "a", {"reference": json.loads(CALL % "a")})]
    assert not any("recall" in name or "precision" in name for name in functions(one_call))


def test_a_few_recurring_references_are_class_labels():
    rows = [Row("Q", "spam", {"reference": label}) for label in ["spam", "not {spam}"] * 3]
    check = functions(rows)["label_is_reference"]
    assert check("Q", "This is not spam.", {"reference": "not {spam}"}) is True
    assert check("Q", "This is not spam.", {"reference": "spam"}) is False
    assert check("Q", "Label: scam", {"reference": "scam"}) is True
    assert "label_is_reference" not in functions(rows[:2])


def test_a_check_does_not_apply_where_its_field_is_missing():
    check = functions([Row("Q", "7", {"reference": "x^2"}), Row("Q", "7")])[
        "answer_equals_reference"
    ]
    assert check("Q", "7", {}) is None


@pytest.mark.shared
@pytest.mark.parametrize(
    ("devset", "name", "accuracy"),
    [
        ("math", "answer_equals_reference", 0.98),
        ("tool_calls", "python_calls_match_reference_but_for_case", 0.99),
    ],
)
def test_one_check_solves_a_public_set(shared, devset, name, accuracy):
    rows = read_labelled(shared / "devsets" / devset / "dev.jsonl").rows
    check = functions(rows)[name]
    assert sum(check(*row.arguments) == row.label for row in rows) >= accuracy * len(rows)
