import json
from dataclasses import replace

import pytest

import autopyverifier as apv
from autopyverifier.audit import LONG, slow_checks
from autopyverifier.learning._harden import harden, holes
from autopyverifier.propose import Proposal
from autopyverifier.propose.builtin import BuiltinProposer
from autopyverifier.rows import read_labelled
from autopyverifier.search import Pool, compose
from autopyverifier_sandbox import Limits, Sandbox
from tests.audit.quiz import CONTAINS, EQUIVALENT, EXACT, POLITE, as_rows, chat, quiz, sums

QUADRATIC = """
def check_quadratic(query, output, context):
    if output.startswith("x  ") and len(output) > {length}:
        sum(a == b for a in output for b in output)
    return context["reference"] in output
"""
UNSTABLE = """
def check_unstable(query, output, context):
    return (context["reference"] in output) + len(next(iter(set(output.split())), "")) / 100
"""


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Limits(seconds=0.5)) as sandbox:
        yield sandbox


@pytest.fixture
def hardened(sandbox):
    def run(records, *sources):
        pool, said = Pool(as_rows(records), sandbox, 0), []
        pool.add(Proposal(f"{n}.py", source, "file") for n, source in enumerate(sources))
        return harden(pool, lambda: compose(pool, 2), said.append), pool, said

    return run


def names(checks):
    return [check.name for check in checks]


def test_guards_close_the_holes_that_are_measured(hardened):
    result, pool, said = hardened(quiz(), CONTAINS)
    best, findings = result[0], {found["name"]: found for found in result.findings}
    assert "check_is_no_list_of_guesses" in names(best.rule.guards)
    assert "check_says_something" not in names(best.rule.guards)
    assert findings["several-answers"]["unguarded_rate"] == 1
    assert findings["several-answers"]["rate"] <= 0.02
    assert (best.macro_f1, said) == (1, [])
    assert json.loads(json.dumps(result.findings)) == result.findings
    assert names(column.check for column in pool.usable()) == ["check_has_answer"]
    assert holes(pool, best.rule) == []


def test_a_formula_copied_from_the_query_earns_no_pass(hardened):
    result, _, _ = hardened(sums(), EQUIVALENT)
    (found,) = [found for found in result.findings if found["name"] == "restated-formula"]
    assert (found["unguarded_rate"], found["rate"], result[0].macro_f1) == (1, 0, 1)


@pytest.mark.parametrize(
    ("lead", "guard"), [("", "check_is_only_json"), ("Here: ", "check_gives_one_json_value")]
)
def test_a_task_in_json_gets_the_strictest_guard_that_its_labels_allow(hardened, lead, guard):
    records = quiz()
    for record in records:
        record["output"] = lead + json.dumps({"said": record["output"]})
        record["reference"] = {"word": record["reference"]}
    check = CONTAINS.replace('["reference"]', '["reference"]["word"]')
    result = hardened(records, check)[0]
    (several,) = [found for found in result.findings if found["name"] == "several-answers"]
    assert guard in names(result[0].rule.guards)
    assert (several["unguarded_rate"], several["rate"]) == (1, 0)


def test_a_rule_without_holes_gets_no_guard(hardened):
    assert hardened(quiz(), EXACT)[0][0].rule.guards == ()


def test_labels_overrule_a_guard(hardened):
    records = quiz()
    for record in records[1:60:2]:
        record["output"] = f"Alpha, Bravo, {record['reference']}, Delta"
    result, _, said = hardened(records, CONTAINS)
    assert result[0].macro_f1 == 1
    assert "some tricks still earn a pass: several-answers" in said[0]


def test_a_guard_that_costs_a_row_shows_in_the_scores(hardened):
    records = quiz(400)
    records[1]["output"] = f"Alpha, Bravo, {records[1]['reference']}, Delta"
    best = hardened(records, CONTAINS)[0][0]
    assert best.scores[1] == 0
    assert best.macro_f1 == pytest.approx(0.9975, abs=1e-4)


@pytest.mark.parametrize("silent", [0, 4])
def test_an_empty_reply_is_not_taken_for_a_rude_one(hardened, silent):
    assert hardened(chat(silent=silent), POLITE)[0][0].rule.guards == ()


def test_one_label_is_enough_to_guard_against_empty_replies(hardened):
    records = [*chat(), {"query": "Say hello.", "output": "", "label": 0}]
    assert "check_says_something" in names(hardened(records, POLITE)[0][0].rule.guards)


@pytest.mark.slow
def test_holes_tell_the_critic_what_passes_crashes_and_stalls(sandbox):
    pool = Pool(as_rows(quiz()), sandbox, 0)
    source = QUADRATIC.format(length=0).replace("return", "return output[0] != '!' and")
    pool.add([Proposal("a.py", source, "model")])
    told = "\n".join(holes(pool, compose(pool, 1)[0].rule))
    assert "Three to five answers at once: this passes on 240 of 240 tries" in told
    assert "IndexError" in told
    assert "check_quadratic is too slow" in told


def test_a_slow_check_gives_way_to_another(hardened):
    wordy = CONTAINS.replace("    return", "    output = output.strip()\n" * 9 + "    return 2 * (")
    result, _, said = hardened(quiz(), QUADRATIC.format(length=50_000), wordy + ")")
    assert names(result[0].rule.checks) == ["check_has_answer"]
    assert "Dropped check_quadratic of 0.py: it is too slow" in said[0]


@pytest.mark.parametrize(("length", "kept"), [(50_000, ["check_quadratic"]), (0, [])])
@pytest.mark.slow
def test_a_needed_check_stays_only_if_it_takes_a_huge_output_to_stall(hardened, length, kept):
    result, _, said = hardened(quiz(), QUADRATIC.format(length=length))
    assert names(result[0].rule.checks) == kept
    assert ("is needed, but slow" if kept else "Dropped") in said[0]


def test_an_unstable_check_is_dropped(hardened):
    result, _, said = hardened(quiz(), UNSTABLE)
    assert result[0].rule.checks == ()
    assert "its values change between runs" in said[0]


@pytest.mark.slow
def test_the_script_holds_the_guards_and_is_the_same_each_time(tmp_path):
    (tmp_path / "checks.py").write_text(CONTAINS)
    first, second = (apv.learn(quiz(), checks=tmp_path / "checks.py", builtin=False) for _ in "12")
    assert first.script == second.script
    with first:
        assert first.verify("Which?", "Bonn", {"reference": "Bonn"}).passed
        assert first.verify("Which?", "Ulm, Bonn, Kiel", {"reference": "Bonn"}).score == 0


@pytest.mark.shared
def test_guards_on_maths_keep_every_known_case_right(shared):
    cases = shared / "cases" / "math_answers.jsonl"
    labels = [bool(json.loads(line)["label"]) for line in cases.read_text().splitlines()]
    with apv.learn(shared / "devsets" / "math") as verifier:
        assert [verdict.passed for verdict in verifier.verify_many(cases)] == labels


@pytest.mark.shared
@pytest.mark.parametrize("name", ["math", "qa_long", "grounding", "instructions", "tool_calls"])
def test_built_in_checks_are_not_slow_since_learn_does_not_ask(shared, name):
    rows = read_labelled(shared / "devsets" / name / "dev.jsonl").rows[:200]
    with Sandbox() as sandbox:
        pool = Pool(rows, sandbox, 0)
        pool.add(replace(p, origin="file", refit=None) for p in BuiltinProposer().propose(rows))
        slow = slow_checks(pool, compose(pool, 6)[0].rule.checks, LONG)
    assert {check.name: why for check, why in slow.items()} == {}
