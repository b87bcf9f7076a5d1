"""The smaller layers, called as their frameworks call them. test_frameworks.py has the real ones."""

import asyncio
import inspect
import json
import pickle

import pytest

from autopyverifier import InputError
from autopyverifier.integrations import dspy, openrlhf, promptfoo, verifiers, verl
from tests.integrations.rollouts import QUERY, RIGHT, VAGUE, WRONG, down, echo

FACTORIES = [
    verl.reward_function,
    openrlhf.reward_function,
    verifiers.reward_function,
    promptfoo.assertion,
    dspy.metric,
]


class Example(dict):
    def inputs(self):
        return {"question": self["question"]}


@pytest.mark.parametrize("factory", FACTORIES)
def test_each_pickles_and_refuses_to_skip(factory):
    assert pickle.loads(pickle.dumps(factory(echo()))).reward("q", "good") == 1
    with pytest.raises(InputError, match="cannot leave a row without a reward"):
        factory(echo(), on_judge_error="skip")


def test_verl_gets_the_same_keys_and_a_number_on_every_row():
    function = verl.reward_function(echo(), judge=down)
    extra = {"num_turns": None, "tool_log": [(1, 2, 3)]}
    replies = [function("set", text, "1", extra) for text in ("good", "bad", "good?", "crash")]
    assert [reply["score"] for reply in replies] == [1, 0, 1, 0]
    assert len({tuple(reply) for reply in replies}) == 1


def test_verl_is_configured_by_its_reward_kwargs(toy_folder, verifier, server):
    settings = {"verifier": toy_folder, "judge": "fake", "dense": True}
    reply = verl.compute_score("set", VAGUE, "150", {"question": QUERY}, **settings)
    guess = verifier.verify(QUERY, VAGUE, {"reference": "150"}).score
    assert (reply["score"], reply["judge_share"]) == pytest.approx(((2 + guess) / 3, 1))
    assert QUERY in server.requests[0].text
    with pytest.raises(InputError, match="Name the verifier's folder"):
        verl.compute_score("set", RIGHT, "150")
    with pytest.raises(InputError, match="dens: Extra"):
        verl.compute_score("set", RIGHT, "150", verifier=toy_folder, dens=True)


@pytest.mark.parametrize(("transcript", "value"), [(False, 0), (True, 1)])
def test_verifiers_rewards_the_last_reply_or_the_transcript(transcript, value):
    function, state = verifiers.reward_function(echo(), transcript=transcript), {}
    turns = [("assistant", "good"), ("assistant", "bad"), ("tool", "good")]
    completion = [{"role": role, "content": content} for role, content in turns]
    assert asyncio.run(function(prompt="q", completion=completion, state=state)) == value
    assert {m.__name__: m(state) for m in function.metrics}["verifier/pass_rate"] == value
    assert not any(name.endswith("s") for name in inspect.signature(function).parameters)


def test_verifiers_empty_answer_is_a_missing_reference(verifier):
    state = {"input": {"prompt": QUERY, "answer": ""}}
    with pytest.raises(InputError, match="needs 'reference'"):
        asyncio.run(verifiers.reward_function(verifier)(None, QUERY, RIGHT, "", {}, state))


def test_promptfoo_fails_a_dense_fail_and_a_failed_judge_call(verifier):
    check = promptfoo.assertion(verifier, judge=down, dense=True)
    context = {"prompt": QUERY, "vars": {"reference": "150"}}
    right, wrong, vague = (check(output, context) for output in (RIGHT, WRONG, VAGUE))
    assert (right["pass"], wrong["pass"], vague["pass"]) == (True, False, False)
    assert wrong["score"] > vague["score"] == 0
    assert vague["reason"].startswith("No verdict")


@pytest.mark.parametrize(
    ("prompt", "query"), [('[{"role": "user", "content": "Why"}]', "Why"), ("[1, 2]", "[1, 2]")]
)
def test_promptfoo_chat_prompts_become_text(prompt, query):
    assert json.loads(promptfoo.assertion(echo())("o", {"prompt": prompt})["reason"])[0] == query


def test_dspy_gets_a_number_or_with_a_trace_a_bool(verifier):
    metric, example = dspy.metric(verifier, dense=True), Example(question=QUERY, reply="150")
    assert 0 < metric(example, {"reasoning": "150", "reply": WRONG}) < 1 / 3
    assert metric(example, {"reply": WRONG}, []) is False
    assert metric(example, {"reply": RIGHT}, []) is True
    two = {"reply": RIGHT, "note": ""}
    assert dspy.metric(verifier, output="reply")(example, two) == 1
    with pytest.raises(InputError, match="Name the one to verify"):
        metric(example, two)


def test_verl_opens_an_adaptive_hybrid_from_its_reward_kwargs(toy_folder, tmp_path):
    (tmp_path / "judge.py").write_text("def never(query, output, context):\n    return False\n")
    settings = {"verifier": toy_folder, "judge": f"{tmp_path}/judge.py:never", "window": 200}
    row = ("set", RIGHT, "150", {"question": QUERY})
    reply = verl.compute_score(*row, adapt=tmp_path / "state", **settings)
    assert (reply["score"], reply["judge_share"], reply["version"]) == (0, 1, 1)
    with pytest.raises(InputError, match="window is for an adaptive hybrid"):
        verl.compute_score(*row, **settings)
