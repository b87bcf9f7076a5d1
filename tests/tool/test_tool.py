import json

import pytest
from openai import OpenAI

import autopyverifier as apv
from autopyverifier.tool import VerifierTool
from tests.fakes import FakeServer, Raw

QUERY, CONTEXT = "What is 700 + 31?", {"reference": "731"}
REASON = 'It failed the check "The only number given is the reference"'


@pytest.fixture(scope="module")
def verifier(toy_folder):
    with apv.load(toy_folder) as loaded:
        yield loaded


def call(arguments, name="verify_output"):
    return {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}


def answer(tool, *arguments):
    return json.loads(tool.handle(call(*arguments))["content"])


def test_it_answers_the_sdks_own_tool_call_and_sends_no_reference(verifier):
    tool = VerifierTool(verifier, QUERY, CONTEXT)
    reply = {"role": "assistant", "tool_calls": [call('{"output": "It is 730."}')]}
    body = {"choices": [{"index": 0, "finish_reason": "tool_calls", "message": reply}]}
    with FakeServer(behaviour=lambda *_: Raw(200, body)) as server:
        create = OpenAI(base_url=server.url, api_key="none").chat.completions.create
        messages = [{"role": "user", "content": QUERY}]
        message = create(model="m", messages=messages, tools=[tool.definition]).choices[0].message
        result = tool.handle(message.tool_calls[0])
        create(model="m", messages=[*messages, message, result], tools=[tool.definition])
    assert (result["role"], result["tool_call_id"]) == ("tool", "c1")
    expected = {"passed": False, "covered": True, "reasons": [REASON], "error": None}
    assert json.loads(result["content"]) == expected
    assert "731" not in json.dumps(server.requests[-1].body)


def test_the_model_cannot_supply_the_reference(verifier):
    tool = VerifierTool(verifier, QUERY, CONTEXT)
    assert list(tool.definition["function"]["parameters"]["properties"]) == ["output"]
    forged = {"output": "5", "reference": "5", "context": {"reference": "5"}}
    assert answer(tool, json.dumps(forged))["passed"] is False
    assert answer(tool, '{"output": 731}')["passed"] is True


@pytest.mark.parametrize("arguments", ["", "{", "[]", "{}", '{"output": null}', None])
def test_a_malformed_call_is_explained_and_costs_nothing(verifier, arguments):
    tool = VerifierTool(verifier, QUERY, CONTEXT, max_calls=1)
    result = answer(tool, arguments)
    assert result["passed"] is None and '"output"' in result["error"]
    assert "no such tool" in answer(tool, '{"output": "731"}', "other")["error"]
    assert tool.check("731")["passed"]


def test_guessing_runs_out(verifier):
    tool = VerifierTool(verifier, QUERY, CONTEXT, max_calls=2)
    assert [tool.check(guess)["passed"] for guess in ("729", "730", "731")] == [False, False, None]


def test_the_callers_faults_are_raised_at_once(verifier, toy_folder):
    with pytest.raises(apv.InputError, match="needs 'reference'"):
        VerifierTool(verifier, QUERY)
    with pytest.raises(apv.InputError, match="load"):
        VerifierTool(toy_folder, QUERY, CONTEXT)
    with pytest.raises(apv.InputError, match="at least 1"):
        VerifierTool(verifier, QUERY, CONTEXT, max_calls=0)
    with pytest.raises(apv.InputError, match="tool_calls"):
        VerifierTool(verifier, QUERY, CONTEXT).handle("731")


def test_a_hybrid_is_asked_about_uncovered_drafts(verifier):
    with FakeServer() as server:
        hybrid = apv.Hybrid(verifier, apv.Judge("m", base_url=server.url))
        result = VerifierTool(hybrid, QUERY, CONTEXT).check("It is a few hundred.")
    assert server.requests and result["passed"] is not None
    assert not any(character.isdigit() for character in json.dumps(result))
