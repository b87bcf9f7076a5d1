import threading

import pytest

from autopyverifier import InputError, RunError
from autopyverifier.integrations import step_rewards
from autopyverifier.judge import Judge
from tests.fakes import error, scoring

STEPS = ["at 0.2", "at 0.7", "at 0.5"]
answer = scoring(lambda output, request: float(output.split()[-1]))


def second_step(fault):
    is_second = lambda request: "0.7" in request.text and "0.5" not in request.text  # noqa: E731
    return lambda request: (fault if is_second(request) else answer)(request)


def test_each_step_earns_its_change_in_the_score(server, hybrid):
    server.handler = answer
    assert step_rewards(hybrid, "Go.", STEPS) == pytest.approx([0.2, 0.5, -0.2])
    assert step_rewards(hybrid.judge, "Go.", []) == []


def test_a_failed_step_gets_none_and_the_sum_is_kept(server, caplog):
    server.handler = second_step(lambda _: error(400, "This request is not allowed."))
    assert step_rewards(Judge("fake"), "Go.", STEPS) == pytest.approx([0.2, None, 0.3])
    assert "1 of 3 steps have no score" in caplog.text
    with pytest.raises(RunError, match="not allowed"):
        step_rewards(Judge("fake"), "Go.", STEPS, on_judge_error="raise")


def test_a_judge_that_hangs_is_given_up(server):
    release = threading.Event()
    server.handler = lambda request: release.wait() and answer(request)
    try:
        assert step_rewards(Judge("fake"), "Go.", STEPS, judge_timeout=0.1) == [None] * 3
    finally:
        release.set()


def test_wrong_arguments_are_refused(hybrid):
    with pytest.raises(InputError, match="needs a Judge or a Hybrid"):
        step_rewards(hybrid.verifier, "Go.", STEPS)
    with pytest.raises(InputError, match="steps must be a list"):
        step_rewards(hybrid, "Go.", "one step")
