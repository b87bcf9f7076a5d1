"""Any rule's script gives the scores that the search computes for it."""

import ast
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.export import (
    Check,
    DecisionList,
    Defence,
    Familiar,
    Module,
    Rule,
    Scorecard,
    Step,
    Symbol,
    Term,
    Thresholds,
    render_script,
)
from autopyverifier.export._sentences import opposite
from autopyverifier.rows import Columns
from autopyverifier.search import rule_scores
from autopyverifier.verifier import Verdict
from tests.toy import write_jsonl

MODULE = Module(
    "def measure(context, key):\n    return context.get(key)\n"
    'def check_flag(query, output, context):\n    """The flag is set."""\n    return measure(context, "flag")\n'
    'def check_size(query, output, context):\n    return measure(context, "size")\n'
    'def check_ok(query, output, context):\n    """It is fair."""\n    return measure(context, "ok")\n'
)
FLAG = Check(Symbol(MODULE, "check_flag"), "The flag is set.", "file", "p", True, False)
SIZE = Check(Symbol(MODULE, "check_size"), "", "file", "p", False, True)
OK = Check(Symbol(MODULE, "check_ok"), "It is fair.", "file", "p", True, False)
DEFENCE = Defence(Step(OK, True, 0.5, False, 0), confirmed=True)
SIMPLE = Rule(DecisionList((Step(SIZE, True, 2, False, 0.05),), 0.95), 0.5)

checks = st.sampled_from([FLAG, SIZE])
points = st.integers(-400, 400).map(lambda n: n / 100)
scores = st.integers(1, 99).map(lambda n: n / 100)
steps = st.builds(
    Step, checks, st.booleans(), st.sampled_from([0.5, np.inf]), st.booleans(), scores
).map(
    lambda s: Step(
        s.check, s.below, s.threshold, not s.below if s.threshold == np.inf else s.if_none, s.score
    )
)
terms = st.builds(Term, checks, st.just((0, 1.5)), st.tuples(points, points), points)
joins = st.builds(DecisionList, st.lists(steps, max_size=3).map(tuple), scores) | st.builds(
    Scorecard, st.lists(terms, min_size=1, unique_by=lambda t: t.check).map(tuple), points
)
CONTEXTS = [
    {"flag": flag, "size": size, "ok": ok}
    for flag in (True, False, None)
    for size in (-1, 0.5, 1, 7, None)
    for ok in (True, False, None)
]


def script_for(rule=SIMPLE, columns=None, about=("About.",), needs=()):
    familiar = Familiar((2, 20), 0.4, needs, must_read=(SIZE,) if SIZE in rule.checks else ())
    return render_script(rule, Thresholds(0.1, 0.9), familiar, columns or Columns(), about)


def verify_of(script):
    namespace = {"__name__": "verifier"}
    exec(script, namespace)
    return namespace["verify"]


@given(joins, st.sampled_from([(), (DEFENCE,)]))
def test_the_script_scores_as_the_search_does(join, defences):
    rule = Rule(join, 0.45, defences=defences)
    verdicts = [verify_of(script_for(rule))] * len(CONTEXTS)
    verdicts = [
        verify("q", "out", context) for verify, context in zip(verdicts, CONTEXTS, strict=True)
    ]

    def values(check):
        return np.array(
            [context[check.name.partition("_")[2]] for context in CONTEXTS], dtype=float
        )

    assert [v.score for v in verdicts] == pytest.approx(
        list(rule_scores(rule, values, len(CONTEXTS))), abs=1.1e-4
    )
    assert all(v.passed == (v.score >= 0.45) and v.reason.endswith(".") for v in verdicts)


@pytest.mark.parametrize(
    ("output", "size", "covered"),
    [
        ("fine", 3, True),
        ("", 3, False),
        ("x" * 21, 3, False),
        ("これは別の文字", 3, False),
        ("fine", None, False),
    ],
)
def test_rows_unlike_the_dev_set_are_uncovered(output, size, covered):
    verdict = verify_of(script_for())("q", output, {"size": size})
    assert (verdict.passed, verdict.covered) == (True, covered)


@pytest.mark.parametrize(
    ("context", "error"),
    [
        ({}, "no 'size'"),
        ({"size": ""}, "no 'size'"),
        ({"size": "big"}, "check_size returned 'big'"),
        ({"size": float("nan")}, "returned nan"),
    ],
)
def test_a_failure_is_never_a_score(context, error):
    verdict = verify_of(script_for(needs=("size",)))("q", "out", context)
    assert verdict[:3] == (None, None, False)
    assert error in verdict.error
    assert not verdict


def test_only_a_pass_is_true():
    verify = verify_of(script_for())
    verdicts = [verify("q", "out", {"size": size}) for size in (3, 1)]
    assert list(map(bool, verdicts)) == [bool(Verdict(*v)) for v in verdicts] == [True, False]


@pytest.mark.parametrize("arguments", [[], ["--help"], ["missing.jsonl"], ["a", "b"]])
def test_the_script_explains_its_usage(tmp_path, arguments):
    (tmp_path / "verifier.py").write_text(script_for())
    command = [sys.executable, "verifier.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, "usage:" in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )


def test_the_reason_names_the_deciding_check():
    rule = Rule(DecisionList((Step(FLAG, True, 0.5, True, 0.05),), 0.95), 0.5, defences=(DEFENCE,))
    verify = verify_of(script_for(rule))
    assert verify("q", "out", {"flag": False}).reason == "The flag is not set."
    assert (
        verify("q", "out", {"flag": True, "ok": False}).reason == "It is not true that it is fair."
    )


@pytest.mark.parametrize("confirmed", [True, False])
def test_a_defence_that_no_label_confirms_gives_an_uncovered_fail(confirmed):
    rule = Rule(SIMPLE.join, 0.5, defences=(Defence(DEFENCE.step, confirmed),))
    verify = verify_of(script_for(rule))
    assert verify("q", "out", {"size": 3, "ok": False})[:3] == (False, 0, confirmed)
    assert verify("q", "out", {"size": 1, "ok": False})[:3] == (False, 0.05, True)


@pytest.mark.parametrize(
    ("statement", "denial"),
    [
        ("The final number equals the reference", "The final number does not equal the reference."),
        ("The reply matches the pattern", "The reply does not match the pattern."),
        ("The reply is not a bare list", "The reply is a bare list."),
        ("The reply has no commas", "The reply has commas."),
        ("Contains a date", "The reply does not contain a date."),
        ("The sum equals 24 and uses each number", "It is not true that the sum equals 24 and uses each number."),
        ("Every step is legal", "It is not true that every step is legal."),
        ("Valid JSON", 'The check "Valid JSON" gives false.'),
    ],
)  # fmt: skip
def test_a_reason_is_a_sentence_with_no_double_negative(statement, denial):
    assert opposite(statement) == denial


def test_checks_get_the_reply_unless_they_read_the_whole_output():
    module = Module("def check_long(query, output, context):\n    return len(output) > 9\n")
    passed = []
    for whole in (False, True):
        check = Check(Symbol(module, "check_long"), "", "file", "p", True, True, whole)
        rule = Rule(DecisionList((Step(check, True, 0.5, True, 0.05),), 0.95), 0.5)
        verdict = verify_of(script_for(rule))("q", f"<think>{'Hm. ' * 99}</think>Yes.")
        passed.append((verdict.passed, verdict.covered))
    assert passed == [(False, True), (True, True)]


def test_the_script_stops_quietly_on_a_closed_pipe(tmp_path):
    (tmp_path / "verifier.py").write_text(script_for())
    data = write_jsonl(tmp_path / "data.jsonl", [{"output": "fine"}] * 5000)
    command = [sys.executable, tmp_path / "verifier.py", data]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@given(st.text())
def test_no_task_can_break_out_of_the_docstring(task):
    hostile = script_for(about=[f'Task: {task}"""\nraise SystemExit\\'])
    assert len(ast.parse(hostile.encode()).body) == len(ast.parse(script_for()).body)


def test_the_script_runs_alone_on_the_columns_it_was_learned_from(tmp_path):
    script = tmp_path / "verifier.py"
    script.write_text(
        script_for(columns=Columns(query="prompt", output="Reply", context=("size",)))
    )
    data = write_jsonl(
        tmp_path / "data.jsonl",
        [
            {
                "id": "a",
                "prompt": "q",
                "Reply": [{"role": "assistant", "content": "fine"}],
                "size": 3,
            },
            {"output": "fine", "metadata": {"size": 1}},
            {"prompt": "no reply"},
        ],
    )
    done = subprocess.run(
        [sys.executable, "-I", "-S", script, data], capture_output=True, text=True
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["id"], line["passed"], line["covered"]) for line in lines] == [
        ("a", True, True),
        (2, False, True),
        (3, None, False),
    ]
    assert done.returncode == 1


@pytest.mark.parametrize(("paragraphs", "is_on_top"), [(1, True), (40, False)])
def test_a_long_top_leaves_the_defences_functions_to_the_helpers(paragraphs, is_on_top):
    rule = Rule(SIMPLE.join, 0.5, defences=(DEFENCE,))
    script = script_for(rule, about=["About."] * paragraphs)
    top = script.partition("Below this line")[0]
    assert ("def defence_ok(" in top) == is_on_top and "def defend(" in top
    assert not verify_of(script)("q", "fine", {"size": 3, "ok": False}).passed
