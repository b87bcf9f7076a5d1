import json

import pytest

from autopyverifier import InputError
from autopyverifier.integrations._templates import response, user_turn
from autopyverifier.integrations.openrlhf import read, reward_function
from tests.integrations.rollouts import QUERY, RIGHT, WRONG, echo

TEMPLATES = [
    ("<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n", "<|im_end|>\n<|endoftext|>"),
    ("<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n", "<|eot_id|>"),
    ("<bos><start_of_turn>user\n{}<end_of_turn>\n<start_of_turn>model\n", "<end_of_turn><eos>"),
    ("<s>[INST] {} [/INST]", "</s>"),
    ("<｜begin▁of▁sentence｜><｜User｜>{}<｜Assistant｜>", "<｜end▁of▁sentence｜>"),
    ("{}", ""),
]  # fmt: skip


@pytest.mark.parametrize(("template", "end"), TEMPLATES)
def test_the_template_comes_off(template, end):
    prompt, output = template.format(QUERY), f"{QUERY} <answer>150</answer>"
    assert user_turn(prompt) == QUERY
    for decoded in (prompt, "<s> " + prompt, prompt.replace("?", " ?")):
        assert response(decoded + output + end, prompt) == output
    assert response(prompt + end, prompt) == ""


def test_a_prompt_that_lost_its_start_is_found_and_a_foreign_one_is_refused():
    prompt = " ".join(map(str, range(200))) + " Answer:"
    assert response(prompt[500:] + " 7", prompt) == "7"
    with pytest.raises(InputError, match="prompt followed by the response"):
        response("Something else entirely.", prompt)


def test_the_reply_has_dense_rewards_binary_scores_and_logs(verifier):
    function = reward_function(verifier, dense=True)
    arguments = [QUERY + RIGHT + "</s>", QUERY + WRONG], [QUERY] * 2, ["150", "150"]
    reply = function(*arguments)
    assert 1 > reply["rewards"][0] > 2 / 3 > 1 / 3 > reply["rewards"][1] > 0
    assert (reply["scores"], reply["extra_logs"]["coverage"]) == ([1, 0], [1, 1])
    assert function([], [], []) == {"rewards": [], "scores": [], "extra_logs": {}}


@pytest.mark.parametrize(
    ("label", "context"),
    [
        ({"name": "Ada", "padding": None}, {"reference": {"name": "Ada"}}),
        ("{1, 2}", {"reference": "{1, 2}"}),
        ({"reference": 1, "metadata": {"unit": "kg"}}, {"reference": 1, "unit": "kg"}),
        ('{"reference": {"name": "Ada"}}', {"reference": {"name": "Ada"}}),
        ("", {}),
    ],
)
def test_a_label_is_the_reference_or_an_object_of_columns(label, context):
    function = reward_function(echo())
    [result] = function.reward.score(read(function.reward, ["qo"], ["q"], [label]))
    assert json.loads(result.verdict.reason) == ["q", "o", context]


def test_missing_or_uneven_labels_are_refused(verifier):
    with pytest.raises(InputError, match="needs 'reference'"):
        reward_function(verifier)([QUERY + RIGHT], [QUERY], [""])
    with pytest.raises(InputError, match="1 queries, 1 prompts and 2 labels"):
        reward_function(verifier)([QUERY + RIGHT], [QUERY], ["1", "2"])
