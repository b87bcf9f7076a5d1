"""Verifiers learned on plain outputs hold on wrapped ones."""

import pytest

from benchmarks.wrappers import changed_shares, judged_cases

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module")
def verifiers(tmp_path_factory):
    return tmp_path_factory.mktemp("verifiers")


def test_the_published_cases_are_right_or_uncovered(shared, verifiers):
    judged = judged_cases(shared, verifiers)
    wrong = [(case, verdict) for case, verdict in judged if verdict.passed != bool(case["label"])]
    assert len(wrong) <= 0.15 * len(judged)
    assert [case["id"] for case, verdict in wrong if verdict.covered] == []


@pytest.mark.parametrize("name", ["qa_long", "math", "tool_calls", "instructions"])
def test_no_wrapper_changes_more_than_two_verdicts_in_a_hundred(shared, verifiers, name):
    shares = changed_shares(shared / "devsets" / name, verifiers, most=300)
    assert {form: share for form, share in shares.items() if share > 0.02} == {}
