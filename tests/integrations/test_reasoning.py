"""A rollout that is cut off in mid-thought earns nothing, though the prompt holds its first tag."""

import asyncio
from types import SimpleNamespace

import pytest

from autopyverifier.integrations import ms_swift, nemo_gym, openrlhf, slime, trl, verl
from tests.integrations.rollouts import QUERY, RIGHT

DONE = f"Let me add.</think>{RIGHT}"
CHAT = [{"role": "user", "content": QUERY}]
RENDERED = f"<|im_start|>user\n{QUERY}<|im_end|>\n<|im_start|>assistant\n"


def from_trl(function, outputs, prompt=CHAT, **more):
    completions = [[{"role": "assistant", "content": output}] for output in outputs]
    count = len(outputs)
    return function([prompt] * count, completions, reference=["150"] * count, **more)


@pytest.mark.parametrize(
    ("ending", "rewards"),
    [("<think>\n", [0, 1]), ("◁think▷", [0, 1]), ("<think>\n\n</think>\n\n", [1, 1]), ("", [1, 1])],
)
def test_the_rendered_prompt_decides(verifier, ending, rewards):
    prompt = RENDERED + ending
    function = openrlhf.reward_function(verifier)
    assert (
        function([prompt + RIGHT, prompt + DONE], [prompt] * 2, ["150"] * 2)["rewards"] == rewards
    )
    function = trl.reward_function(verifier)
    assert from_trl(function, [RIGHT, DONE], prompt, query=[QUERY] * 2) == rewards


def test_other_rollouts_show_it_and_that_is_remembered(verifier):
    function = trl.reward_function(verifier, dense=True, judge=lambda *_: True)
    assert from_trl(function, [RIGHT, DONE, RIGHT])[::2] == [0, 0]
    assert from_trl(function, [RIGHT, RIGHT]) == [0, 0]
    singly = verl.reward_function(verifier)
    assert [singly("set", text, "150")["score"] for text in (DONE, RIGHT, DONE)] == [1, 0, 1]


def test_reasoning_that_the_trainer_has_parsed_shows_it_too(verifier):
    cut = {"role": "assistant", "content": RIGHT}
    completions = [[cut], [{**cut, "reasoning_content": "Let me add."}]]
    assert trl.reward_function(verifier)([CHAT] * 2, completions, reference=["150"] * 2) == [0, 1]


def test_a_stray_tag_costs_a_model_that_does_not_reason_nothing(verifier):
    assert from_trl(trl.reward_function(verifier), [RIGHT] * 31 + [DONE]) == [1] * 32


@pytest.mark.parametrize(
    ("tokens", "rewards"),
    [
        ([[5] * 64, [6] * 64], [0, 0]),
        ([[5] * 64, [5, 2]], [1, 1]),
        ([[5] * 63 + [2], [6] * 63 + [2]], [1, 1]),
    ],
)
def test_trls_tokens_show_truncation(verifier, tokens, rewards):
    function = trl.reward_function(verifier)
    assert from_trl(function, [RIGHT, RIGHT], completion_ids=tokens) == rewards


@pytest.mark.parametrize("is_cut", [True, False])
def test_each_trainers_sign_of_truncation_is_read(verifier, is_cut):
    status = "Status.TRUNCATED" if is_cut else "Status.COMPLETED"
    sample = SimpleNamespace(prompt=CHAT, response=RIGHT, label="150", metadata={}, status=status)
    assert asyncio.run(slime.reward_function(verifier)(None, sample)) == (not is_cut)
    messages = [[*CHAT, {"role": "assistant", "content": RIGHT}]]
    given = {"messages": messages, "solution": ["150"], "is_truncated": [is_cut]}
    assert ms_swift.reward_function(verifier)([RIGHT], **given) == [not is_cut]
    message = {"role": "assistant", "content": [{"type": "output_text", "text": RIGHT}]}
    details = {"reason": "max_output_tokens"} if is_cut else None
    body = {
        "responses_create_params": {"input": CHAT},
        "response": {"output": [message], "incomplete_details": details},
        "expected_answer": "150",
    }
    assert asyncio.run(nemo_gym.reward_function(verifier)(body))["reward"] == (not is_cut)
