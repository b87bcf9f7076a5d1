import pytest

from autopyverifier.llm._reply import parse_reply


def parse(content, prefill="", **choice):
    return parse_reply({"choices": [{"message": {"content": content}, **choice}]}, prefill)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("```python\ndef f(x):", "```python\ndef f(x):"),
        ("(x):", "```python\ndef f(x):"),
        ("Here it is:\n```python\ndef g():", "Here it is:\n```python\ndef g():"),
    ],
)
def test_a_prefill_is_repeated_left_out_or_ignored(content, text):
    assert parse(content, "```python\ndef f").text == text


def test_thinking_is_kept_apart():
    closed, unclosed = parse("<think>hmm</think>\n\nyes"), parse("<think>hmm")
    assert (closed.text, closed.reasoning) == ("yes", "hmm")
    assert (unclosed.text, unclosed.reasoning) == ("", "hmm")


def test_content_may_come_in_parts():
    assert parse([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]).text == "ab"


def test_the_sampled_token_may_be_missing_from_the_list():
    entry = {"token": "Q", "logprob": -5, "top_logprobs": [{"token": "A", "logprob": -0.1}]}
    [token] = parse("Q", logprobs={"content": [entry]}).tokens
    assert [text for text, _ in token.alternatives] == ["A", "Q"]


@pytest.mark.parametrize(
    "logprobs",
    [None, {}, {"content": None}, {"content": [7]}, {"content": [{"token": "A", "logprob": -1}]}],
)
def test_useless_logprobs_are_no_logprobs(logprobs):
    assert parse("A", logprobs=logprobs).tokens == ()
