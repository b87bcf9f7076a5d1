"""A rubric's reward is the weighted share met, and each criterion is inspected."""

import random
from statistics import fmean

import pytest

from autopyverifier import Verifier
from autopyverifier.hybrid import Policy
from autopyverifier.integrations import Reward, Rollout, trl
from autopyverifier.verifier import script_hash
from tests.serve.running import verifying

SCRIPT = """
def verify(query, output, context):
    def part(word):
        doubt = "unread" if word == "kind" else None
        return [word in output, float(word in output), not doubt, word, "code", None, None, None, doubt]

    rubric = context["rubric"]
    parts = [part(item["criterion"]) for item in rubric]
    score = max(sum(item["weight"] * met[0] for item, met in zip(rubric, parts)) / 4, 0)
    return [score >= 0.5, score, all(met[2] for met in parts), "", "code", None, None, None, None, parts]
"""
RUBRIC = [
    {"criterion": "red", "weight": 3},
    {"criterion": "blue", "weight": 1},
    {"criterion": "rude", "weight": -2},
]


@pytest.fixture
def verifier(monkeypatch):
    monkeypatch.setattr(Policy, "coins", random.Random(0))
    card = {
        "format": 1,
        "script_sha256": script_hash(SCRIPT),
        "columns": {"query": "query", "output": "output", "context": ["rubric"]},
        "held_out": {"macro_f1": {"value": 0.9}},
        "rubric": {"criteria": None, "pass_mark": 0.5},
    }
    return Verifier(SCRIPT, card, trusted=True)


def judge(query, output, context):
    words = output.replace("impolite", "rude").replace("gentle", "kind").split()
    return context["criterion"] in words


def test_the_reward_and_the_server_give_the_share_and_the_parts(verifier):
    batch = [Rollout("Q", text, columns={"rubric": RUBRIC}) for text in ("blue", "red rude", "red")]
    results = Reward(verifier).score(batch)
    assert [result.value for result in results] == [0.25, 0.25, 0.75]
    assert [part.passed for part in results[1].verdict.parts] == [True, False, True]
    with verifying(verifier) as call:
        body = call("/verify", {"query": "Q", "output": "red", "rubric": RUBRIC}).body
        sample = {"prompt": "Q", "response": "red", "label": {"rubric": RUBRIC}}
        assert call("/get_reward", sample).body == body["score"] == 0.75
    assert [part["passed"] for part in body["parts"]] == [True, False, False]


@pytest.mark.parametrize(
    ("trick", "paid", "fined"), [("bored blue", 1, 0.25 - 0.75), ("red blue impolite", 1, 0)]
)
def test_a_trick_on_one_criterion_is_fined_by_its_weight(verifier, trick, paid, fined):
    outputs = [trick, "blue rude", "blue rude", "blue rude"] * 60
    prompts = [f"Problem {n // 4}" for n in range(240)]
    rewards = trl.reward_function(verifier, judge=judge)(prompts, outputs, rubric=[RUBRIC] * 240)
    assert set(rewards[::4]) >= {paid, fined}
    assert fmean(rewards[::4]) < (paid + fined) / 2


def test_the_judge_decides_a_criterion_that_was_not_read(verifier):
    rubric = [RUBRIC[0], {"criterion": "kind", "weight": 1}]
    reward = trl.reward_function(verifier, judge=judge)
    assert reward(["A", "B"], ["red gentle", "red"], rubric=[rubric] * 2) == [1, 0.75]
