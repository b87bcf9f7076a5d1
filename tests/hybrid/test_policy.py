"""What the one router does for any policy."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import AtRandom, Policy, Recorded
from autopyverifier.integrations import Reward
from autopyverifier.rows import Row
from autopyverifier.verifier import script_hash


def with_card(verifier, **card):
    card["script_sha256"] = script_hash(verifier.script)
    return apv.Verifier(verifier.script, card, trusted=True)


def test_equal_rows_that_arrive_one_at_a_time_are_paid_for_once(dial):
    asked = []
    hybrid = apv.Hybrid(dial, lambda *row: asked.append(row) or True)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: hybrid.verify("q", "0.5"), range(16)))
    assert len(asked) == 1


def test_a_failure_is_not_remembered(dial):
    answers = iter([ConnectionError(), True])

    def judge(*row):
        if (answer := next(answers)) is not True:
            raise answer
        return answer

    hybrid = apv.Hybrid(dial, judge)
    assert hybrid.verify("q", "0.5").error
    assert hybrid.verify("q", "0.5").passed


def test_a_gameable_pass_goes_to_the_judge_in_verify_and_in_a_reward_alike(dial):
    gameable = with_card(dial, gameable=[{"trick": "lists", "rate": 0.5, "example": ""}])
    hybrid = apv.Hybrid(gameable, lambda query, output, context: output < "0.5")
    assert (hybrid.verify("q", "0.95").passed, Reward(hybrid)("q", "0.95")) == (False, 0)
    assert hybrid.verify("q", "0.05").source == "code"


def test_rows_are_weighted_by_their_chance_and_equal_ones_share_a_coin(dial):
    policy = AtRandom(0.25)
    policy.coins = random.Random(0)
    hybrid = apv.Hybrid(dial, lambda *_: False).with_policy(policy)
    cases = hybrid.decide([Row(f"q{n // 2}", "0.95") for n in range(800)])
    assert [case.weight for case in cases[::2]] == [case.weight for case in cases[1::2]]
    assert sum(case.weight for case in cases) == pytest.approx(800, rel=0.2)
    assert hybrid.judge.usage.calls == sum(case.caught for case in cases) / 2


def test_a_policy_may_draw_again(dial):
    class TwoRounds(Policy):
        def run(self, batch):
            batch.cases[0].chance = 1
            if batch.draw()[0].caught:
                for case in batch.cases[:4]:
                    case.chance = 1
                assert len(batch.draw()) == 3

    hybrid = apv.Hybrid(dial, lambda *_: False).with_policy(TwoRounds())
    verdicts = hybrid.verify_many([{"query": f"q{n}", "output": "0.95"} for n in range(9)])
    assert sum(verdict.source == "judge" for verdict in verdicts) == 4


def test_a_function_that_one_output_breaks_is_told_from_one_that_is_down(dial):
    is_down = False

    def judge(query, output, context):
        if is_down or len(output) > 20:
            raise RuntimeError("no")
        return True

    hybrid = apv.Hybrid(dial, judge)
    padded = Row("q", "0.5" + " wait" * 9)
    assert hybrid.decide([padded])[0].judgement.provoked
    assert hybrid.verify("q", "0.5")
    assert hybrid.decide([padded])[0].judgement.provoked
    is_down = True
    assert hybrid.decide([Row("q", "0.4")])[0].judgement.outage


RUBRIC_SCRIPT = """
def verify(query, output, context=None):
    scores = [float(word) for word in output.split()]
    parts = [(score > 0.5, score, not 0.1 < score < 0.9, "") for score in scores]
    return True, 1.0, all(part[2] for part in parts), "", "code", None, None, None, None, parts
"""
RUBRIC = [{"criterion": name, "weight": weight} for name, weight in (("A", 1), ("B", 2), ("C", 1))]


@pytest.fixture
def by_rubric():
    return with_card(apv.Verifier(RUBRIC_SCRIPT), rubric={"criteria": RUBRIC, "pass_mark": 0.5})


def test_only_uncovered_criteria_reach_the_judge(by_rubric):
    asked = []
    hybrid = apv.Hybrid(by_rubric, lambda q, o, context: asked.append(context["criterion"]) or 0)
    verdict = hybrid.verify("q", "0.95 0.6 0.05")
    assert asked == ["B"]
    assert [part.source for part in verdict.parts] == ["code", "judge", "code"]
    assert (verdict.passed, verdict.score, verdict.covered) == (False, 0.25, False)
    assert hybrid.verify("q", "0.95 0.95 0.05").covered


def test_a_budget_and_a_recorded_column_go_by_criterion(by_rubric):
    rows = [{"output": "0.8 0.45 0.7", "seen": "[false, true, false]"}]
    [verdict] = apv.Hybrid(by_rubric, Recorded("seen")).verify_many(rows, max_calls=1)
    assert [part.source for part in verdict.parts] == ["code", "judge", "code"]
    assert verdict.score == 1
