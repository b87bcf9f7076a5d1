"""`run`, `eval` and `calibrate` with a judge."""

import json
import random
import subprocess
import sys
import threading

import pytest

from tests import toy
from tests.fakes import error

# The code's score, the judge's score and the label. The code errs twice and the judge three times.
CASES = [
    (0.95, 0.1, 1),
    (0.95, 0.9, 1),
    (0.05, 0.9, 0),
    (0.05, 0.1, 0),
    (0.55, 0.1, 0),
    (0.40, 0.9, 1),
    (0.80, 0.1, 1),
    (0.15, 0.1, 0),
]


def write(tmp_path, cases):
    rows = [
        {"query": f"q{n}", "output": f"{code} {judge}", "label": label, "recorded": judge}
        for n, (code, judge, label) in enumerate(cases)
    ]
    return toy.write_jsonl(tmp_path / "rows.jsonl", rows)


@pytest.fixture
def files(hybrid, tmp_path):
    return hybrid.verifier.path.parent, write(tmp_path, CASES)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_run_sends_uncovered_rows_to_the_judge(cli, files, server):
    status, out, err = cli("run", *files, "--judge", "judge", "--max-calls", 3)
    assert (status, len(server.requests)) == (0, 3)
    assert [line["id"] for line in lines(out)] == list(range(1, 9))
    assert [line["source"] for line in lines(out)] == ["code"] * 4 + ["judge"] * 3 + ["code"]
    assert "8 rows: 3 passed, 5 failed, 4 covered." in err
    assert "3 went to the judge. 1 more kept the code's guess." in err
    assert "Judge calls: 3," in err


def test_run_exits_with_1_when_a_call_fails(cli, files, server):
    server.handler = lambda request: error(400, "no thanks") if "0." in request.text else "OK"
    status, out, err = cli("run", *files, "--judge", "judge")
    assert status == 1
    assert [line["score"] is None for line in lines(out)] == [False] * 4 + [True] * 4
    assert "no thanks" in err


def test_run_says_when_the_judge_stands_in_for_a_failed_check(cli, files, tmp_path):
    write(tmp_path, [("broken", 0.9, 1), ("broken", 0.1, 0)])
    status, out, err = cli("run", *files, "--judge", "judge")
    assert (status, [line["passed"] for line in lines(out)]) == (0, [True, False])
    assert "rows.jsonl:1: " in err
    assert "A check failed on 2 rows." in err


def test_a_killed_run_resumes_from_the_cache(cli, files, server, tmp_path):
    working, third, killed = server.handler, threading.Event(), threading.Event()

    def hang_on_the_third(request):
        if len(server.requests) == 3:
            third.set()
            killed.wait(300)
        return working(request)

    server.handler = hang_on_the_third
    out = tmp_path / "verdicts.jsonl"
    arguments = ["run", *files, "--judge", "judge", "--concurrency", "1", "--out", out]
    program = [sys.executable, "-c", "from autopyverifier.cli import main; main()"]
    with subprocess.Popen([*program, *arguments]) as process:
        reached = third.wait(300)
        process.kill()
    killed.set()
    assert reached
    assert not out.exists()
    status, _, err = cli(*arguments)
    assert status == 0
    assert "Judge calls: 2, and 2 from the cache" in err
    assert [round(line["score"], 2) for line in lines(out.read_text())[4:]] == [0.1, 0.9, 0.1, 0.1]


@pytest.mark.parametrize("flags", [("--judge", "judge"), ("--judge-column", "recorded")])
def test_eval_compares_four_ways_of_spending_calls(cli, files, server, flags):
    result = json.loads(cli("eval", *files, *flags, "--max-calls", 2, "--json").out)
    routing = result["routing"]
    table = {
        name: (routing[name]["accuracy"]["value"], routing[name]["calls"])
        for name in ("code", "judge", "hybrid", "random")
    }
    assert table == {
        "code": (0.75, 0),
        "judge": (0.625, 8),
        "hybrid": (1.0, 2),
        "random": (pytest.approx(0.75 * 0.75 + 0.25 * 0.625, abs=0.03), 2),
    }
    assert result["accuracy"]["value"] == 1.0
    assert [point["accuracy"] for point in routing["curve"]] == [0.75, 0.875, 1.0, 0.875, 0.875]
    if server.requests:
        assert len(server.requests) == 8
        assert 0 < routing["hybrid"]["tokens"] < routing["judge"]["tokens"] / 2
    printed = cli("eval", *files, *flags).out
    assert all(name in printed for name in ("Code alone", "Judge alone", "Random", "tokens"))


@pytest.mark.parametrize("command", ["eval", "calibrate"])
def test_the_judges_column_is_not_called_unused(cli, files, command):
    err = cli(command, *files, "--judge-column", "recorded").err
    assert "Columns of" in err and "not used" not in err


def test_a_missing_recorded_score_is_not_a_score(cli, files, tmp_path):
    write(tmp_path, [*CASES, (0.5, None, 1)])
    status, out, _ = cli("eval", *files, "--judge-column", "recorded", "--json")
    assert (status, json.loads(out)["no_verdict"]) == (1, 1)
    write(tmp_path, [*CASES, (0.5, 7, 1)])
    status, _, err = cli("eval", *files, "--judge-column", "recorded")
    assert status == 2
    assert "rows.jsonl:9: 'recorded' holds 7" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--max-calls", "3"], "--max-calls needs a model"),
        (["run", "--repeats", "2"], "--repeats needs a model"),
        (["eval", "--judge", "a", "--judge-column", "b"], "not both"),
        (["eval", "--judge-column", "absent"], "There are: query, output, label, recorded"),
        (["eval", "--judge", "judge", "--slice", "absent"], "no column 'absent'"),
        (["calibrate"], "Name the judge"),
    ],
)
def test_bad_usage_costs_no_calls(cli, files, server, arguments, message):
    status, _, err = cli(arguments[0], *files, *arguments[1:])
    assert (status, server.requests) == (2, [])
    assert message in err


def test_run_uses_the_settings_and_blend_that_calibrate_stored(cli, files, tmp_path):
    write(tmp_path, [(0.5, 0.8 + n % 2 / 10, n % 2) for n in range(12)])
    status, out, _ = cli("calibrate", *files, "--judge", "judge", "--criteria", "Is it right?")
    assert status == 0
    assert "12 uncovered rows" in out
    passed = [line["passed"] for line in lines(cli("run", *files, "--judge", "judge").out)]
    assert passed == [False, True] * 6
    _, out, err = cli("run", *files, "--judge", "judge", "--granularity", 5)
    assert "other judge settings" in err
    assert all(line["passed"] for line in lines(out))


@pytest.mark.parametrize("copies_the_code", [False, True])
def test_a_judge_that_adds_nothing_is_reported(cli, files, tmp_path, copies_the_code):
    rng = random.Random(0)
    scores = [round(rng.uniform(0.11, 0.89), 2) for _ in range(400)]
    cases = [(s, s if copies_the_code else rng.random(), int(rng.random() < s)) for s in scores]
    write(tmp_path, cases)
    status, out, err = cli("calibrate", *files, "--judge-column", "recorded", "--json")
    record = json.loads(out)
    assert (status, record["adds_something"], record["inverted"]) == (0, False, False)
    assert "adds nothing" in err
    result = json.loads(cli("eval", *files, "--judge-column", "recorded", "--json").out)
    assert result["routing"]["calibrated"]
    assert result["accuracy"]["value"] > result["routing"]["code"]["accuracy"]["value"] - 0.03
