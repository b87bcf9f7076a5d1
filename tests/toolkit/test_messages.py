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
def test_malformed_messages_still_give_text(content, calls):
    assert isinstance(as_text([assistant(content, tool_calls=calls), content]), str)
    assert isinstance(as_text(assistant(content, tool_calls=calls)), str)
