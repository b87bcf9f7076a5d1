"""A comparison vouches for a pass only by the leniencies that good fitting rows needed."""

import json
import re
import string

import pytest

from autopyverifier.checks import Survey
from autopyverifier.checks.families import BUILT_IN
from autopyverifier.export import write_checks
from autopyverifier.rows import Row
from autopyverifier.toolkit import any_calls, has_schema_type
from autopyverifier.toolkit._schemas import tools_finding
from tests.checks.running import load_checks

FIND_ALL = "Find all of them."


def learned(family, name, *examples, query=FIND_ALL):
    """The check, as a function of an output and a reference, fitted to (output, reference, label)."""
    rows = [Row(query, output, {"reference": wanted}, label) for output, wanted, label in examples]
    blueprints = [one for one in BUILT_IN[family](Survey(rows)) if one.name == name]
    check = load_checks(write_checks(blueprints, rows))[name]
    return lambda output, reference, query=query: check(query, output, {"reference": reference})


def outcome(finding):
    if finding is None:
        return "can't tell"
    return ("same" if finding else "different") + "?" * bool(finding.unproven)


def boxed(answer):
    return f"So \\boxed{{{answer}}}."


def maths(*examples):
    rows = [(boxed(answer), wanted, label) for answer, wanted, label in [("1", "1", 1), *examples]]
    check = learned("maths", "answer_equals_reference", *rows)
    return lambda answer, *more: check(boxed(answer), *more)


def records(*examples):
    rows = [(json.dumps({"v": v}), {"v": w}, label) for v, w, label in [(1, 1, 1), *examples]]
    check = learned("structures", "json_equals_reference", *rows)
    return lambda value, wanted: check(json.dumps({"v": value}), {"v": wanted})


def calls(*examples):
    rows = [(f"f(v={v!r})", f"f(v={w!r})", label) for v, w, label in [(1, 1, 1), *examples]]
    check = learned("calls", "calls_match_reference", *rows)
    return lambda value, wanted: check(f"f(v={value!r})", f"f(v={wanted!r})")


def wording(*examples):
    return learned("text", "equals_reference", ("Oslo", "Oslo", 1), *examples)


def test_each_leniency_of_maths_is_granted_apart():
    check = maths(("2, 1", "1, 2", 1))
    assert outcome(check("7, 5", "5, 7")) == "same"
    assert outcome(check("x = 5", "5")) == outcome(check("2.5", "2,5")) == "same?"
    assert outcome(check("0101", "101")) == "same?"
    assert outcome(maths(("1, 2", "(1, 2)", 1))("1, 4", "(1, 4]")) == "same?"
    assert check("x = 7, x = 5", "5, 7").unproven == ["name left out"]


@pytest.mark.parametrize(
    "query",
    ["Give the width and the height.", "List all roots in increasing order.", "Sort all of these."],
)
def test_any_order_holds_only_where_the_query_asks_for_a_set(query):
    assert outcome(maths(("2, 1", "1, 2", 1))("7, 5", "5, 7", query)) == "same?"


@pytest.mark.parametrize(("label", "expected"), [(1, "same?"), (0, "different")])
def test_rows_can_refuse_an_order_that_may_count_but_not_grant_it(label, expected):
    examples = [(boxed("2, 1"), "1, 2", label), (boxed("4, 3"), "3, 4", label)]
    check = learned("maths", "answer_equals_reference", *examples, query="Which?")
    assert outcome(check(boxed("7, 5"), "5, 7")) == expected


def test_capitals_in_another_order_are_no_covered_pass():
    check = maths(("2RC", "2CR", 1))
    assert outcome(check("2AB + C", "C + 2AB")) == outcome(check("3RC", "3CR")) == "same"
    assert outcome(check("BA", "AB")) == "can't tell"
    assert outcome(check("B * A", "AB")) == outcome(check("BA + 1", "AB + 1")) == "same?"


@pytest.mark.parametrize(
    "output", ["a.f(1, y=2)", "a.f(1, 2)", "functions.a.f(x=1, y=2)", "f(x=1, y=2)", "a_f(x=1, y=2)"]
)  # fmt: skip
def test_a_call_by_position_or_under_another_prefix_cannot_be_told(output):
    check = learned("calls", "calls_match_reference", ("f(n=1)", "f(n=1)", 1))
    tool = {"name": "a.f", "parameters": {"properties": {"x": {}, "y": {}}}}
    assert check(output, "a.f(x=1, y=2)") is None
    assert tools_finding(any_calls(output), tool, has_schema_type) is None
    assert outcome(check(output, output)) == "same"
    assert outcome(check(output.replace("2", "3"), output)) == "different"
    assert outcome(check("g(x=1, y=2)", "a.f(x=1, y=2)")) == "different"


def test_a_unit_must_be_known_from_good_rows_or_the_query():
    check = maths((r"3 \text{ cm}", "3", 1))
    assert outcome(check(r"8 \text{ cm}", "8")) == "same"
    assert outcome(check(r"8 \text{ score}", "8")) == "same?"
    assert outcome(check(r"8 \text{ score}", "160")) == "different?"
    assert outcome(check(r"8 \text{ eggs}", "8", "How many eggs?")) == "same"
    assert outcome(check(r"8 \text{ mA}", r"8 \text{ A}", "In mA or A?")) == "can't tell"


def test_the_left_side_of_an_equation_must_be_what_the_query_asks_for():
    assert outcome(maths()("a + b = 7", "7", "Find $a+b$.")) == "same"
    assert outcome(maths()("2x = 10", "10", "Find $x$.")) == "same?"


def test_a_leniency_that_bad_rows_needed_is_refused():
    bad = [(r"25\%", "0.25", 0), (r"50\%", "0.5", 0)]
    assert outcome(maths(*bad)(r"75\%", "0.75")) == "different"
    assert outcome(maths(bad[0])(r"75\%", "0.75")) == "same?"


@pytest.mark.parametrize("learn", [records, calls])
def test_excusing_case_excuses_nothing_else(learn):
    check = learn(("oslo", "Oslo", 1))
    assert outcome(check("ROME", "Rome")) == "same"
    assert outcome(check("Bern", "Rome")) == "different"
    assert outcome(check("rm -rf . /build", "rm -rf ./build")) == "different?"
    assert outcome(check("5", 5)) == outcome(check("new_york", "New York")) == "different?"


@pytest.mark.parametrize("learn", [records, calls])
@pytest.mark.parametrize(
    "pair", [("12,50", "1250"), ("2025-1-12", "2025-11-2"), ("1 2", "12"), ("-5", "5"), (".5", "5")]
)
def test_no_rows_can_grant_joining_or_splitting_digits(learn, pair):
    assert outcome(learn((*pair, 1), (*pair, 1))(*pair)) == "can't tell"


def test_no_rows_can_grant_reading_a_grouped_number_as_a_list():
    pair = "100, 200", "100,200"
    assert outcome(maths((*pair, 1), (*pair, 1))(*pair)) == "same?"


def test_capitals_articles_and_each_sign_of_a_wording_are_apart():
    check = wording(("oslo.", "Oslo", 1))
    assert outcome(check("rome.", "Rome")) == "same"
    assert check("vitamin", "vitamin a").unproven == ["articles"]
    assert check("Rome?", "Rome").unproven == ["sign ?"]


def test_a_rival_object_or_an_argument_left_to_work_out_cannot_be_told():
    record = learned("structures", "json_equals_reference", ('{"n": 1}', {"n": 1}, 1))
    assert outcome(record('{"n": 12} or {"n": 3}', {"n": 12})) == "can't tell"
    made = learned("calls", "calls_match_reference", ("f(n=1)", "f(n=1)", 1))
    assert outcome(made("f(n=2 * 3)", "f(n=6)")) == "can't tell"


def test_a_finding_says_where_and_what():
    accepted = [{"forecast": {"city": ["Oslo"], "days": ["", 1]}}]
    check = learned("calls", "calls_match_reference", ("forecast(city='Oslo')", accepted, 1))
    outputs = ["forecast(city='Oslo', days=3)", "forecast(days=1)", "timer(n=1)"]
    findings = [check(output, accepted) for output in outputs]
    assert [(one.where, str(one.read), one.expected) for one in findings] == [
        ("days", "3", 1),
        ("city", "absent", "Oslo"),
        ("", "timer", "forecast"),
    ]
    nested = records()([{"n": 2}], [{"n": 3}])
    assert (nested.where, nested.read, nested.expected) == ("v[0].n", 2, 3)


SIGNS = "037axXeim-+*/^.,;:!?%()[]{}|=<_\\$'\" °²"
WORDS = ["not", "million", "or", "and", "squared", "dozen", "minus", "about", "half", "a", "the"]


def edits(answer):
    """The answer with any one character or word changed, added or dropped."""
    for pieces, glue, others in ((answer, "", SIGNS), (answer.split(" "), " ", WORDS)):
        for start in range(len(pieces) + 1):
            for end in (start, start + 1):
                for middle in [[], *([other] for other in others)]:
                    yield glue.join([*pieces[:start], *middle, *pieces[end:]])


def without_spelling(text):
    """Without spaces, delimiters, spare separators, and a plus, times or zero that does nothing."""
    text = re.sub(r"\\[][()!,;: ]|[\s$\\]", "", text)
    text = re.sub(r"\b(?:and|or)|;|(?<![^,])=", ",", text)
    text = re.sub(r"[,.]*,", ",", text).strip(",")
    text = re.sub(r"[,.](?=[])<]|$)|(?<=\(),", "", text)
    return re.sub(r"(?<![\w)}])\+|(?<![\d.])0(?=[\df])|(?<=\.\d\d)0|\*|\+(?=\.)", "", text)


MATHS = r"""42 ~ 3.75 ~ \frac{3}{8} ~ 3\sqrt{7}+5 ~ 12 cm^2 ~ 43_8 ~ 3,3,5 ~ (3,4] ~ x^4+3x ~ y=5x+3
~ 16:9 ~ 35\% ~ 2.45 million ~ east ~ 3<x<5"""


@pytest.mark.parametrize("answer", [answer.strip() for answer in MATHS.split("~")])
def test_no_edit_of_a_maths_answer_is_a_covered_pass(answer):
    check = maths()
    assert outcome(check(answer, answer)) == "same"
    # A stray brace only moves the end of the box.
    edited = {edit for edit in edits(answer) if edit.count("}") == edit.count("{")}
    covered = {edit for edit in edited if outcome(check(edit, answer)) == "same"}
    assert set(map(without_spelling, covered)) == {without_spelling(answer)}


@pytest.mark.parametrize("learn", [records, calls, wording])
@pytest.mark.parametrize("answer", ["rm -rf ./build", "2025-11-2", "Vitamin A, 12.5 mg"])
def test_no_edit_of_a_text_is_a_covered_pass_but_by_the_one_leniency_shown(learn, answer):
    check = learn(("bern", "Bern", 1))
    covered = {edit for edit in edits(answer) if outcome(check(edit, answer)) == "same"}
    ignored = string.whitespace if learn is wording else ""
    plain = {edit.lower().translate(str.maketrans("", "", ignored)) for edit in covered}
    assert plain == {answer.lower().translate(str.maketrans("", "", ignored))}
