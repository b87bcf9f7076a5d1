import inspect
import json

import pytest
from typer.testing import CliRunner

from autopyverifier.cli import _judge, app
from autopyverifier.errors import InputError
from autopyverifier.judge import Judge
from autopyverifier.verifier import Verdict
from tests.fakes import FakeServer, behaviours, error, scoring


@pytest.fixture
def server():
    score = scoring(lambda output, request: float(output.split()[-1]))
    with FakeServer(lambda r: error(400, "Filtered") if "banned" in r.text else score(r)) as server:
        yield server


@pytest.fixture
def run(server, tmp_path):
    def run(command, rows, *flags, stdin=None):
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(json.dumps({"query": "q", **row}) + "\n" for row in rows))
        data = "-" if stdin else str(path)
        arguments = [command, data, "--model", "m", "--base-url", server.url, *flags]
        result = CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)
        return [json.loads(line) for line in result.stdout.splitlines()], result

    return run


def test_judge_prints_a_verdict_for_each_row_and_counts_failures(run):
    rows = [{"id": "a", "output": "1"}, {"id": "b", "output": "banned"}, {"id": "c", "output": "0"}]
    lines, result = run("judge", rows)
    assert list(lines[0]) == ["id", *Verdict._fields]
    assert [(x["id"], x["passed"]) for x in lines] == [("a", True), ("b", None), ("c", False)]
    assert result.exit_code == 1
    assert "Rows with no score: 1" in result.stderr
    assert "Model calls: 0, and 2 from the cache" in run("judge", rows)[1].stderr
    assert "Model calls: 2, and 0" in run("judge", rows, "--no-cache")[1].stderr


def test_judge_takes_its_settings_from_flags(run, server, tmp_path):
    (tmp_path / "task.md").write_text("Be kind.")
    flags = ["--task", str(tmp_path / "task.md"), "--criteria", "code", "--granularity", "5"]
    [line], result = run("judge", [{"output": "0.8"}], *flags, "--scorer", "s", "--scorecard")
    assert (result.exit_code, line["score"]) == (0, pytest.approx(0.8))
    assert [c["name"] for c in line["criteria"] if c["reasoning"]][-1] == "errors"
    assert sorted(request.model for request in server.requests) == list("mmmsss")
    assert "Be kind." in server.requests[-1].text
    assert "E (worst)" in server.requests[-1].text


def test_flags_have_the_librarys_defaults():
    flags = inspect.signature(_judge.select).parameters
    library = {**inspect.signature(Judge).parameters, **inspect.signature(Judge.select).parameters}
    shared = flags.keys() & library.keys() - {"context"}
    assert {"pivots", "granularity", "timeout"} < shared
    assert {n: flags[n].default for n in shared} == {n: library[n].default for n in shared}


def test_judge_says_once_that_it_sampled(run, server):
    server.behaviour = behaviours.no_logprobs
    assert run("judge", [{"output": "1"}, {"output": "0"}])[1].stderr.count("--scorer") == 1


def test_a_bad_image_fails_only_its_row(run, server):
    rows = [{"output": "1", "pic": "data:image/png;base64,AA=="}, {"output": "1", "pic": "no.png"}]
    lines, _ = run("judge", rows, "--image-column", "pic")
    assert server.requests[0].messages[1]["content"][0]["type"] == "image_url"
    assert lines[0]["score"] == 1
    assert "rows.jsonl:2: Cannot read the image" in lines[1]["error"]


@pytest.mark.parametrize("command", ["judge", "select", "track"])
def test_the_image_column_is_not_called_unused(run, command):
    rows = [{"output": "1", "pic": "data:image/png;base64,AA==", "note": ""}]
    assert "(not used: note)" in run(command, rows, "--image-column", "pic")[1].stderr


def test_a_missing_task_file_is_not_taken_for_the_task(run):
    with pytest.raises(InputError, match="cannot be read"):
        run("judge", [{"output": "1"}], "--task", "typo.md")


def test_select_gathers_rows_by_query_and_items_of_a_list(run, server):
    rows = [
        {"id": "a", "output": "0.2", "metadata": {"author": "x"}},
        {"id": "l", "query": "other", "output": ["0.1", "0.6", "0.3"]},
        {"id": "b", "output": "0.9", "metadata": {"author": "y"}},
    ]
    lines, result = run("select", rows, "--round-robin")
    assert [(x["best"], x["output"]) for x in lines] == [("b", "0.9"), ("l:1", "0.6")]
    assert [entry["id"] for entry in lines[1]["ranking"]] == ["l:1", "l:2", "l:0"]
    assert ([len(x["comparisons"]) for x in lines], result.exit_code) == ([1, 3], 0)
    assert not any("author" in request.text for request in server.requests)


def test_select_names_no_winner_when_the_judge_fails(run):
    [line], result = run("select", [{"output": ["banned", "1"]}])
    assert (line["best"], result.exit_code) == (None, 1)


@pytest.mark.parametrize(
    "output",
    [
        "0\n1",
        "a\n0\n\nb\n1\n",
        ["0", "1"],
        [{"role": "tool", "content": "0"}, {"role": "assistant", "content": "1"}],
    ],
)
def test_track_splits_an_output_into_steps(run, output):
    [line], result = run("track", [{"output": output}])
    assert ([step["score"] for step in line["steps"]], line["voc"]) == ([0, 1], pytest.approx(1))
    assert "step   2 [####################] 1.00" in result.stderr


def test_track_follows_standard_input(run):
    lines, result = run("track", [], "--live", "Fix it", stdin="0.8\n\n0.3\nbanned\n")
    assert [(x["step"], x["flag"]) for x in lines] == [(1, None), (2, "dropped"), (3, None)]
    assert (lines[2]["score"], result.exit_code) == (None, 1)
