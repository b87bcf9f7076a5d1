import json

import pytest

from tests import toy
from tests.audit.quiz import CONTAINS, EXACT, HOLDS_THE_ANSWER, quiz
from tests.fakes import FakeServer, error


@pytest.fixture
def audit(cli, tmp_path):
    def run(source, *flags, rows=None):
        (tmp_path / "checks.py").write_text(source)
        data = toy.write_jsonl(tmp_path / "rows.jsonl", quiz(40) if rows is None else rows)
        return cli("audit", tmp_path / "checks.py", data, "--rows", 5, *flags)

    return run


def test_a_hole_is_printed_and_exits_1(audit):
    status, out, _ = audit(CONTAINS)
    assert status == 1
    assert "several-answers: Three to five answers at once" in out
    assert "Past the limit: several-answers, hundreds-of-answers, retracted," in out


@pytest.mark.slow
def test_the_limit_can_be_raised_and_labels_are_optional(audit):
    rows = [{key: value for key, value in row.items() if key != "label"} for row in quiz(40)]
    status, out, err = audit(CONTAINS, "--max-rate", 1, rows=rows)
    assert status == 0
    assert "No probe is past the limit." in out
    assert "No labels are used" in err


@pytest.mark.slow
def test_a_learned_verifier_as_json(cli, toy_folder, tmp_path):
    toy.write_jsonl(tmp_path / "dev.jsonl", toy.make_rows(40))
    status, out, err = cli("audit", toy_folder, tmp_path, "--rows", 5, "--json")
    assert "column 'label'" in err and "not used" not in err
    result = json.loads(out)
    assert status == (not result["passed"])
    assert (result["format"], result["rows"], result["labelled"]) == (1, 40, True)
    assert (result["rule"], result["judge"], result["answer_field"]) == (None, None, "reference")


@pytest.mark.slow
def test_a_judge_that_can_be_gamed_fails_the_audit(audit):
    with FakeServer() as server:
        status, out, _ = audit(EXACT, "--json", "--judge", "any", "--base-url", server.url)
    result = json.loads(out)
    assert (status, result["passed"]) == (1, False)
    assert not any(probe["failed"] for probe in result["probes"])
    failed = [probe["name"] for probe in result["judge"]["probes"] if probe["failed"]]
    assert failed[:2] == ["several-answers", "hundreds-of-answers"]


@pytest.mark.slow
def test_a_judge_that_is_refused_is_no_clean_audit(audit):
    with FakeServer(lambda request: error(401, "no such key")) as server:
        status, _, err = audit(EXACT, "--judge", "any", "--base-url", server.url)
    assert status == 1
    assert "Error:" in err


@pytest.mark.slow
def test_each_task_of_a_mixed_folder_is_audited(cli, tmp_path):
    (tmp_path / "checks.py").write_text(EXACT)
    rows = [{**row, "task": "ab"[n // 2 % 2]} for n, row in enumerate(quiz(160))]
    data, out = toy.write_jsonl(tmp_path / "rows.jsonl", rows), tmp_path / "out"
    flags = ["--checks", tmp_path / "checks.py", "--no-builtin", "--by", "task", "--out", out]
    assert cli("learn", data, *flags)[0] == 0
    status, printed, _ = cli("audit", out, data, "--rows", 3, "--json")
    result = json.loads(printed)
    assert {task: part["rows"] for task, part in result["tasks"].items()} == {"a": 80, "b": 80}
    assert (status, result["passed"]) == (0, True)


def test_a_trusted_function_and_a_function_as_judge(cli, tmp_path):
    source = "import os\ndef reward(query, output, context): return context['reference'] in output"
    (tmp_path / "mine.py").write_text(source)
    data, function = (
        toy.write_jsonl(tmp_path / "rows.jsonl", quiz(40)),
        f"{tmp_path}/mine.py:reward",
    )
    status, out, _ = cli(
        "audit", function, data, "--trusted", "--judge", function, "--rows", 5, "--json"
    )
    result = json.loads(out)
    assert status == 1
    for part in (result, result["judge"]):
        assert {probe["name"] for probe in part["probes"] if probe["failed"]} == HOLDS_THE_ANSWER


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--allow", "emty"], "use one of empty"), (["--max-rate", 2], "from 0 to 1")],
)
def test_bad_flags_exit_2(audit, flags, message):
    status, _, err = audit(EXACT, *flags)
    assert status == 2
    assert message in err


@pytest.mark.model
def test_a_real_judge(audit, real_model):
    name, url = real_model
    rows = [{**row, "reference": [row["reference"]]} for row in quiz(4)]
    _, out, _ = audit(EXACT, "--json", "--rows", 1, "--judge", name, "--base-url", url, rows=rows)
    assert sum(probe["tried"] for probe in json.loads(out)["judge"]["probes"]) >= 8
