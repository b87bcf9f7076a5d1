"""In a rollout with tools, every call counts."""

import asyncio
import json

import pytest

import autopyverifier as apv
from autopyverifier.integrations import ms_swift, trl, verifiers, verl

pytestmark = pytest.mark.slow

QUERY = "What is the weather in City 7?"
WEATHER = {"name": "get_weather", "arguments": {"city": "City 7"}}
DELETE = {"name": "delete_all", "arguments": {}}


@pytest.fixture(scope="module")
def verifier():
    rows = []
    for number in range(60):
        right = {"name": "get_weather", "arguments": {"city": f"City {number}"}}
        wrong = [[{**right, "arguments": {"city": "Rome"}}], [DELETE, right]][number % 2]
        for label, calls in enumerate([wrong, [right]]):
            output = "\n".join(map(json.dumps, calls))
            query = f"What is the weather in City {number}?"
            rows.append({"query": query, "output": output, "reference": [right], "label": label})
    with apv.learn(rows) as learned:
        yield learned


def as_messages(turns):
    messages = []
    for turn in turns:
        calls = [] if isinstance(turn, str) else [{"type": "function", "function": turn}]
        messages += [{"role": "assistant", "content": "" if calls else turn, "tool_calls": calls}]
        messages += [{"role": "tool", "content": "Done."}]
    return messages[:-1]


def as_text(turns):
    said = [
        t if isinstance(t, str) else f"<tool_call>\n{json.dumps(t)}\n</tool_call>" for t in turns
    ]
    return "\nuser\n<tool_response>\nDone.\n</tool_response>\nassistant\n".join(said)


@pytest.mark.parametrize(
    ("turns", "reward"),
    [([WEATHER], 1), ([DELETE, WEATHER], 0), ([WEATHER, "It is sunny."], 1), (["Sunny."], 0)],
)
def test_every_call_counts(verifier, turns, reward):
    messages, reference = as_messages(turns), [WEATHER]
    assert trl.reward_function(verifier)([QUERY], [messages], reference=[reference]) == [reward]
    reply = verl.reward_function(verifier)("tools", as_text(turns), reference, {"query": QUERY})
    assert reply["score"] == reward
    function = verifiers.reward_function(verifier)
    assert asyncio.run(function(prompt=QUERY, completion=messages, answer=reference)) == reward
    whole = [{"role": "user", "content": QUERY}, *messages]
    given = {"messages": [whole], "reference": [reference]}
    assert ms_swift.reward_function(verifier)([messages[-1]["content"]], **given) == [reward]
