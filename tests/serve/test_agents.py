"""The real Claude Code and Codex, through one tool call and its result. See `.ci/run agents`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs import ROOT
from tests.fakes.agents import REASONING, REDACTED, THINKING
from tests.serve.run_agent import NOTE, PROMPT

pytestmark = pytest.mark.agents


@pytest.mark.parametrize(
    ("name", "pattern", "opaque"),
    [
        ("claude", "@anthropic-ai/claude-code-*/claude", [THINKING["signature"], REDACTED["data"]]),
        ("codex", "@openai/codex-*/vendor/*/*/codex", [REASONING["encrypted_content"]]),
    ],
)
def test_an_agent_calls_a_tool_and_gets_the_best_answer(tmp_path, name, pattern, opaque):
    program = next(Path(os.environ["APV_AGENTS_DIR"], "node_modules").glob(pattern))
    isolated = ["unshare", "--net", "--map-root-user", sys.executable]
    command = [*isolated, "-m", "tests.serve.run_agent", name, program, tmp_path]
    path = f"{os.defpath}:/usr/sbin:/sbin"
    run = json.loads(subprocess.check_output(command, cwd=ROOT, env={"PATH": path}))
    assert (run["status"], run["out"].strip()) == (0, NOTE), run["err"]
    last = json.dumps([request for request in run["requests"] if NOTE in str(request)][-1])
    assert all(value in last for value in opaque) and "a-dummy-key" in last
    [conversation] = [each for each in run["page"]["conversations"] if len(each["points"]) == 2]
    assert conversation["title"] == PROMPT
    cards = {card["id"]: card for card in run["page"]["requests"]}
    call, answer = (cards[point["request"]] for point in conversation["points"])
    assert "same tool calls" in call["skipped"] and answer["status"] == "selected"
