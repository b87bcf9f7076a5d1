import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit._messages import as_text

CALL = '{"name": "weather", "arguments": {"city": "Köln"}}'


def assistant(content=None, **more):
    return {"role": "assistant", "content": content, **more}


def call(arguments):
    return {"id": "1", "type": "function", "function": {"name": "weather", "arguments": arguments}}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (" as\r\nit is ", " as\r\nit is "),
        (None, ""),
        ([], ""),
        (0, "0"),
        ({"role": "engineer", "name": "Zoë"}, '{"role": "engineer", "name": "Zoë"}'),
        (["a", 1], '["a", 1]'),
        (assistant("Hi"), "Hi"),
        ([{"role": "user", "content": "Hi"}], "Hi"),
        ([{"role": "system", "content": "Be brief"}], "system: Be brief"),
        ([{"role": "user", "content": "Hi"}, assistant("Yes?")], "user: Hi\n\nassistant: Yes?"),
        (assistant(), ""),
        (assistant("4", reasoning_content="2 and 2"), "4"),
        (assistant({"name": "Ada"}), '{"name": "Ada"}'),
        (assistant({"thought": "Hm", "text": "4"}), '{"thought": "Hm", "text": "4"}'),
        (assistant([{"thought": "Hm", "answer": 4}]), '{"thought": "Hm", "answer": 4}'),
        (assistant(tool_calls=[call('{"city":"K\\u00f6ln"}')]), CALL),
        (assistant("Wait", tool_calls=[call({"city": "Köln"})] * 2), f"Wait\n{CALL}\n{CALL}"),
        (assistant(tool_calls=[{"name": "weather", "arguments": {"city": "Köln"}}]), CALL),
        (assistant([{"type": "tool_use", "name": "weather", "input": {"city": "Köln"}}]), CALL),
        (assistant(tool_calls=[call("{oops")]), '{"name": "weather", "arguments": "{oops"}'),
        (assistant(tool_calls=[call("")]), '{"name": "weather", "arguments": {}}'),
        (
            assistant(
                [
                    {"type": "thinking", "thinking": "hm"},
                    {"type": "text", "text": "a"},
                    {"type": "image_url", "image_url": {"url": "data:"}},
                    "b",
                ]
            ),
            "a\nb",
        ),
    ],
)
def test_the_rule(value, text):
    assert as_text(value) == text


KEYS = st.sampled_from(["role", "content", "tool_calls", "function", "name", "arguments", "type"])
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["user", "assistant", "{}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(VALUES, VALUES)
def test_malformed_messages_give_text_or_a_value_error(content, calls):
    message = assistant(content, tool_calls=calls)
    for value in (message, [message, content]):
        with suppress(ValueError):
            assert isinstance(as_text(value), str)


THOUGHT = {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "3"}]}
SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "4"}]}
COMPLETION = {"object": "chat.completion", "choices": [{"message": assistant("4")}]}


@pytest.mark.parametrize(
    "response",
    [
        COMPLETION,
        {"status_code": 200, "body": COMPLETION},
        {"choices": [{"text": "4", "finish_reason": "stop"}]},
        [{"type": "thinking", "thinking": "3"}, {"type": "text", "text": "4"}],
        {"type": "text", "text": "4"},
        [THOUGHT, SAID],
        {"object": "response", "output": [THOUGHT, SAID]},
        {"candidates": [{"content": {"parts": [{"text": "3", "thought": True}, {"text": "4"}]}}]},
        {"stopReason": "end_turn", "output": {"message": assistant([{"text": "4"}])}},
        {"done": True, "message": assistant("4", thinking="3")},
        {"type": "ai", "content": "4"},
        [{"from": "gpt", "value": "4"}],
        [{"generated_text": "4"}],
    ],
)
def test_a_response_gives_its_message(response):
    assert as_text(response) == "4"


def test_a_custom_call_and_a_responses_call_are_calls():
    custom = {"type": "custom", "custom": {"name": "run", "input": "ls"}}
    assert as_text(assistant(tool_calls=[custom])) == '{"name": "run", "arguments": "ls"}'
    item = {"type": "function_call", "name": "weather", "arguments": '{"city": "Köln"}'}
    assert as_text([THOUGHT, item]) == CALL


@pytest.mark.parametrize("data", [{"choices": [{"text": "a"}]}, {"type": "text"}, {"done": True}])
def test_json_data_is_json_unless_the_caller_expects_none(data):
    assert json.loads(as_text(data)) == data
    with pytest.raises(ValueError, match="no known message"):
        as_text(data, data=False)


@pytest.mark.parametrize("value", [object(), {"said": "4", "usage": {"total_tokens": 9}}])
def test_an_unknown_object_is_an_error_that_names_it(value):
    with pytest.raises(ValueError, match=re.escape(repr(value)[:15])):
        as_text(value)


def test_the_calls_of_one_response_are_one_turn():
    item = {"type": "function_call", "name": "weather", "arguments": '{"city": "Köln"}'}
    assert as_text([SAID, item, item]) == f"4\n{CALL}\n{CALL}"
