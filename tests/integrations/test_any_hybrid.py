"""A bare reward has no routing of its own, and does each piece of work once."""

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Recorded
from autopyverifier.integrations import Reward, Rollout, _rollouts, trl
from tests.integrations.rollouts import QUERY, echo, rollouts


def is_reference(query, output, context):
    return output == context["reference"]


def test_an_adaptive_hybrid_keeps_its_own_policy_and_metrics(tmp_path):
    logged = {}
    batch = {"prompts": ["q", "q"], "completions": ["4", "good"], "reference": ["4", "4"]}
    with apv.AdaptiveHybrid(is_reference, tmp_path, relearn="off") as hybrid:
        function = trl.reward_function(hybrid)
        assert function(**batch, log_metric=logged.__setitem__) == [1, 0]
        assert logged["verifier/precision"] == function.reward.stats["precision"] == 1


def test_columns_are_resolved_once_and_the_code_runs_once_a_row(monkeypatch):
    verifier, ran, resolved = echo(), [], []
    engine, reader = verifier._engine(), _rollouts.RowReader
    one = engine.one
    monkeypatch.setattr(_rollouts, "_READERS", {})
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


def test_it_agrees_with_the_hybrid_on_a_gameable_pass(gameable):
    hybrid = apv.Hybrid(gameable, is_reference)
    outputs = ("good", "bad", "good?")
    verdicts = [hybrid.verify(QUERY, output, {"reference": "150"}) for output in outputs]
    assert [each.verdict for each in Reward(hybrid).score(rollouts(*outputs))] == verdicts
    assert [verdict.source for verdict in verdicts] == ["judge", "code", "judge"]
