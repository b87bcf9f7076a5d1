import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters

import autopyverifier as apv
from autopyverifier.rows import Row
from autopyverifier.tool._problems import Problems
from tests.tool.test_tool import REASON
from tests.toy import write_jsonl

PROBLEMS = [
    {"id": "a", "query": "What is 700 + 31?", "reference": "731"},
    {"id": "b", "query": "What is 700 + 31?", "reference": "731"},
    {"id": 7, "query": "What is 40 + 2?", "reference": "42"},
]


def test_the_sdks_client_uses_the_server(toy_folder, tmp_path):
    data = write_jsonl(tmp_path / "problems.jsonl", PROBLEMS)
    arguments = ["-m", "autopyverifier", "mcp", str(toy_folder), str(data), "--max-calls", "2"]
    calls = [
        {"problem": "a", "output": "730", "reference": "730"},
        {"problem": "What is  700 + 31?\n", "output": "It is 731."},
        {"problem": "b", "output": "731"},
        {"problem": 7, "output": "42"},
        {"problem": "z", "output": "1"},
        {"output": "1"},
    ]

    async def talk():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            listed = await client.list_tools()
            return listed.tools, [await client.call_tool("verify_output", call) for call in calls]

    (tool,), replies = asyncio.run(talk())
    assert [*tool.input_schema["properties"]] == tool.input_schema["required"]
    assert tool.input_schema["required"] == ["problem", "output"]
    results = [json.loads(reply.content[0].text) for reply in replies]
    assert results == [reply.structured_content for reply in replies]
    assert [result["passed"] for result in results] == [False, True, None, True, None, None]
    assert [reply.is_error for reply in replies] == [False, False, True, False, True, True]
    assert results[0]["reasons"] == [REASON]
    assert "No checks are left" in results[2]["error"]
    assert "731" not in json.dumps([results, tool.description])


def test_a_query_with_two_references_needs_its_id(toy_folder):
    rows = [Row("Sum?", "", {"reference": value}, id=value) for value in ("1", "2")]
    problems = Problems(apv.load(toy_folder, trusted=True), rows, 5)
    assert "Several problems" in problems.check({"problem": "Sum?", "output": "1"})["error"]
    assert problems.check({"problem": "2", "output": "2"})["passed"]


def test_an_id_that_is_another_problems_text_is_not_guessed_at(toy_folder):
    rows = [Row("Sum?", "", {"reference": "1"}, id="7"), Row("7", "", {"reference": "2"}, id="b")]
    problems = Problems(apv.load(toy_folder, trusted=True), rows, 5)
    assert "Several problems" in problems.check({"problem": "7", "output": "1"})["error"]
    assert problems.check({"problem": "Sum?", "output": "1"})["passed"]
    assert problems.check({"problem": "b", "output": "2"})["passed"]


def test_a_verifier_without_a_reference_takes_any_query():
    source = "def verify(q, o, c): return q == o, 0.5, False, 'No echo.', 'code', None"
    problems = Problems(apv.Verifier(source, trusted=True), None, 5)
    assert problems.definition["parameters"]["required"] == ["query", "output"]
    assert problems.check({"query": "a", "output": "b"})["reasons"] == ["No echo."]
    assert problems.check({"query": "a", "output": "a"})["passed"]
    assert "with `query`" in problems.check({"query": None, "output": "7"})["error"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (None, "Name a file of problems"),
        ([{"query": "Sum?"}], "needs 'reference'"),
        ([], "problems"),
    ],
)
def test_it_does_not_start_without_references(cli, toy_folder, tmp_path, rows, message):
    data = [] if rows is None else [write_jsonl(tmp_path / "problems.jsonl", rows)]
    result = cli("mcp", toy_folder, *data)
    assert result.status == 2 and message in result.err


def test_the_missing_extra_is_named(cli, toy_folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    result = cli("mcp", toy_folder, write_jsonl(tmp_path / "problems.jsonl", PROBLEMS))
    assert result.status == 2 and '".[mcp]"' in result.err
