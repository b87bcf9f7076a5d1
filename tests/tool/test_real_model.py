"""A real model calls the verifier: as an OpenAI tool, over MCP, and through the proxy."""

import asyncio
import json
import sys

import openai
import pytest
from mcp import Client, StdioServerParameters

import autopyverifier as apv
from autopyverifier.tool import VerifierTool
from tests.serve.running import as_process
from tests.toy import write_jsonl

pytestmark = [pytest.mark.model, pytest.mark.tool_calls]
QUERY, CONTEXT = "What is 20 + 22?", {"reference": "42"}
# SmolLM3 repeats a call until its tokens run out, so it is stopped after the first.
ONE_CALL = {"tool_choice": "required", "stop": ["</tool_call>"]}
SHORT = {"max_tokens": 60, "temperature": 0}


def asking(query, example_query="What is 3 + 5?", **example_arguments):
    """An example comes first. Without one, a small model often talks about the tool instead."""
    arguments = json.dumps({**example_arguments, "output": "8"})
    function = {"name": "verify_output", "arguments": arguments}
    return [
        {"role": "user", "content": example_query},
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "1", "content": '{"passed": true}'},
        {"role": "assistant", "content": "8"},
        {"role": "user", "content": query},
    ]


@pytest.fixture
def chat(real_model):
    name, url = real_model
    with openai.OpenAI(base_url=url, api_key="none") as client:

        def chat(messages, tool, **options):
            options = {"model": name, "messages": messages, "tools": [tool], **SHORT, **options}
            return client.chat.completions.create(**options).choices[0].message

        yield chat


@pytest.fixture
def verifier(toy_folder):
    return apv.load(toy_folder, trusted=True)


def test_the_model_calls_the_tool_and_the_server_takes_the_answer(chat, verifier):
    tool = VerifierTool(verifier, QUERY, CONTEXT)
    message = chat(asking(QUERY), tool.definition, **ONE_CALL)
    [call] = message.tool_calls
    answer = tool.handle(call)
    draft, result = json.loads(call.function.arguments)["output"], json.loads(answer["content"])
    assert result["error"] is None
    assert result["passed"] == verifier.verify(QUERY, draft, CONTEXT).passed
    assert chat([*asking(QUERY), message, answer], tool.definition, tool_choice="none").content


def test_the_model_fills_the_mcp_tools_schema(chat, toy_folder, verifier, tmp_path):
    data = write_jsonl(tmp_path / "problems.jsonl", [{"id": "p2", "query": QUERY, **CONTEXT}])
    arguments = ["-m", "autopyverifier", "mcp", str(toy_folder), str(data)]
    messages = asking(f"Problem p2: {QUERY}", "Problem p1: What is 3 + 5?", problem="p1")

    async def talk():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            [tool] = (await client.list_tools()).tools
            function = {"name": tool.name, "description": tool.description}
            offer = {"type": "function", "function": {**function, "parameters": tool.input_schema}}
            [call] = chat(messages, offer, **ONE_CALL).tool_calls
            given = json.loads(call.function.arguments)
            return given, await client.call_tool(call.function.name, given)

    given, reply = asyncio.run(talk())
    assert not reply.is_error
    expected = verifier.verify(QUERY, given["output"], CONTEXT)
    assert reply.structured_content["passed"] == expected.passed


def test_the_proxy_returns_a_real_tool_call_whole_and_streamed(real_model, toy_folder, verifier):
    name, url = real_model
    tool = VerifierTool(verifier, QUERY, CONTEXT)
    request = {"model": name, "messages": asking(QUERY), "tools": [tool.definition]}
    request |= {**ONE_CALL, **SHORT, "extra_body": {"verifier_context": CONTEXT}}
    with as_process(toy_folder, "--upstream", url, "--best-of", 2) as call, call.client() as client:
        whole = client.chat.completions.create(**request)
        with client.chat.completions.stream(**request) as stream:
            streamed = stream.get_final_completion()
    assert (whole.autopyverifier["status"], whole.autopyverifier["candidates"]) == ("selected", 2)
    for reply in (whole, streamed):
        [choice] = reply.choices
        [made] = choice.message.tool_calls
        assert choice.finish_reason == "tool_calls"
        assert json.loads(tool.handle(made)["content"])["error"] is None
