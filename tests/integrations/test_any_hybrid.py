"""Rewards and the server use only what `BaseHybrid` offers, and do each piece of work once."""

from types import SimpleNamespace

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import BaseHybrid, Recorded, Routed, run_code
from autopyverifier.integrations import Reward, Rollout, _rollouts, openrlhf, trl, verl
from tests.integrations.rollouts import QUERY, echo, rollouts
from tests.serve.running import verifying


class Changing(BaseHybrid):
    """Asks the judge about everything until it is given a verifier."""

    verifier = None

    def decide(self, rows, calls):
        if self.verifier:
            return [Routed(code, code) for code in run_code(self.verifier, rows)]
        return [Routed(each.verdict, None, each.verdict) for each in calls.ask(rows)]

    def metrics(self):
        return {"version": 2.0 if self.verifier else 1.0}


def is_reference(query, output, context):
    return output == context["reference"]


def test_a_hybrid_that_changes_serves_each_framework_with_its_own_metrics():
    hybrid, logged = Changing(is_reference), {}
    function = trl.reward_function(hybrid)
    batch = {"prompts": ["q", "q"], "completions": ["4", "good"], "reference": ["4", "4"]}
    assert function(**batch, log_metric=logged.__setitem__) == [1, 0]
    assert (logged["verifier/version"], logged["verifier/judge_share"]) == (1, 1)
    assert verl.reward_function(hybrid)("sums", "4", "4")["version"] == 1
    assert openrlhf.reward_function(hybrid)(["q4"], ["q"], ["4"])["extra_logs"]["version"] == [1]
    hybrid.verifier = echo()
    assert function(**batch) == [0, 1]
    assert function.reward.stats["version"] == 2
    assert "version" in function.reward.metric_names


def test_with_no_verifier_a_failed_call_has_no_guess_to_fall_back_on():
    reward = Reward(Changing(lambda *_: None), on_judge_error="guess")
    [result] = reward.score(rollouts("good"))
    assert (result.value, result.metrics["judge_errors"]) == (0, 1)


def test_the_server_reports_its_metrics():
    hybrid = Changing(is_reference)
    with verifying(SimpleNamespace(verifier=hybrid)) as call:
        assert call("/verify", {"output": "4", "reference": "4"}).body["passed"]
        assert call.metric("autopyverifier_hybrid_version") == 1
        hybrid.verifier = echo()
        assert call.metric("autopyverifier_hybrid_version") == 2


def test_columns_are_resolved_once_and_the_code_runs_once_a_row(monkeypatch):
    verifier, ran, resolved = echo(), [], []
    engine, reader = verifier._engine(), _rollouts.RowReader
    one = engine.one
    monkeypatch.setattr(engine, "one", lambda row: ran.append(row[1]) or one(row))
    monkeypatch.setattr(_rollouts, "RowReader", lambda *given: resolved.append(1) or reader(*given))
    reward = Reward(apv.Hybrid(verifier, is_reference), spot_check=1)
    reward.score(rollouts("good", "good?"))
    reward.score(rollouts("bad?"))
    assert (ran, len(resolved)) == (["good", "good?", "bad?"], 1)


def test_equal_outputs_keep_their_own_recorded_scores():
    reward = Reward(apv.Hybrid(echo(), Recorded("seen")))
    batch = [Rollout(QUERY, "good?", columns={"seen": seen}) for seen in (1, 0)]
    assert [result.value for result in reward.score(batch)] == [1, 0]


@pytest.fixture
def gameable():
    verifier = echo()
    verifier.card["gameable"] = [{"trick": "praise", "rate": 0.9, "example": "good"}]
    return verifier


def test_a_gameable_verifier_is_warned_of(gameable, caplog):
    assert Reward(gameable)(QUERY, "good") == 1
    assert "is gameable: 90% of wrong outputs pass (praise)" in caplog.text


def test_its_passes_go_to_the_judge_in_a_reward_alone(gameable, caplog):
    hybrid = apv.Hybrid(gameable, is_reference)
    results = Reward(hybrid).score(rollouts("good", "bad"))
    assert [(each.value, each.verdict.source) for each in results] == [(0, "judge"), (0, "code")]
    assert "passes go to the judge" in caplog.text
    assert hybrid.verify(QUERY, "good").covered
