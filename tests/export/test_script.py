"""Any rule's script gives the scores that the search computes for it."""

import ast
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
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
from autopyverifier.rows import Columns
from autopyverifier.search import rule_scores
from autopyverifier.toolkit._finding import found
from autopyverifier.verifier import Verdict
from tests.toy import write_jsonl

MODULE = Module(
    "def measure(context, key):\n    return context.get(key)\n"
    'def check_flag(query, output, context):\n    """The flag is set."""\n    return measure(context, "flag")\n'
    'def check_size(query, output, context):\n    return measure(context, "size")\n'
    'def check_ok(query, output, context):\n    """It is fair."""\n    return measure(context, "ok")\n'
)
FLAG = Check(Symbol(MODULE, "check_flag"), "The flag is set.", "file", "p", True)
SIZE = Check(Symbol(MODULE, "check_size"), "", "file", "p", False)
OK = Check(Symbol(MODULE, "check_ok"), "It is fair.", "file", "p", True)
DEFENCE = Defence(Step(OK, True, 0.5, False, 0), confirmed=True)
SIMPLE = Rule(DecisionList((Step(SIZE, True, 2, False, 0.05),), 0.95), 0.5)

checks = st.sampled_from([FLAG, SIZE])
points = st.integers(-400, 400).map(lambda n: n / 100)
scores = st.integers(1, 99).map(lambda n: n / 100)
steps = st.builds(
    Step, checks, st.booleans(), st.sampled_from([0.5, 1.06, np.inf]), st.booleans(), scores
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
    familiar = Familiar(lengths=(2, 20), needs=needs)
    return render_script(rule, Thresholds(0.1, 0.9), familiar, columns or Columns(), about)


def verify_of(script):
    namespace = {"__name__": "verifier"}
    exec(script, namespace)
    return namespace["verify"]


@settings(max_examples=25)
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


FAILS_FLAG = Step(FLAG, True, 0.5, True, 0.05)
BOTH = DecisionList((FAILS_FLAG, Step(SIZE, True, 2, False, 0.08)), 0.95)


def test_every_failed_check_is_named_and_no_other():
    verify = verify_of(script_for(Rule(BOTH, 0.5, defences=(DEFENCE,))))
    both = verify("q", "out", {"flag": False, "size": 1.5})
    assert both.reason == "The flag is set: no. check_size: 1.5."
    assert both.failed == ("The flag is set", "check_size")
    assert verify("q", "out", {"flag": True, "size": 3, "ok": False}).reason == "It is fair: no."
    assert verify("q", "out", {"flag": True, "size": 3, "ok": True}).failed == ()


def test_a_pass_has_none_of_a_failures_wording():
    either = DecisionList((Step(OK, False, 0.5, False, 0.99), FAILS_FLAG), 0.9)
    verdict = verify_of(script_for(Rule(either, 0.5)))("q", "out", {"flag": True, "ok": False})
    assert (verdict.passed, verdict.reason) == (True, "The flag is set: yes.")


@pytest.mark.parametrize(
    ("finding", "reason", "shown"),
    [
        (found(False, 17.0, "42"), "Read 17, expected 42.", ("17", "42")),
        (found(False, 3, 1, "days"), "`days` is 3, expected 1.", ("3", "1")),
        (found(False, None, 0, "days"), "`days` is nothing, expected 0.", (None, "0")),
    ],
)
def test_a_verdict_says_what_was_read_and_expected(finding, reason, shown):
    verdict = verify_of(script_for(Rule(BOTH, 0.5)))("q", "out", {"flag": finding, "size": 3})
    assert (verdict.reason, (verdict.read, verdict.expected)) == (reason, shown)
    assert verdict.failed == ("The flag is set",)


@pytest.mark.parametrize(
    ("options", "output", "flag", "size", "doubt"),
    [
        ({}, "out", True, 3, None),
        ({}, "out", True, None, "unread"),
        ({}, "x" * 99, None, 3, "unread"),
        ({}, "x" * 99, False, 3, "unfamiliar"),
        ({"optional": (SIZE,)}, "out", True, None, None),
        ({"optional": (FLAG, SIZE)}, "out", None, 3, "unread"),
        ({"seen": {OK: (None,)}}, "out", True, 3, "unfamiliar"),
        ({"seen": {OK: (True,)}}, "out", True, 3, None),
        ({"join": DecisionList((FAILS_FLAG,), 0.7)}, "out", True, 3, "unsure"),
        ({"join": DecisionList((), 0.95)}, "out", True, 3, "unread"),
    ],
)
def test_a_row_is_covered_exactly_when_it_has_no_doubt(options, output, flag, size, doubt):
    verify = verify_of(script_for(Rule(**{"join": BOTH, "pass_at": 0.5, **options})))
    verdict = verify("q", output, {"flag": flag, "size": size, "ok": True})
    assert (verdict.doubt, verdict.covered) == (doubt, doubt is None)
    assert verdict._fields == Verdict._fields


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32-be", "cp1251", "shift_jis"])
def test_the_script_names_a_file_that_is_not_utf_8(tmp_path, encoding):
    (tmp_path / "verifier.py").write_text(script_for())
    output = "Ответ" if encoding in ("cp1251", "shift_jis") else "fine"
    (tmp_path / "data.jsonl").write_text(f'{{"output": "{output}"}}\n', encoding=encoding)
    command = [sys.executable, "-I", "-S", "verifier.py", "data.jsonl"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and "not UTF-8" in done.stderr


@pytest.mark.parametrize("confirmed", [True, False])
def test_a_defence_that_no_label_confirms_gives_an_uncovered_fail(confirmed):
    rule = Rule(SIMPLE.join, 0.5, defences=(Defence(DEFENCE.step, confirmed),))
    verify = verify_of(script_for(rule))
    assert verify("q", "out", {"size": 3, "ok": False})[:3] == (False, 0, confirmed)
    assert verify("q", "out", {"size": 1, "ok": False})[:3] == (False, 0.05, True)
    assert verify("q", "out", {"size": 3, "ok": True})[:3] == (True, 0.95, True)


def test_checks_get_the_reply_unless_they_read_the_whole_output():
    module = Module("def check_long(query, output, context):\n    return len(output) > 9\n")
    passed = []
    for whole in (False, True):
        check = Check(Symbol(module, "check_long"), "", "file", "p", True, whole)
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


@settings(max_examples=10)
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


def test_all_that_was_written_for_the_task_stands_above_the_line():
    module = Module(
        "from autopyverifier.toolkit import is_missing, cell\n"
        "BLANK = is_missing('')\n"
        "def grade(context): return cell(context, 'a.b') == BLANK\n"
        "RULES = [grade]\n"
        "def check_rules(query, output, context): return all(rule(context) for rule in RULES)\n"
    )
    check = Check(Symbol(module, "check_rules"), "", "model", "p", True)
    script = script_for(Rule(DecisionList((Step(check, True, 0.5, True, 0.05),), 0.95), 0.5))
    top, _, rest = script.partition("Below this line")
    assert all(name in top for name in ("BLANK =", "RULES =", "'a.b'", "def decide("))
    assert "def cell(" in rest and "def verify(" in rest
    assert verify_of(script)("q", "fine", {"a": {"b": True}}).passed


def test_a_term_that_need_not_apply_does_not_decide_where_it_does_not():
    terms = (Term(FLAG, (0, 1), (0, 3), 0), Term(SIZE, (0, 10), (0, 2), 1))
    verify = verify_of(script_for(Rule(Scorecard(terms, -1), 0.5, optional=(SIZE,))))
    verdict = verify("q", "out", {"flag": True, "size": None})
    assert (verdict.score, verdict.covered) == (0.9526, True)
