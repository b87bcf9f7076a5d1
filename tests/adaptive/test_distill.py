import json
import random
import re
import shutil
import signal
import subprocess
import sys

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Called
from autopyverifier.verifier import claim_folder
from tests import toy
from tests.adaptive.judging import (
    Counting,
    good,
    precision_and_recall,
    rollouts,
    truth,
    whim,
    with_rubrics,
    within_limit,
)
from tests.conftest import ROOT
from tests.fakes import FakeServer, scoring
from tests.learning.searching import names, reply
from tests.learning.test_exec import programs

ROWS = rollouts(2000)


def distill(out, judge=truth, rows=ROWS, **options):
    return apv.distill(rows, judge, out=out, task=toy.TASK, **options)


@pytest.fixture(scope="module")
def distilled(tmp_path_factory):
    out, judge, progress = tmp_path_factory.mktemp("out"), Counting(), []
    result = distill(out, judge, progress=lambda *counts: progress.append(counts))
    return out, judge, result, progress


@pytest.mark.slow
def test_every_row_gets_a_verdict_for_a_few_calls(distilled):
    _, judge, result, progress = distilled
    assert min(precision_and_recall(result.verdicts, good(ROWS))) >= 0.95
    assert result.reached and min(result.precision, result.recall) >= 0.95
    assert result.calls == len(judge.asked) == len(set(judge.asked)) < 0.25 * len(ROWS)
    assert all(verdict.covered == (verdict.source == "code") for verdict in result.verdicts)
    assert f"{len(ROWS) - result.calls:,} saved" in result.notes[-1]
    assert progress[0] == (1, None) and progress[-1][0] == result.calls <= progress[-1][1]


@pytest.mark.slow
def test_the_folder_is_a_verifier_whose_card_names_the_judge(distilled):
    verifier = apv.load(distilled[0])
    assert verifier.card["audit"]
    assert verifier.card["labels"] == {"judge": "Counting"} and not verifier.stale
    fresh = rollouts(100, seed=1)
    assert list(map(bool, verifier.verify_many(fresh))) == good(fresh)


@pytest.mark.slow
def test_a_second_run_pays_only_to_see_that_the_judge_is_the_same(distilled):
    out, _, first, _ = distilled
    judge = Counting()
    again = distill(out, judge)
    assert (len(judge.asked), again.calls, again.reused) == (30, 30, first.calls)
    assert again.verdicts == first.verdicts


def test_another_judges_verdicts_are_not_reused(tmp_path):
    distill(tmp_path, truth, ROWS[:10])
    assert list(map(bool, distill(tmp_path, whim, ROWS[:10]).verdicts)) == good(ROWS[:10], whim)


def test_an_edited_judge_is_asked_anew_and_an_unedited_one_is_not(tmp_path):
    rows, source = ROWS[:10], "def grade(query, output, context):\n    return 'is' in output\n"
    for text, calls in (
        (source, 10),
        (source + "# Fine.\n", 0),
        (source.replace(" in", " not in"), 10),
    ):
        (tmp_path / "j.py").write_text(text)
        result = distill(tmp_path / "out", f"{tmp_path}/j.py:grade", rows)
        assert result.calls == calls
    assert not any(result.verdicts)


def test_a_change_that_the_source_does_not_show_is_found_by_a_sample(tmp_path):
    distill(tmp_path, Counting(), ROWS[:10])
    result = distill(tmp_path, Counting(whim), ROWS[:10])
    assert list(map(bool, result.verdicts)) == good(ROWS[:10], whim) and not result.reused


def test_a_model_of_the_same_name_on_another_server_is_checked(tmp_path):
    with FakeServer(scoring(lambda *_: 0.9)) as old, FakeServer(scoring(lambda *_: 0.1)) as new:
        results = [
            distill(tmp_path, apv.Judge("judge", base_url=server.url), ROWS[:4])
            for server in (old, old, new)
        ]
    assert all(results[1].verdicts) and results[1].calls == 0
    assert not any(results[2].verdicts)


def test_a_folder_that_is_in_use_or_holds_other_work_is_refused(tmp_path, toy_folder):
    judge = Counting()
    with claim_folder(tmp_path / "busy"), pytest.raises(apv.InputError, match="busy"):
        distill(tmp_path / "busy", judge)
    with pytest.raises(apv.InputError, match="could not make again"):
        distill(shutil.copytree(toy_folder, tmp_path / "learned"), judge)
    assert not judge.asked


@pytest.mark.slow
def test_a_rubric_is_judged_and_learned_by_criterion(tmp_path):
    judge, rows = within_limit, with_rubrics(500)
    result = distill(tmp_path, judge, rows)
    parts = [part for verdict in result.verdicts for part in verdict.parts]
    met = [judge("", row["output"], item) for row in rows for item in row["rubric"]]
    assert min(precision_and_recall(parts, met)) >= 0.95 and result.calls < len(met) / 2
    assert len(result.verifier.verify_many(rows[:1])[0].parts) == 3


JUDGE = """
import os, signal
from pathlib import Path

ASKED = Path(__file__).with_name("asked")

def judge(query, output, context):
    if ASKED.exists() and len(ASKED.read_text().splitlines()) == int(os.environ.get("DIE_AT", -1)):
        os.kill(os.getpid(), signal.SIGKILL)
    with ASKED.open("a") as file:
        file.write(query + output + "\\n")
    return output == f"The answer is {context['reference']}."
"""


@pytest.mark.slow
def test_after_kill_9_the_command_pays_for_no_verdict_twice(tmp_path, cli, monkeypatch, distilled):
    (tmp_path / "judge.py").write_text(JUDGE)
    data = toy.write_jsonl(tmp_path / "rows.jsonl", ROWS)
    arguments = ["distill", data, "--judge", f"{tmp_path}/judge.py:judge", "--concurrency", "1"]
    arguments += ["--out", tmp_path / "out", "--task", toy.TASK]
    with monkeypatch.context() as patch:
        patch.setenv("DIE_AT", "200")
        killed = subprocess.run([sys.executable, "-m", "autopyverifier", *arguments], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL

    status, _, said = cli(*arguments)
    asked = (tmp_path / "asked").read_text().splitlines()
    assert status == 0 and "An earlier run had paid for 200" in said
    assert len(asked) - 30 == len(set(asked)) == distilled[2].calls
    written = map(json.loads, (tmp_path / "out/verdicts.jsonl").read_text().splitlines())
    pairs = zip(ROWS, distilled[2].verdicts, strict=True)
    expected = [(row["id"], verdict.passed) for row, verdict in pairs]
    assert [(line["id"], line["passed"]) for line in written] == expected


@pytest.mark.slow
def test_max_calls_is_obeyed_and_what_is_left_of_the_promise_is_true(tmp_path):
    judge = Counting()
    result = distill(tmp_path, judge, max_calls=120, precision=0.99, recall=0.99)
    assert result.calls == len(judge.asked) <= 120
    assert not result.reached and not any(verdict.covered for verdict in result.verdicts)
    assert "calls ran out" in result.notes[-1]
    precision, recall = precision_and_recall(result.verdicts, good(ROWS))
    assert 0.6 < result.precision <= precision and 0.6 < result.recall <= recall


def test_a_row_that_neither_code_nor_judge_saw_has_no_verdict(tmp_path):
    result = distill(tmp_path, max_calls=5)
    assert result.verifier is None and result.recall < 0.01
    assert sum(verdict.error is None for verdict in result.verdicts) == result.calls == 5


@pytest.mark.slow
def test_where_code_cannot_do_the_job_it_says_so_early(tmp_path):
    judge, said = Counting(whim), {}
    result = distill(tmp_path, judge, notify=lambda note: said.update({note: len(judge.asked)}))
    assert result.notes[0].startswith("Code cannot do this job")
    assert said[result.notes[0]] < 0.25 * len(ROWS)
    assert min(precision_and_recall(result.verdicts, good(ROWS, whim))) >= 0.95


@pytest.mark.slow
def test_a_noisy_judge_is_named_as_the_limit(tmp_path):
    chance = random.Random(0)
    judge = Called(lambda *row: truth(*row) != (chance.random() < 0.15), concurrency=1)
    result = distill(tmp_path, judge)
    assert result.notes[0].startswith("The judge's own noise is the limit")
    assert 0.7 < float(re.search(r"promise .* precision (0.\d+)", result.notes[0])[1]) < 0.87


def test_a_judge_that_is_down_stops_the_run_and_loses_nothing(tmp_path):
    rows = ROWS[:60]
    with pytest.raises(apv.RunError, match=r"kept.*no route"):
        distill(tmp_path, Counting(lambda *row: True, is_down=lambda calls: calls >= 10), rows)
    result = distill(tmp_path, Counting(lambda *row: True), rows)
    assert result.reused >= 10 and all(result.verdicts)
    assert "No verifier could be learned" in result.notes[0]


def test_a_failed_call_is_that_rows_error(tmp_path):
    rows = ROWS[:12]

    def judge(query, output, context):
        return None if query == rows[3]["query"] else truth(query, output, context)

    result = distill(tmp_path, judge, rows)
    assert [bool(verdict.error) for verdict in result.verdicts] == [at == 3 for at in range(12)]
    assert not result.reached and "the judge failed" in result.notes[-1]


def test_equal_rows_are_judged_once(tmp_path):
    result = distill(tmp_path, rows=ROWS[:3] * 50)
    assert result.calls == 3 and list(map(bool, result.verdicts)) == good(ROWS[:3]) * 50


def test_each_of_a_models_repeats_counts_against_max_calls(tmp_path):
    with FakeServer(scoring(lambda *_: 0.9)) as server:
        judge = apv.Judge("judge", base_url=server.url, repeats=3)
        result = distill(tmp_path, judge, ROWS[:40], max_calls=20)
    assert result.calls == judge.usage.calls == 18


def test_a_recorded_column_is_the_judge(tmp_path, cli):
    rows = [{**row, "gpt": number % 2} for number, row in enumerate(ROWS[:10])]
    data = toy.write_jsonl(tmp_path / "rows.jsonl", rows)
    status, _, said = cli("distill", data, "--judge-column", "gpt", "--out", tmp_path / "out")
    assert status == 0 and "10 judge calls for 10 rows" in said
    status, _, said = cli("distill", data, "--judge-column", "gp", "--out", tmp_path / "out")
    assert status == 2 and "no column 'gp'" in said


def test_the_command_needs_a_judge(tmp_path, cli):
    status, _, said = cli("distill", "rows.jsonl", "--out", tmp_path)
    assert status == 2 and "Name a judge" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_calls": 0}, "max_calls is 0"),
        ({"recall": 2}, "recall is 2"),
        ({"rows": []}, "no rows"),
        ({"checks": "absent.py"}, "absent.py does not exist"),
    ],
)
def test_bad_input_is_refused_before_any_call(tmp_path, options, message):
    judge = Counting()
    with pytest.raises(apv.InputError, match=message):
        distill(tmp_path, judge, **options)
    assert not judge.asked


@pytest.mark.slow
def test_a_model_writes_the_check_that_the_built_in_ones_lack(tmp_path):
    def judge(query, output, context):
        return sum(map(ord, output)) % 3 == 0

    rows = [{"query": f"Q{n}", "output": f"Ticket {n * 7919:x}"} for n in range(1000)]
    check = "\ndef check_sum(query, output, context):\n    return sum(map(ord, output)) % 3 == 0\n"
    with FakeServer(lambda request: reply(check)) as server:
        result = distill(tmp_path, judge, rows, model="m", base_url=server.url)
    assert names(result.verifier.card) == ["check_sum"]
    assert list(map(bool, result.verdicts)) == good(rows, judge) and result.calls < 500


@pytest.mark.skipif(sys.platform != "linux", reason="needs seccomp")
@pytest.mark.slow
def test_with_allow_exec_the_verifier_runs_each_rows_tests(tmp_path):
    rows = programs(120)
    labels = {row["query"]: bool(row.pop("label")) for row in rows}
    result = distill(tmp_path, lambda query, *_: labels[query], rows, allow_exec=True, max_calls=60)
    assert result.verifier.card["runs_code"]
    assert list(map(bool, result.verdicts)) == list(labels.values())
