"""No --out replaces what its command did not write, and a bad one is found before the work."""

import json

import pytest

from autopyverifier.cli._verdicts import holds_verdicts
from autopyverifier.errors import InputError
from autopyverifier.verifier import claim_file, claim_folder
from tests import toy


@pytest.fixture
def data(tmp_path):
    return toy.write_jsonl(tmp_path / "data.jsonl", toy.make_rows(5))


def test_a_second_claim_is_refused_and_a_claim_leaves_nothing(tmp_path):
    out = tmp_path / "deep" / "out"
    for claim in (lambda: claim_folder(out), lambda: claim_file(out, holds_verdicts)):
        with claim():
            for _ in range(2):
                with pytest.raises(InputError, match="Another command is writing"), claim():
                    pass
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["verifier.py", "report.html", "test_verifier.py", "card.json"])
def test_a_folder_with_someones_file_needs_force(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name), claim_folder(tmp_path):
        pass
    with claim_folder(tmp_path, force=True):
        assert (tmp_path / name).read_text() == "mine"


def test_a_single_verifier_and_tasks_never_share_a_folder(tmp_path):
    (tmp_path / "tasks.json").touch()
    with pytest.raises(InputError, match="several tasks"), claim_folder(tmp_path):
        pass
    with claim_folder(tmp_path, by="source"):
        (tmp_path / "verifier.py").touch()
    with pytest.raises(InputError, match="single"), claim_folder(tmp_path, force=True, by="source"):
        pass


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_run_replaces_only_its_own_verdicts(cli, toy_folder, data, tmp_path, suffix):
    if suffix == ".parquet":
        pytest.importorskip("pyarrow")
    out = tmp_path / f"out{suffix}"
    assert [cli("run", toy_folder, data, "--out", out).status for _ in range(2)] == [0, 0]
    verdict = json.loads(cli("run", toy_folder, data).out.splitlines()[0])
    for theirs in (data.read_bytes(), json.dumps(verdict | {"label": 1}).encode(), b"a,b\n\xff"):
        out.write_bytes(theirs)
        result = cli("run", toy_folder, data, "--out", out)
        assert result.status == 2 and "did not write" in result.err and out.read_bytes() == theirs


def test_run_writes_through_a_link(cli, toy_folder, data, tmp_path):
    link, target = tmp_path / "link.jsonl", tmp_path / "target.jsonl"
    link.symlink_to(target)
    assert cli("run", toy_folder, data, "--out", link).status == 0
    assert link.is_symlink() and holds_verdicts(target)


def test_a_bad_place_is_named_before_the_data_is_read(cli, toy_folder, data, tmp_path):
    (tmp_path / "index.html").write_text("<title>My site</title>")
    for command, flag, place, message in [
        ("run", "--out", data / "out.jsonl", "in the way"),
        ("run", "--out", tmp_path, "is a folder"),
        ("certify", "--out", data / "copy", "in the way"),
        ("eval", "--report", tmp_path / "index.html", "did not write"),
    ]:
        result = cli(command, toy_folder, "missing.jsonl", flag, place)
        assert result.status == 2 and message in result.err


def test_run_is_a_gate(cli, toy_folder, data):
    def run(*gates):
        return cli("run", toy_folder, data, *gates)

    rate = sum(json.loads(line)["passed"] for line in run().out.splitlines()) / 5
    assert run("--min", f"pass_rate={rate}", "--max", f"pass_rate={rate}").status == 0
    missed = run("--min", f"pass_rate={rate + 0.1}")
    assert missed.status == 1 and f"as it is {rate}" in missed.err and missed.out
    assert run("--min", "macro_f1=0.5").status == 2
