"""Verifiers that run the code in an output."""

import json
import subprocess
import sys

import pytest

import autopyverifier as apv
from autopyverifier.propose import ExecProposer
from autopyverifier.rows import Row
from autopyverifier.search import run_sources
from autopyverifier_sandbox import Sandbox
from tests import toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs seccomp")


def programs(count):
    return [
        {
            "query": f"Write f number {n}.",
            "output": f"```python\ndef f(x):\n    return x * {n + 40}\n```",
            "metadata": {"tests": [f"assert f(7) == {7 * (n + 40) + (n + 1) % 2}"]},
            "label": n % 2,
        }
        for n in range(10, 10 + count)
    ]


def test_it_is_learned_and_loaded_only_with_the_opt_in(cli, tmp_path):
    data, out = toy.write_jsonl(tmp_path / "dev.jsonl", programs(30)), tmp_path / "out"
    assert cli("learn", data, "--out", out, "--allow-exec").status == 0
    assert json.loads((out / "card.json").read_text())["runs_code"]
    assert "needs autopyverifier installed" in " ".join((out / "verifier.py").read_text().split())
    assert (
        json.loads(cli("eval", out, data, "--json", "--allow-exec").out)["macro_f1"]["value"] == 1
    )
    assert cli("run", out, data).status == 2
    with pytest.raises(apv.InputError, match="--allow-exec"):
        apv.load(out, trusted=True)
    alone = subprocess.run(
        [sys.executable, out / "verifier.py", data], capture_output=True, text=True
    )
    assert [json.loads(line)["passed"] for line in alone.stdout.splitlines()] == [False, True] * 15


@pytest.mark.parametrize(
    "context",
    [
        {"tests": "assert f(1) == 2"},
        {"tests": "def test_f():\n    assert f(1) == 2"},
        {"tests": "def check(candidate):\n    assert candidate(1) == 2", "name": "f"},
    ],
)
def test_each_style_of_test_really_runs(context):
    outputs = [
        "def f(x): return x + 1",
        "    return x + 1",
        "def f(x): return x",
        "print('ok')\nraise SystemExit(0)",
    ]
    rows = [Row("def f(x):\n", output, context) for output in outputs]
    (proposal,) = ExecProposer().propose(rows)
    with Sandbox(allow_exec=True) as sandbox:
        (outcome,) = run_sources(sandbox, [proposal.source], rows)
    assert list(outcome.results["check_passes_tests"].values) == [1, 1, 0, 0]
