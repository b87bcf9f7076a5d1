import io
import json

import pytest

from autopyverifier.cli import app
from autopyverifier.verifier import Verdict
from tests import toy


@pytest.mark.slow
def test_learn_reads_a_folder_and_protects_edits(cli, tmp_path, toy_rows):
    toy.write_jsonl(tmp_path / "dev.jsonl", toy_rows[:80])
    (tmp_path / "task.md").write_text(toy.TASK)
    (tmp_path / "checks.py").write_text(toy.CHECKS)
    script = tmp_path / "out" / "verifier.py"
    command = [
        "learn",
        tmp_path,
        "--out",
        script.parent,
        "--no-builtin",
        "--checks",
        tmp_path / "checks.py",
    ]
    result = cli(*command)
    assert (result.status, result.out) == (0, "")
    assert "check_right_number" in result.err and "always passing" in result.err
    assert toy.TASK in script.read_text()
    script.write_text(script.read_text() + "# mine\n")
    assert cli(*command).status == 2
    assert cli(*command, "--force").status == 0


def test_run_keeps_order_and_reads_standard_input(cli, toy_folder, toy_rows, tmp_path, monkeypatch):
    data = toy.write_jsonl(tmp_path / "data.jsonl", toy_rows)
    result = cli("run", toy_folder, data)
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert [line["id"] for line in lines] == [row["id"] for row in toy_rows]
    assert list(lines[0]) == ["id", *Verdict._fields]
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data.read_bytes())))
    )
    assert cli("run", toy_folder, "-", "--out", tmp_path / "v.jsonl").status == 0
    assert (tmp_path / "v.jsonl").read_text() == result.out


def test_run_exits_1_when_a_row_has_no_score(cli, toy_folder, toy_rows, tmp_path):
    data = toy.write_jsonl(
        tmp_path / "data.jsonl", [toy_rows[0], {**toy_rows[1], "reference": None}]
    )
    result = cli("run", toy_folder, data)
    assert [json.loads(line)["score"] is None for line in result.out.splitlines()] == [False, True]
    assert result.status == 1 and "data.jsonl:2" in result.err and "'reference'" in result.err


def test_a_broken_line_keeps_the_verdicts_before_it(cli, toy_folder, toy_rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "data.jsonl", toy_rows)
    data.write_text(data.read_text() + "{oops\n")
    result = cli("run", toy_folder, data, "--out", tmp_path / "v.jsonl")
    assert result.status == 2 and "data.jsonl:601" in result.err
    assert not (tmp_path / "v.jsonl").exists()
    assert len((tmp_path / "v.jsonl.partial").read_text().splitlines()) == 600


def test_run_will_not_write_over_its_input(cli, toy_folder, toy_rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "data.jsonl", toy_rows[:2])
    assert cli("run", toy_folder, data, "--out", data).status == 2
    assert "reference" in data.read_text()


def test_eval_gives_figures_slices_and_mistakes(cli, toy_folder, tmp_path):
    rows = [
        {**row, "style": "vague" if "few" in row["output"] else "clear"}
        for row in toy.make_rows(100, 1)
    ]
    victim = next(row for row in rows if row["style"] == "clear")
    victim["label"] ^= 1
    data = toy.write_jsonl(tmp_path / "test.jsonl", rows)
    figures = json.loads(cli("eval", toy_folder, data, "--slice", "style", "--json").out)
    assert sum(figures["confusion"].values()) == 100
    assert {name: s["coverage"]["value"] for name, s in figures["slices"]["style"].items()} == {
        "clear": 1,
        "vague": 0,
    }
    assert figures["mistakes"][0]["id"] == victim["id"]
    _, text, err = cli("eval", toy_folder, data, "--slice", "style")
    assert "not used" not in err and "autopyverifier estimate" in err
    assert (
        f"{figures['macro_f1']['value']:.3f}" in text
        and "vague" in text
        and victim["output"] in text
    )
    missing = cli("eval", toy_folder, data, "--slice", "nope")
    assert missing.status == 2 and "style" in missing.err


@pytest.mark.parametrize("command", ["run", "eval"])
def test_one_row_is_counted_in_the_singular(cli, toy_folder, toy_rows, tmp_path, command):
    _, out, err = cli(command, toy_folder, toy.write_jsonl(tmp_path / "one.jsonl", toy_rows[:1]))
    assert "1 row" in out + err and "1 rows" not in out + err


def test_swapped_arguments_are_named(cli, toy_folder, toy_rows, tmp_path):
    result = cli("eval", toy.write_jsonl(tmp_path / "data.jsonl", toy_rows), toy_folder)
    assert result.status == 2 and "is data, not a verifier" in result.err


def test_a_missing_verifier_is_bad_usage(cli, tmp_path):
    result = cli("run", tmp_path / "nope", "-")
    assert result.status == 2 and "autopyverifier learn" in result.err


def test_model_points_to_judge_wherever_that_is_the_flag(cli):
    helps = {command.name: cli(command.name, "--help").out for command in app.registered_commands}
    judged = [name for name, text in helps.items() if "--judge MODEL" in text]
    hybrids = [name for name in judged if "--model NAME" not in helps[name]]
    assert "run" in hybrids
    for name in hybrids:
        result = cli(name, "out", "--model", "small")
        assert result.status == 2 and "--judge MODEL" in result.err, name
        assert "--judge MODEL" not in cli(name, "out", "--nope").err
