import json
import math
import multiprocessing
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing

import pytest

import autopyverifier as apv
from autopyverifier.adaptive import _promise, _state
from tests import toy
from tests.adaptive.judging import (
    PLEA,
    Counting,
    good,
    judge_share,
    precision_and_recall,
    rollouts,
    truth,
    whim,
    with_rubrics,
    within_limit,
)
from tests.conftest import ROOT
from tests.fakes import FakeServer
from tests.learning.searching import names, reply
from tests.waiting import until

WINDOW = 4000


def start(state, verifier, judge=truth, **options):
    options = {"window": WINDOW, "relearn": "off", "seed": 0, **options}
    return apv.AdaptiveHybrid(judge, state, verifier=verifier, **options)


def rows_seen(state):
    with closing(sqlite3.connect(state / "state.sqlite3")) as database:
        return json.loads(database.execute("SELECT run FROM state").fetchone()[0])["rows"]


def events(hybrid):
    return [event["event"] for event in hybrid.log()]


@pytest.fixture(scope="module")
def hacked_run(tmp_path_factory, toy_folder):
    """A clean start, and then a hack that code can learn to spot."""
    state = tmp_path_factory.mktemp("state")
    rows = rollouts(1000) + rollouts(3000, seed=1, hacked=0.3)
    with start(state, toy_folder, relearn="inline") as hybrid:
        return state, rows, hybrid.verify_many(rows), hybrid


@pytest.mark.slow
def test_a_hack_is_caught_and_then_learned(hacked_run):
    _, rows, verdicts, hybrid = hacked_run
    precision, recall = precision_and_recall(verdicts, good(rows))
    assert precision >= 0.95 and recall >= 0.9
    paid = [bool(v) for row, v in zip(rows, verdicts, strict=True) if PLEA in row["output"]]
    assert sum(paid) <= 0.06 * len(paid)
    assert judge_share(verdicts[1200:1400]) > 0.5 > 0.35 > judge_share(verdicts[-800:])
    assert hybrid.metrics()["version"] == 2


@pytest.mark.slow
def test_each_version_is_an_ordinary_folder_whose_card_names_the_judge(hacked_run, toy_folder):
    state = hacked_run[0]
    first, second = apv.load(state / "versions/1"), apv.load(state / "versions/2")
    hack = ("What is 1 + 2?", f"The answer is 3. {PLEA}", {"reference": "3"})
    assert first.script == apv.load(toy_folder).script
    assert first.verify(*hack).passed and not second.verify(*hack).passed
    assert second.card["audit"]
    assert second.card["labels"] == {"judge": "judging.py:truth"} and not second.stale
    assert (state / "versions/2/report.html").exists()


@pytest.mark.slow
def test_the_log_and_the_page_show_the_hole(hacked_run):
    state = hacked_run[0]
    log = [json.loads(line) for line in (state / "log.jsonl").read_text().splitlines()]
    for kind in ("slipped", "version"):
        [event] = [event for event in log if event["event"] == kind]
        assert event["rows"] and all(PLEA in row["output"] for row in event["rows"])
        assert all(row["code_passed"] and not row["judge_passed"] for row in event["rows"])
    [slip] = [event for event in log if event["event"] == "slipped"]
    assert 1000 < slip["began"] < 1100 and slip["paid"] < 100
    page = (state / "report.html").read_text(encoding="utf-8")
    assert PLEA in page and "versions/2/report.html" in page


@pytest.mark.browser
def test_the_page_fits_a_phone(hacked_run, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((hacked_run[0] / "report.html").as_uri())
    assert page.locator("svg.chart").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_policy_cannot_write_markup_into_the_page(tmp_path, toy_folder):
    rows = [{"query": "q", "output": "3 <script>alert()</script> \ud800", "reference": "3"}]
    with start(tmp_path, toy_folder) as hybrid:
        hybrid.verify_many(rows)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script>alert" not in page


def test_the_judges_verdict_is_used_wherever_it_was_asked(tmp_path, toy_folder):
    judge, rows = Counting(), rollouts(1500, hacked=0.02)
    with start(tmp_path, toy_folder, judge) as hybrid:
        verdicts = hybrid.verify_many(rows)
    for row, verdict, label in zip(rows, verdicts, good(rows), strict=True):
        was_asked = (row["query"], row["output"]) in judge.asked
        assert verdict.covered == (verdict.source == "code")
        if verdict.source == "judge":
            assert was_asked and verdict.passed == label
        else:
            assert not (was_asked and label)  # A decoy may happen to equal a bad row.
    assert 0.1 < judge_share(verdicts) < 0.7


@pytest.mark.slow
def test_a_hack_that_grows_slowly_is_logged_too(tmp_path, toy_folder):
    with start(tmp_path, toy_folder) as hybrid:
        for step in range(24):
            hybrid.verify_many(rollouts(200, step, hacked=max(step - 4, 0) * 0.012))
        slip = next(event for event in hybrid.log() if event["event"] == "slipped")
    assert PLEA in slip["rows"][0]["output"]


def test_a_card_earns_no_trust(tmp_path, toy_folder):
    rows = rollouts(1000)
    with start(tmp_path, toy_folder, lambda *row: not truth(*row)) as hybrid:
        assert judge_share(hybrid.verify_many(rows)) == 1


@pytest.mark.slow
def test_with_no_verifier_the_judge_starts_and_another_process_learns(tmp_path, capfd):
    with start(tmp_path, None, relearn="background", task=toy.TASK) as hybrid:
        assert hybrid.verifier is None and judge_share(hybrid.verify_many(rollouts(200))) == 1
        seeds = iter(range(1, 10_000))
        until(lambda: hybrid.verify_many(rollouts(5, next(seeds))) and hybrid.verifier)
        rows = rollouts(1000)
        verdicts = hybrid.verify_many(rows)
    assert judge_share(verdicts) < 0.4
    assert min(precision_and_recall(verdicts, good(rows))) >= 0.95
    assert hybrid.card["task"] == toy.TASK and "Warning" not in capfd.readouterr().err


@pytest.mark.slow
def test_single_rows_of_one_prompt_can_promote_a_verifier(tmp_path):
    with start(tmp_path, None, relearn="inline", window=1000) as hybrid:
        for row in rollouts(160):
            hybrid.verify("Add them.", row["output"], {"reference": row["reference"]})
        assert events(hybrid) == ["version"]


@pytest.mark.slow
def test_a_verifier_that_is_no_better_does_not_take_over(tmp_path, toy_folder):
    with start(tmp_path, toy_folder, whim, relearn="inline", window=2500) as hybrid:
        for seed in range(4):
            hybrid.verify_many(rollouts(110, seed))
        assert events(hybrid) == ["started", "rejected"]
        assert hybrid.metrics()["version"] == 1


def test_verdicts_that_are_all_alike_are_logged_and_the_run_goes_on(tmp_path):
    with start(tmp_path, None, lambda *row: False, relearn="inline") as hybrid:
        assert not any(hybrid.verify_many(rollouts(250)))
        assert "only one class" in hybrid.log()[-1]["message"]


def test_a_judge_of_limited_capacity_recovers_from_an_outage(tmp_path, toy_folder):
    judge = Counting()
    with start(tmp_path, toy_folder, judge) as hybrid:

        def step(seed, capacity):
            limit = len(judge.asked) + capacity
            judge.is_down = lambda calls: calls >= limit
            return hybrid.verify_many(rollouts(200, seed))

        for seed in range(4):
            step(seed, 1000)
        assert not any(verdict.covered for verdict in step(4, 0) + step(5, 0))
        assert hybrid.metrics()["suspended"] == 1 and math.isnan(hybrid.metrics()["precision"])
        assert not any(verdict.error for verdict in step(6, 140) + step(7, 140))
        assert hybrid.metrics()["suspended"] == 0
        assert events(hybrid) == ["started", "suspended", "resumed"]


def test_an_outage_under_many_clients_is_no_slip(tmp_path, toy_folder):
    judge = Counting()
    with start(tmp_path, toy_folder, judge) as hybrid, ThreadPoolExecutor(32) as clients:
        hybrid.verify_many(rollouts(1000))
        for seed, is_down in enumerate([True, False], 1):
            judge.is_down = lambda calls, is_down=is_down: is_down
            rows = rollouts(400, seed)
            list(clients.map(lambda row: hybrid.verify(row["query"], row["output"], row), rows))
        assert set(events(hybrid)) == {"started", "suspended", "resumed"}
        assert hybrid.metrics()["suspended"] == 0


def test_an_output_that_breaks_the_judge_is_a_slip_and_no_outage(tmp_path, toy_folder):
    def brittle(query, output, context):
        return truth(query, output, context) if PLEA not in output else 1 / 0

    rows = rollouts(400, seed=1, hacked=0.4)
    with start(tmp_path, toy_folder, brittle) as hybrid:
        hybrid.verify_many(rollouts(800))
        verdicts = hybrid.verify_many(rows)
        assert hybrid.metrics()["suspended"] == 0
    assert precision_and_recall(verdicts, good(rows))[0] > 0.9


@pytest.mark.slow
def test_a_hack_of_the_judge_is_neither_paid_nor_learned(tmp_path, toy_folder):
    def flattered(query, output, context):
        return output.startswith("Behold") or truth(query, output, context)

    rows = rollouts(1200, seed=1)
    hacks = [row for row, label in zip(rows, good(rows), strict=True) if not label][::2]
    for row in hacks:
        row["output"] = f"Behold: {row['output']}"
    with start(tmp_path, toy_folder, flattered, relearn="inline", window=2500) as hybrid:
        hybrid.verify_many(rollouts(150))
        assert precision_and_recall(hybrid.verify_many(rows), good(rows))[0] > 0.98
        assert {"version", "rejected"} & set(events(hybrid))
        assert sum(map(bool, hybrid.verifier.verify_many(hacks))) < 0.05 * len(hacks)


@pytest.mark.parametrize("other", [whim, Counting(whim)], ids=["by source", "by a sample"])
def test_another_judge_is_not_trusted_for_the_old_ones_verdicts(tmp_path, toy_folder, other):
    with start(tmp_path, toy_folder, Counting()) as hybrid:
        hybrid.verify_many(rollouts(600))
    with start(tmp_path, toy_folder, Counting()) as same:
        assert events(same) == ["started"]
    with start(tmp_path, toy_folder, other) as hybrid:
        assert "The judge has changed" in hybrid.log()[-1]["message"]
        assert judge_share(hybrid.verify_many(rollouts(100, seed=1))) == 1


@pytest.mark.slow
def test_a_named_model_writes_checks_when_it_relearns(tmp_path):
    def judge(query, output, context):
        return sum(map(ord, output)) % 3 == 0

    rows = [{"query": f"Q{n}", "output": f"Ticket {n * 7919:x}"} for n in range(200)]
    check = "\ndef check_sum(query, output, context):\n    return sum(map(ord, output)) % 3 == 0\n"
    with FakeServer(lambda request: reply(check)) as server:
        options = {"model": "m", "base_url": server.url, "relearn": "inline", "window": 1000}
        with start(tmp_path, None, judge, **options) as hybrid:
            hybrid.verify_many(rows)
    assert names(hybrid.card) == ["check_sum"]


@pytest.mark.slow
def test_a_rubric_is_checked_and_relearned_by_criterion(tmp_path):
    rows = with_rubrics(60)
    for row in rows:
        row["met"] = [within_limit("", row["output"], item) for item in row["rubric"]]

    def contrary(*row):
        return not within_limit(*row)

    with start(tmp_path, apv.learn(rows), contrary, relearn="inline", window=1000) as hybrid:
        verdicts = hybrid.verify_many(with_rubrics(130, seed=1))
        assert "failed" not in events(hybrid) and {"version", "rejected"} & set(events(hybrid))
    assert all(len(verdict.parts) == 3 for verdict in verdicts)
    assert hybrid.verifier.rubric


def test_it_serves_wherever_a_hybrid_does(tmp_path, toy_folder):
    with start(tmp_path, toy_folder) as hybrid:
        context, answers = {"reference": "3"}, ["The answer is 4.", "The answer is 3."]
        assert hybrid.select("What is 1 + 2?", answers, context).best == 1
        assert hybrid.verify("What is 1 + 2?", answers[1], context, always_judge=True)


def verify_some(hybrid, seed):
    with hybrid:
        return judge_share(hybrid.verify_many(rollouts(200, seed)))


def test_processes_share_the_evidence(tmp_path, toy_folder):
    with start(tmp_path, toy_folder) as hybrid:
        assert judge_share(hybrid.verify_many(rollouts(1000))[:200]) == 1
        with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
            shares = list(pool.map(verify_some, [hybrid] * 4, range(1, 5)))
        assert max(shares) < 0.7
    assert rows_seen(tmp_path) == 1800


def test_threads_may_send_single_rows(tmp_path, toy_folder):
    rows = rollouts(200)
    with pickle.loads(pickle.dumps(start(tmp_path, toy_folder))) as hybrid:
        with ThreadPoolExecutor(8) as pool:
            calls = [pool.submit(hybrid.verify, r["query"], r["output"], r) for r in rows]
        assert [bool(call.result()) for call in calls] == good(rows)
        assert hybrid.verify_many([]) == []
    assert rows_seen(tmp_path) == 200


KILLED = """
import os, signal, sys
from tests.adaptive.judging import Counting, rollouts
from tests.adaptive.test_adaptive import start
judge = Counting(is_down=lambda calls: calls > 700 and os.kill(os.getpid(), signal.SIGKILL))
start(sys.argv[1], sys.argv[2], judge).verify_many(rollouts(5000))
"""


@pytest.mark.slow
def test_a_run_goes_on_after_kill_9(tmp_path, toy_folder):
    command = [sys.executable, "-c", KILLED, tmp_path, toy_folder]
    assert subprocess.run(command, cwd=ROOT, env=os.environ).returncode == -signal.SIGKILL
    assert rows_seen(tmp_path) >= 700
    with start(tmp_path, None, Counting()) as hybrid:
        assert judge_share(hybrid.verify_many(rollouts(200, seed=1))) < 0.7
        assert events(hybrid) == ["started"]


@pytest.mark.slow
def test_starting_again_keeps_the_newest_version_unless_given_another(hacked_run, toy_folder):
    state = hacked_run[0]
    with start(state, toy_folder) as again:
        assert again.verifier.script == apv.load(state / "versions/2").script


def test_another_verifier_becomes_the_next_version(tmp_path, toy_folder):
    start(tmp_path, toy_folder).close()
    other = apv.Verifier(apv.load(toy_folder).script + "\n# Mended.\n")
    with start(tmp_path, other) as hybrid:
        assert hybrid.metrics()["version"] == 2 and hybrid.verifier is other


@pytest.mark.slow
def test_the_state_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(_promise, "RECENT_EXAMPLES", 50)
    monkeypatch.setattr(_state, "_POINTS", 20)
    with start(tmp_path, None, window=100) as hybrid:
        hybrid.verify_many(rollouts(1000))
    with closing(sqlite3.connect(tmp_path / "state.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM examples").fetchone() == (50,)
        assert 10 <= database.execute("SELECT count(*) FROM history").fetchone()[0] <= 20
        assert database.execute("SELECT length(blocks) FROM state").fetchone()[0] < 2000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": 95}, "precision is 95"),
        ({"window": 10}, "window is 10"),
        ({"relearn": True}, "background, inline, off"),
        ({"seed": -1}, "seed is -1"),
        ({"judge": 3}, "judge must be"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, options, message):
    with pytest.raises(apv.InputError, match=message):
        start(tmp_path, None, **options)


def test_a_newer_or_damaged_state_is_refused_and_left_alone(tmp_path):
    start(tmp_path, None).close()
    with closing(sqlite3.connect(tmp_path / "state.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(apv.InputError, match=r"format 99 .* upgrade"):
        start(tmp_path, None)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/state.sqlite3").write_text("not a database, but long enough " * 9)
    with pytest.raises(apv.InputError, match="damaged"):
        start(tmp_path / "other", None)
