import json
import re
import shutil
import subprocess
import sys
import threading

import pytest

from autopyverifier.learning._settings import Settings
from autopyverifier.learning._share import choose_split
from autopyverifier.propose.model import Exchange, Exchanges, SearchSettings, Split, journal_split
from autopyverifier.rows import read_labelled
from tests.conftest import ROOT
from tests.fakes import HANG_UP, FakeServer, error, script
from tests.learning.searching import BETTER, SEED, card_of, make_rows, names, reply, useless
from tests.toy import write_jsonl

pytestmark = pytest.mark.usefixtures("bare_steps")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def command(tmp_path, out, monkeypatch):
    monkeypatch.setenv("AUTOPYVERIFIER_CACHE", "off")  # Only the journal can save a call.
    data = write_jsonl(tmp_path / "dev.jsonl", make_rows(90))
    return ["learn", data, "--out", out, "--no-builtin", "--max-checks", 1]


@pytest.fixture
def server(monkeypatch):
    with FakeServer(script(reply(SEED), useless(0), reply(BETTER))) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def prompts(server):
    """The search's own requests. After a failure the client also sends a tiny one, as a control."""
    return [request for request in server.requests if "Write checks" in request.text]


def test_a_rerun_is_free_and_a_larger_budget_continues(cli, command, out, server):
    assert cli(*command, "--model", "m", "--budget", 1).status == 0
    first = card_of(out)
    assert cli(*command, "--model", "m", "--budget", 1, "--context-size", 9000).status == 0
    assert (card_of(out), len(server.requests)) == (first, 2)
    assert cli(*command, "--model", "m", "--budget", 2).status == 0
    assert len(server.requests) == card_of(out)["tokens"]["calls"] == 3
    assert names(card_of(out)) == ["check_stands_by_reference"]


def test_a_worse_verifier_never_replaces_a_model_written_one(cli, command, out, server, tmp_path):
    assert cli(*command, "--model", "m").status == 0
    written = (out / "verifier.py").read_text()
    assert cli(*command, "--model", "m", "--budget", 0).status == 0
    (tmp_path / "weaker.py").write_text(SEED)
    command += ["--checks", tmp_path / "weaker.py"]
    result = cli(*command)
    assert (result.status, (out / "verifier.py").read_text()) == (2, written)
    assert "holds a better verifier" in result.err
    assert cli(*command, "--force").status == 0
    assert names(card_of(out)) == ["check_has_reference"]


@pytest.mark.slow
def test_a_failing_model_leaves_the_best_so_far_and_can_be_resumed(cli, command, out, server):
    server.handler = script(reply(SEED), error(400, "out of order"), reply(BETTER))
    result = cli(*command, "--model", "m")
    assert result.status == 1
    assert "out of order" in result.err
    assert f"The best verifier so far is in {out}" in result.err
    assert names(card_of(out)) == ["check_has_reference"]
    assert card_of(out)["search"]["stopped"] == "unfinished"
    assert cli(*command, "--model", "m").status == 0
    _, failed, repeated = prompts(server)
    assert failed.body == repeated.body


@pytest.mark.slow
def test_a_wrong_key_fails_at_once_and_no_key_is_written(cli, command, out, server, monkeypatch):
    server.key = "sk-the-right-key"
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-wrong-key")
    result = cli(*command, "--model", "m")
    assert (result.status, len(prompts(server))) == (1, 1)
    assert "OPENAI_API_KEY" in result.err
    assert "sk-the" not in result.err
    assert "best verifier" not in result.err
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    assert cli(*command, "--model", "m", "--budget", 0).status == 0
    assert not any(b"sk-the" in path.read_bytes() for path in out.rglob("*.*"))


@pytest.mark.slow
def test_a_killed_search_pays_for_no_reply_twice(cli, command, out, server):
    waiting = threading.Event()

    def handler(request):
        if len(server.requests) == 2:
            process.kill()
            waiting.set()
            return HANG_UP
        return reply(BETTER if waiting.is_set() else SEED)

    server.handler = handler
    arguments = [sys.executable, "-m", "autopyverifier", *map(str, command), "--model", "m"]
    process = subprocess.Popen(arguments)
    process.wait()
    assert waiting.wait(60)
    assert cli(*command, "--model", "m").status == 0
    assert server.requests[1].body == server.requests[2].body
    assert card_of(out)["search"] == {"steps": 1, "replies": 2, "stopped": "perfect score"}


@pytest.mark.slow
def test_changed_data_is_noticed_and_a_new_order_is_not(cli, command, out, server):
    command += ["--model", "m", "--budget", 0]
    assert cli(*command).status == 0
    write_jsonl(command[1], make_rows(90)[::-1])
    assert (cli(*command).status, len(server.requests)) == (0, 1)
    write_jsonl(command[1], make_rows(90, noise=0.1))
    result = cli(*command)
    assert (result.status, len(server.requests)) == (2, 1)
    assert "have changed" in result.err
    assert (cli(*command, "--force").status, len(server.requests)) == (0, 2)
    assert json.loads((out / "search/earlier-1/00-seed.json").read_text())["reply"] == reply(SEED)


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "is damaged"), ("[]", "is damaged"), ('{"format": 9}', "it has format 9")],
)
def test_an_unreadable_journal_is_named(cli, command, out, content, message):
    (out / "search/replies").mkdir(parents=True)
    (out / "search/replies/00-seed.json").write_text(content)
    result = cli(*command, "--ask")
    assert result.status == 2
    assert message in result.err


@pytest.mark.slow
def test_ask_takes_one_reply_a_step_and_never_loses_or_repeats_one(cli, command, out):
    prompt, answer = out / "prompt.md", out / "reply.md"
    assert cli(*command, "--ask").status == 3
    first = prompt.read_text()
    assert (cli(*command, "--ask").status, prompt.read_text()) == (3, first)

    answer.write_text("Sorry, what?")
    assert (cli(*command, "--ask").status, answer.read_text()) == (2, "Sorry, what?")

    seeds = reply(SEED, "\ndef check_oops(query, output, context):\n    return 1 / 0\n")
    answer.write_text(seeds)
    assert (cli(*command, "--ask").status, answer.exists()) == (3, False)
    second = prompt.read_text()
    assert "WRONGLY passed" in second
    assert "ZeroDivisionError" in second
    assert cli(*command, "--ask", "--budget", 0).status == 0
    assert names(card_of(out)) == ["check_has_reference"]

    # As if a run had been killed after it filed the seeds, and before it removed their file.
    (out / "search/replies/01-refiner.json").unlink()
    answer.write_text(seeds)
    assert (cli(*command, "--ask").status, prompt.read_text()) == (3, second)

    answer.write_text(reply(BETTER))
    assert (cli(*command, "--ask").status, prompt.exists()) == (0, False)
    assert names(card_of(out)) == ["check_stands_by_reference"]
    kept = [json.loads(p.read_text())["reply"] for p in sorted(out.glob("search/replies/*"))]
    assert kept == [seeds, reply(BETTER)]


@pytest.mark.slow
def test_the_manuals_command(cli, server, tmp_path, monkeypatch):
    page = (ROOT / "docs/learning.md").read_text(encoding="utf-8")
    (command,) = re.findall(r"```bash\nautopyverifier (.* --model .*)\n```", page)
    shutil.copytree(ROOT / "devsets/json_extraction", tmp_path / "devsets/json_extraction")
    monkeypatch.chdir(tmp_path)
    server.handler = script(useless(0))
    assert cli(*command.split()).status == 0
    assert card_of(tmp_path / "written")["beats_baseline"]


def test_a_journal_names_its_split(out):
    assert journal_split(out) is None
    journal = Exchanges(out, "data", Split(0.6), False, print)
    journal.put(Exchange(0, "seed", "", shown=[1]))
    assert journal_split(out) == Split(0.6, by_hash=True)
    assert journal_split(ROOT / "tests/formats/1/folder") == Split(1 / 3, by_hash=False)


def test_a_search_that_starts_again_leaves_the_old_split_behind(out):
    shutil.copytree(ROOT / "tests/formats/1/folder", out)
    rows = read_labelled(ROOT / "tests/formats/1/rows.jsonl").rows
    settings = Settings(card_of(out)["task"], search=SearchSettings(ask=True), out=out, force=True)
    assert choose_split(rows, [], None, settings) == Split(1 / 3, by_hash=False)
    assert choose_split(rows[10:], [], None, settings).by_hash
