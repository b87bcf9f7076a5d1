"""What an earlier release stored still opens. Add a folder for a new format; never remake one."""

import ast
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import autopyverifier as apv
from autopyverifier.llm import Client
from tests.fakes import FakeServer, scoring

STORED = Path(__file__).parent / "1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "folder", tmp_path / "folder")


def test_a_folder_gives_its_verdicts(cli, folder, tmp_path):
    stored = (STORED / "verdicts.jsonl").read_text().splitlines()
    found = cli("run", folder, STORED / "rows.jsonl").out.splitlines()
    for then, now in zip(map(json.loads, stored), map(json.loads, found), strict=True):
        assert then.items() <= now.items() and (now["doubt"] is None) == then["covered"]
    page = tmp_path / "page.html"
    assert cli("eval", folder, STORED / "rows.jsonl", "--report", page).status == 0
    assert "The model&#39;s search" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("trusted", [False, True])
def test_a_script_with_six_fields_has_a_doubt(folder, trusted):
    outputs = ["The sum is 5.", "I cannot add up.", "The sum is 5." + " Truly." * 20]
    with apv.load(folder, trusted=trusted) as verifier:
        verdicts = [verifier.verify("2 + 3?", output, {"reference": 5}) for output in outputs]
        assert "reference" in verifier.verify("2 + 3?", "5").error
    assert [verdict.doubt for verdict in verdicts] == [None, "unsure", "unfamiliar"]


def test_only_a_change_of_code_is_an_edit_of_a_script_without_a_fingerprint(folder):
    script = folder / "verifier.py"
    reformatted = "# Reviewed.\n" + ast.unparse(ast.parse(script.read_text()))
    script.write_text(reformatted)
    rows = STORED / "rows.jsonl"
    with apv.load(STORED / "folder", trusted=True) as then, apv.load(folder) as now:
        assert not now.stale and now.verify_many(rows) == then.verify_many(rows)
    script.write_text(reformatted.replace("PASS_AT = 0.5", "PASS_AT = 0.4"))
    with pytest.warns(UserWarning, match="edited"):
        assert apv.load(folder, trusted=True).stale


def test_a_folder_is_saved_whole(folder, tmp_path):
    def content(root):
        return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    verifier = apv.load(folder)
    verifier.save(tmp_path / "copy")
    assert not verifier.stale and content(tmp_path / "copy") == content(folder)


def test_a_calibration_still_applies(folder):
    with FakeServer(scoring(lambda *_: 0.9)) as server:
        hybrid = apv.Hybrid(folder, apv.Judge("judge", base_url=server.url))
        assert hybrid.calibration is not None


@pytest.mark.slow
def test_a_journal_resumes_without_a_call(folder):
    task = json.loads((folder / "card.json").read_text())["task"]
    with FakeServer() as server:
        options = {"model": "writer", "base_url": server.url, "builtin": False, "budget": 1}
        card = apv.learn(STORED / "rows.jsonl", task, out=folder, **options).card
    assert not server.requests and card["search"]["replies"] == 2
    assert card["checks"][0]["origin"] == "model"


def test_a_cache_still_answers(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "replies-1.sqlite3")) as database:
        database.executescript((STORED / "replies-1.sql").read_text())
    monkeypatch.setenv("AUTOPYVERIFIER_CACHE", str(tmp_path))
    monkeypatch.setattr(Client, "_fetch", lambda *_: pytest.fail("the cache was not used"))
    reply = Client("judge", base_url="http://models.invalid/v1").complete("Score it.", logprobs=5)
    assert reply.cached and reply.text and reply.tokens


def test_a_sealed_script_gives_its_verdicts_under_a_new_comment(cli, tmp_path):
    """The comment makes this Python work out the fingerprint that another stored."""
    stored = STORED.with_name("script-2")
    folder = shutil.copytree(stored / "folder", tmp_path / "folder")
    with (folder / "verifier.py").open("a") as script:
        script.write("# Reviewed.\n")
    assert cli("run", folder, stored / "rows.jsonl").out == (stored / "verdicts.jsonl").read_text()
