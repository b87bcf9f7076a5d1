import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from autopyverifier.serve import _server
from tests.docs import fences
from tests.fakes import script
from tests.serve.running import as_process, verifying
from tests.serve.test_verify import VAGUE
from tests.waiting import PATIENCE, until


@pytest.mark.parametrize(
    ("flags", "token", "said"),
    [
        (["--host", "0.0.0.0"], "", "needs a token"),
        (["--host", ""], " ", "needs a token"),
        (["--host", "::"], "short", "at least 16"),
        (["--on-judge-error", "skip"], "", "cannot be 'skip'"),
        (["--repeats", "2"], "", "needs a model"),
        (["--best-of", "2"], "", "add --upstream"),
        (["--hold"], "", "add --upstream"),
        (["--window", "500"], "", "add --adapt"),
        (["--adapt", "state"], "", "add --judge"),
        (
            ["--upstream", "http://127.0.0.1:1/v1", "--best-of-turns", "some"],
            "",
            "all, user, final",
        ),
        (["--upstream", "localhost:1"], "", "must be a URL"),
    ],
)
def test_refusals_come_before_any_address_is_taken(
    cli, toy_folder, monkeypatch, flags, token, said
):
    monkeypatch.setattr(_server, "listen", lambda *_: pytest.fail("it would have listened"))
    monkeypatch.setenv("AUTOPYVERIFIER_TOKEN", token)
    result = cli("serve", toy_folder, *flags)
    assert result.status == 2 and said in result.err


def test_a_port_in_use_is_explained(cli, toy_folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", toy_folder, "--port", taken.getsockname()[1])
    assert result.status == 2 and "--port" in result.err


def test_a_proxy_needs_a_chooser_and_may_not_call_itself(cli):
    assert "Name a VERIFIER" in cli("serve", "--upstream", "http://127.0.0.1:1/v1").err
    with socket.create_server(("127.0.0.1", 0)) as ours, pytest.MonkeyPatch.context() as patch:
        url = f"http://localhost:{ours.getsockname()[1]}/v1"
        patch.setattr(_server, "listen", lambda *_: ours)
        assert "call itself" in cli("serve", "--upstream", url, "--judge", "any").err


@pytest.mark.slow
def test_a_function_judges_for_an_adaptive_server_and_for_its_proxy(tmp_path, model):
    (tmp_path / "mine.py").write_text("def judge(query, output, context): return '42' in output")
    model.handler = script("It is 41.", "It is 42.", "It is 43.")
    flags = ["--judge", f"{tmp_path}/mine.py:judge", "--upstream", model.url, "--best-of", 3]
    with as_process(*flags, "--adapt", tmp_path / "state", "--window", 500) as call:
        verdict = call("/verify", {"query": "20 + 22?", "output": "42"}).body
        assert call.metric("autopyverifier_hybrid_judge_share") == 1
        ask = {"model": "m", "messages": [{"role": "user", "content": "20 + 22?"}]}
        reply = call("/v1/chat/completions", ask).body
    assert (verdict["passed"], verdict["source"]) == (True, "judge")
    assert reply["choices"][0]["message"]["content"] == "It is 42."
    assert reply["autopyverifier"]["status"] == "selected"


def is_closed(call):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", call.port)) != 0


@pytest.mark.parametrize("in_time", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_shutdown_answers_the_requests_under_way(toy_folder, model, release, in_time):
    flags = ["--judge", "judge", "--base-url", model.url, "--grace", PATIENCE if in_time else 1]
    with ThreadPoolExecutor() as pool, as_process(toy_folder, *flags) as call:
        assert call.url.startswith("http://127.0.0.1:")
        held = pool.submit(call, "/verify", VAGUE)
        until(lambda: model.requests)
        call.process.send_signal(signal.SIGTERM if in_time else signal.SIGINT)
        until(lambda: is_closed(call))
        if in_time:
            release.set()
            assert held.result().body["score"] is not None
        else:
            assert held.result().status == 503
        assert call.process.wait(PATIENCE) == 0
        said = call.process.stderr.read()
        assert said.endswith("Stopped.\n") and "Traceback" not in said


def test_the_documented_calls_work(toy):
    examples = [f.code for f in fences("docs/training.md") if f.run_by and "curl" in f.code]
    assert examples
    with verifying(toy) as call:
        for code in examples:
            command = ["bash", "-ec", code.replace("http://127.0.0.1:8000", call.url)]
            out = subprocess.check_output(command, text=True, env=os.environ | {"no_proxy": "*"})
            assert '"passed": true' in out or '"rewards": [1.0]' in out
