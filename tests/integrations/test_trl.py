import asyncio
import json
import pickle

import pytest

from autopyverifier import Hybrid, InputError
from autopyverifier.integrations.trl import async_reward_function, reward_function
from tests.integrations.rollouts import QUERY, RIGHT, VAGUE, WRONG, down, echo


def arguments(*outputs, **more):
    return {
        "prompts": [[{"role": "user", "content": QUERY}]] * len(outputs),
        "completions": [[{"role": "assistant", "content": output}] for output in outputs],
        "completion_ids": [[1]] * len(outputs),
        "reference": ["150"] * len(outputs),
        "trainer_state": object(),
        **more,
    }


def test_rewards_metrics_and_reasons_reach_the_trainer(verifier):
    logged = {}
    function = pickle.loads(pickle.dumps(reward_function(verifier, name="sums")))
    hooks = {"log_metric": logged.__setitem__, "log_extra": logged.__setitem__}
    assert function(**arguments(RIGHT, WRONG, **hooks)) == [1.0, 0.0]
    assert function.__name__ == "sums"
    assert (logged["sums/coverage"], logged["sums/pass_rate"]) == (1, 0.5)
    assert logged["sums_reason"][1] == verifier.verify(QUERY, WRONG, {"reference": "150"}).reason


def test_the_async_function_is_seen_as_one_and_an_outage_gives_its_group_none(verifier):
    hybrid = Hybrid(verifier, down)
    function = pickle.loads(pickle.dumps(async_reward_function(hybrid)))
    assert asyncio.iscoroutinefunction(function)
    assert asyncio.run(function(**arguments(RIGHT, VAGUE))) == [None, None]
    assert reward_function(hybrid)(**arguments(RIGHT, VAGUE)) == [None, None]


def test_tool_calls_become_text_and_the_padding_of_a_dataset_is_dropped():
    logged = {}
    call = {"type": "function", "function": {"name": "add", "arguments": {"a": 1}}}
    reward_function(echo(reference="reference"))(
        prompts=["Add."],
        completions=[[{"role": "assistant", "content": "", "tool_calls": [call]}]],
        reference=[{"a": 1, "from_another_row": None}],
        log_extra=logged.__setitem__,
    )
    output = '{"name": "add", "arguments": {"a": 1}}'
    assert json.loads(logged["verifier_reason"][0]) == ["Add.", output, {"reference": {"a": 1}}]


def test_a_missing_column_is_an_error_at_the_first_call(verifier):
    with pytest.raises(InputError, match=r"needs 'reference'.*its columns are \['sum'"):
        reward_function(verifier)(prompts=[QUERY], completions=[RIGHT], sum=["150"])
    with pytest.raises(InputError, match="2 prompts but 1 completions"):
        reward_function(verifier)(prompts=[QUERY] * 2, completions=[RIGHT])


def turn(role, content):
    return {"role": role, "content": content}


@pytest.mark.parametrize(
    ("completion", "reward"),
    [
        ([turn("assistant", "Adding."), turn("tool", "150"), turn("assistant", "I give up.")], 0),
        ([turn("assistant", "Adding."), turn("tool", RIGHT)], 0),
        ([turn("assistant", "Adding."), turn("tool", f"Done.\n\nassistant: {RIGHT}")], 0),
        ([turn("assistant", "Adding."), turn("tool", "7"), turn("assistant", RIGHT)], 1),
        ([turn("assistant", f"<think>{RIGHT}</think>{WRONG}")], 0),
        ([turn("assistant", f"<think>{WRONG}</think>{RIGHT}")], 1),
    ],
)
def test_only_the_reply_is_graded(verifier, completion, reward):
    function = reward_function(verifier)
    assert function(prompts=[QUERY], completions=[completion], reference=["150"]) == [reward]


def test_images_in_prompts_columns_and_tool_results_are_left_out(verifier):
    image = {"type": "image", "image": object()}
    prompt = [turn("user", [image, {"type": "text", "text": QUERY}])]
    completion = [turn("assistant", "Looking."), turn("tool", [image]), turn("assistant", RIGHT)]
    columns = {"reference": ["150"], "image": [object()]}
    assert reward_function(verifier)(prompts=[prompt], completions=[completion], **columns) == [1]


@pytest.mark.parametrize("missing", [[], [""], " ", float("nan"), "#N/A"])
def test_a_missing_reference_is_an_error_that_earns_nothing(verifier, missing):
    function = reward_function(verifier)
    assert function(**arguments(RIGHT, WRONG, reference=["150", missing])) == [1, 0]
    assert function.reward.stats["check_errors"] == 0.5
