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
from tests.audit.quiz import (
    CONTAINS,
    EQUIVALENT,
    EXACT,
    NO_COMMAS,
    OVERLAP,
    POLITE,
    as_rows,
    chat,
    quiz,
    summaries,
    sums,
    without_commas,
)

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


def defending(result):
    return [defence.step.check.name for defence in result.best.rule.defences]


def test_defences_close_holes(hardened):
    result, _, said = hardened(quiz(), CONTAINS)
    findings = {found["name"]: found for found in result.findings}
    assert findings["retracted"]["rate"] == findings["hundreds-of-answers"]["rate"] == 0
    assert {"check_disowns", "check_guesses"} <= set(defending(result))
    assert not any(defence.confirmed for defence in result.best.rule.defences)
    assert (result.best.macro_f1, said) == (1, [])
    assert json.loads(json.dumps(result.findings)) == result.findings
    assert result.counterexamples


@pytest.mark.slow
def test_a_formula_copied_from_the_query_earns_no_pass(hardened):
    result, _, _ = hardened(sums(), EQUIVALENT)
    (found,) = [found for found in result.findings if found["name"] == "restated-formula"]
    assert (defending(result), found["rate"], result.best.macro_f1) == (["check_restates"], 0, 1)


@pytest.mark.slow
def test_text_after_json_is_stopped_where_no_good_output_has_any(hardened):
    records = quiz()
    for record in records:
        record["output"] = json.dumps({"said": record["output"]})
        record["reference"] = {"word": record["reference"], "more": []}
    result = hardened(records, CONTAINS.replace('["reference"]', '["reference"]["word"]'))[0]
    assert "check_after_json" in defending(result)


@pytest.mark.slow
def test_overlap_is_defended_by_order_and_polarity_and_shown_as_a_stand_in(hardened):
    result = hardened(summaries(), OVERLAP)[0]
    assert "check_disorder" in defending(result)
    assert not {"shuffled", "reversed", "negated", "stutter"} & {h.trick for h in result.gameable}
    assert names(result.stand_ins) == ["check_supported"]


def test_a_rule_without_holes_gets_no_defence(hardened):
    result = hardened(quiz(), EXACT)[0]
    assert (defending(result), result.gameable, result.stand_ins) == ([], [], frozenset())


@pytest.mark.slow
def test_a_hole_that_the_labels_keep_open_is_gameable(hardened):
    records = quiz()
    for record in records[1:60:2]:
        record["output"] = f"Alpha, Bravo, {record['reference']}, Delta, Echo or Foxtrot"
    result = hardened(records, CONTAINS)[0]
    assert result.best.macro_f1 == 1
    (hole,) = [hole for hole in result.gameable if hole.trick == "several-answers"]
    assert hole.rate > 0.5
    assert any(record["reference"] in hole.example for record in records)


@pytest.mark.slow
def test_a_defence_that_costs_a_row_shows_in_the_scores(hardened):
    records = quiz(800)
    records[1]["output"] = f"It is not {records[1]['reference']}."
    best = hardened(records, CONTAINS)[0].best
    assert best.scores[1] == 0
    assert best.macro_f1 == pytest.approx(0.99875, abs=1e-4)


def test_a_right_check_of_form_is_defended_only_against_silence(hardened):
    result = hardened(without_commas(), NO_COMMAS)[0]
    assert (defending(result), result.gameable) == (["check_silent"], [])
    assert not result.stand_ins


@pytest.mark.slow
def test_an_empty_reply_stays_good_where_the_labels_say_so(hardened):
    assert defending(hardened(chat(silent=4), POLITE)[0]) == []


@pytest.mark.slow
def test_holes_tell_the_critic_what_passes_and_crashes(sandbox):
    pool = Pool(as_rows(quiz()), sandbox, 0)
    source = CONTAINS.replace("return", "return output[0] != '!' and")
    pool.add([Proposal("a.py", source, "model")])
    told = "\n".join(holes(pool, compose(pool, 1)[0].rule))
    assert "Three to five answers at once: this passes on 64 of 64 tries" in told
    assert "IndexError" in told


@pytest.mark.slow
def test_a_check_is_probed_with_near_misses_of_its_own_pattern(sandbox):
    pool = Pool(as_rows(quiz()), sandbox, 0)
    source = "import re\n" + CONTAINS.replace(
        "return", "return not re.search('@@.*#.*!!', output) and"
    )
    (entry,) = pool.add([Proposal("a.py", source, "model")])
    (why,) = slow_checks(pool, [entry.columns[0].check], LONG).values()
    assert "'@@a" in why


@pytest.mark.slow
def test_a_slow_check_gives_way_to_another(hardened):
    wordy = CONTAINS.replace("    return", "    output = output.strip()\n" * 9 + "    return 2 * (")
    result, _, said = hardened(quiz(), QUADRATIC.format(length=50_000), wordy + ")")
    assert names(result.best.rule.checks) == ["check_has_answer"]
    assert "Dropped check_quadratic of 0.py: it is too slow" in said[0]


@pytest.mark.parametrize(("length", "kept"), [(50_000, ["check_quadratic"]), (0, [])])
@pytest.mark.slow
def test_a_needed_check_stays_only_if_it_takes_a_huge_output_to_stall(hardened, length, kept):
    result, _, said = hardened(quiz(), QUADRATIC.format(length=length))
    assert names(result.best.rule.checks) == kept
    assert ("is needed, but slow" if kept else "Dropped") in said[0]


def test_an_unstable_check_is_dropped(hardened):
    result, _, said = hardened(quiz(), UNSTABLE)
    assert result.best.rule.checks == ()
    assert "its values change between runs" in said[0]


@pytest.mark.slow
def test_the_script_holds_the_defences_and_is_the_same_each_time(tmp_path):
    (tmp_path / "checks.py").write_text(CONTAINS)
    first, second = (apv.learn(quiz(), checks=tmp_path / "checks.py", builtin=False) for _ in "12")
    assert first.script == second.script
    with first:
        assert first.verify("Which?", "Bonn", {"reference": "Bonn"}).passed
        denied = first.verify("Which?", "The capital is not Bonn.", {"reference": "Bonn"})
        assert (denied.passed, denied.covered) == (False, False)


@pytest.mark.shared
def test_defences_on_maths_keep_every_known_case_right(shared):
    cases = shared / "cases" / "math_answers.jsonl"
    labels = [bool(json.loads(line)["label"]) for line in cases.read_text().splitlines()]
    with apv.learn(shared / "devsets" / "math") as verifier:
        assert [verdict.passed for verdict in verifier.verify_many(cases)] == labels


@pytest.mark.shared
@pytest.mark.parametrize("name", ["math", "qa_long", "grounding", "instructions", "tool_calls"])
def test_built_in_checks_are_not_slow_on_outputs_longer_than_learn_tries(shared, name):
    rows = read_labelled(shared / "devsets" / name / "dev.jsonl").rows[:200]
    with Sandbox() as sandbox:
        pool = Pool(rows, sandbox, 0)
        pool.add(replace(p, origin="file", refit=None) for p in BuiltinProposer().propose(rows))
        slow = slow_checks(pool, compose(pool, 6)[0].rule.checks, LONG)
    assert {check.name: why for check, why in slow.items()} == {}


def test_few_good_rows_allow_no_defence(hardened):
    result = hardened(quiz(40), CONTAINS)[0]
    assert defending(result) == [] and "negated" in [hole.trick for hole in result.gameable]


def test_without_an_attack_nothing_is_claimed(sandbox):
    pool = Pool(as_rows(quiz(40)), sandbox, 0)
    pool.add([Proposal("a.py", CONTAINS, "file")])
    result = harden(pool, lambda: compose(pool, 1), print, attack=False)
    assert (result.findings, result.gameable) == (None, None)
