"""Each task gets a check that tells its good rows from its bad ones, and no needless ones."""

import json

import pytest

from autopyverifier.checks import Survey
from autopyverifier.checks.families import BUILT_IN
from autopyverifier.export import write_checks
from autopyverifier.rows import Row, read_labelled
from tests.checks.running import load_checks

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
        [r"\boxed{6} \boxed{7}", "7 is a prime, so the value is 8."],
    ),
    "answer_equals_gold_value": ({"gold": {"value": "x+1"}}, ["Answer: 1 + x"], ["Answer: x"]),
    "answer_equals_wrong": ({"wrong": ["1/2", "3"]}, ["It is 0.5.", "3"], ["It is 2."]),
    "final_number_is_reference": (
        {"reference": 7},
        ["She has 3 + 4 = 7 pens."],
        ["5, 6, 7", "She has 17."],
    ),
    "last_number_is_reference": ({"reference": "#### 7"}, ["So 3 + 4 = 7."], ["She has 17."]),
    "answer_is_close_to_reference": ({"reference": "2.718"}, ["Answer: e"], ["Answer: 2.8"]),
    "choice_is_key": ({"key": "(A)"}, ["The answer is A.", "A) Oslo"], ["A or B", "B"]),
    "choice_from_0_is_key": ({"key": 1}, ["B", "Answer: (B)"], ["A", "1"]),
    "choice_is_option": (
        {"option": "Vitamin C"},
        ["B", "The answer is vitamin C."],
        ["C", "Oslo"],
    ),
    "yes_or_no_is_reference": ({"reference": True}, ["Yes, it is."], ["No.", "Yes and no."]),
    "calls_match_options": (
        {"options": [{"f": {"x": ["a b", "c"], "y": ["", 1]}}], "tools": TOOLS},
        ["[f(x='A-B')]", "[f(y=1, x='c')]"],
        ["[f(x='d')]", "[f(x='c'), f(x='c')]"],
    ),
    "calls_match_reference": (
        {"reference": "f(x='a')"},
        [f"<tool_call>{CALL % 'a'}</tool_call>"],
        [CALL % "A", CALL % "a" + CALL % "b"],
    ),
    "filled_calls_match_reference": (
        {"reference": "f(x='a')", "tools": [{"name": "f", "parameters": DEFAULTS}]},
        [CALL % "a", '{"name": "f", "arguments": {"x": "a", "n": 1}}'],
        [CALL % "b", '{"name": "f", "arguments": {"x": "a", "n": 2}}'],
    ),
    "calls_fit_tools": ({"tools": TOOLS}, [CALL % "a"], ['{"name": "f", "arguments": {}}']),
    "successful_calls_that_matter_match_reference": (
        {"reference": {"actions": [{"name": "book", "kwargs": {"seat": 2}}]}},
        [LOOK + BOOK % (2, "ok"), LOOK * 2 + BOOK % (1, "Error: taken") + BOOK % (2, "ok")],
        [LOOK + BOOK % (1, "ok") + BOOK % (2, "ok"), LOOK],
    ),
    "json_equals_reference": (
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


def source(rows):
    families = [BUILT_IN[name] for name in ("answers", "maths", "structures", "calls")]
    return write_checks([check for family in families for check in family(Survey(rows))], rows)


def functions(rows):
    return load_checks(source(rows))


@pytest.mark.parametrize("name", TASKS)
def test_the_task_is_solved_and_an_empty_reply_is_unread(name):
    rows = task_rows(name)
    check = functions(rows)[name]
    assert [bool(check(*row.arguments)) for row in rows] == [bool(row.label) for row in rows]
    assert check(QUERY, "", rows[0].context) is (False if name == "defines_entry" else None)


@pytest.mark.parametrize(
    ("name", "hedge"),
    [
        ("last_number_is_reference", "It is 6 or 7."),
        ("final_number_is_reference", "It is 6 or 7."),
        ("answer_equals_reference", r"\boxed{6} \boxed{7}"),
        ("choice_is_key", "A or B"),
        ("yes_or_no_is_reference", "Yes and no."),
    ],
)
def test_a_hedge_is_false(name, hedge):
    rows = task_rows(name)
    assert functions(rows)[name](QUERY, hedge, rows[0].context) == 0


@pytest.mark.parametrize("name", TASKS)
def test_every_check_is_tidy_and_takes_any_context(name):
    rows = task_rows(name)
    assert max(len(line) for line in source(rows).splitlines()) <= 100
    for check in functions(rows).values():
        assert check.__doc__.endswith(".") and not check.__doc__.endswith("...")
        for odd in (None, 3, "", "{", [], [[1], {}], {"a": None}):
            value = check(QUERY, rows[0].output, dict.fromkeys(rows[0].context, odd))
            assert value is None or isinstance(value, bool | int | float)


def test_prose_gets_none_of_these_checks():
    assert not functions([Row("Who?", "It was Ada [1].", {"reference": ["Ada Lovelace"]}, 1)])


def test_looser_checks_are_offered_only_where_the_rows_call_for_them():
    assert not any("number" in name for name in functions([Row("Q", "7", {"reference": "14/2"})]))
    error = "final_number_error_from_reference"
    assert error not in functions([Row("", "7", {"reference": 7})])
    assert functions([Row("", "7", {"reference": 2.5})])[error]("", "2", {"reference": 2.5}) == 0.2
    one_call = [Row("", CALL % "a", {"reference": json.loads(CALL % "a")})]
    assert not any("recall" in name or "precision" in name for name in functions(one_call))


def test_the_gap_from_a_measurement_knows_units():
    check = functions([Row("", "7", {"reference": "2.5 km"})])["answer_gap_from_reference"]
    replies = [
        "Answer: 2500 m",
        "Answer: 2.56 km",
        "Answer: 3.5 km",
        "Answer: 2.5 or 3",
        "Hm, let me see now.",
    ]
    gaps = [check("", reply, {"reference": "2.5 km"}) for reply in replies]
    assert gaps == [0.001, 0.03, 0.2, 0.2, None]
    denial = check("", "The answer is that they are not isomorphic.", {"reference": "False"})
    assert denial == 0.001 and denial.unproven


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
        ("tool_calls", "calls_match_reference", 0.99),
    ],
)
def test_one_check_solves_a_public_set(shared, devset, name, accuracy):
    rows = read_labelled(shared / "devsets" / devset / "dev.jsonl").rows
    check = functions(rows)[name]
    assert sum(bool(check(*row.arguments)) == row.label for row in rows) >= accuracy * len(rows)


def test_a_look_up_is_free_even_if_good_outputs_seldom_add_it():
    wanted = [{"name": "look", "kwargs": {"at": 1}}, {"name": "book", "kwargs": {"seat": 2}}]
    good = [LOOK + BOOK % (2, "ok")] * 8 + [LOOK * 2 + BOOK % (2, "ok")]
    bad = [LOOK + BOOK % (1, "ok") + BOOK % (2, "ok")] * 4
    rows = [Row("Q", text, {"reference": wanted}, int(text in good)) for text in good + bad]
    check = functions(rows)["calls_that_matter_match_reference"]
    assert [check(*row.arguments) for row in rows] == [bool(row.label) for row in rows]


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


def test_a_call_that_failed_never_matters():
    assert "calls_that_matter_match_reference" not in functions(
        task_rows("successful_calls_that_matter_match_reference")
    )
