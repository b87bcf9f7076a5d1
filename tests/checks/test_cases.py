"""Near misses and odd notation, put to the verifiers that the public sets teach."""

import json

import pytest

import autopyverifier as apv

pytestmark = pytest.mark.shared

SETS = ["math", "hard_math", "tool_calls", "qa_short", "qa_long", "instructions", "code"]


@pytest.mark.parametrize("name", [*SETS, "refusal", "grounding"])
def test_no_case_is_both_wrong_and_covered(shared, name):
    lines = (shared / "cases" / "comparisons.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["set"] == name]
    verifier = apv.learn(shared / "devsets" / name, allow_exec=name == "code")
    wrong = []
    for case in cases:
        context = {"reference": case.get("reference"), **case.get("metadata", {})}
        verdict = verifier.verify(case["query"], case["output"], context)
        assert not verdict.error, case["id"]
        if verdict.covered and verdict.passed != case["label"]:
            wrong.append(case["id"])
    assert cases and not wrong
