import asyncio
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import autopyverifier as apv
from autopyverifier.rows import Row
from tests import toy
from tests.fakes import error, judge_reply
from tests.fakes.judging import fields

OUTPUTS = ["0.95 0.0", "0.6 0.2", "0.05 1.0", "0.3 0.7", "broken 0.9"]
ROWS = [{"query": "q", "output": output} for output in OUTPUTS]
EXPECTED = [
    (True, 0.95, True, "code"),
    (False, 0.2, False, "judge"),
    (False, 0.05, True, "code"),
    (True, 0.7, False, "judge"),
    (True, 0.9, False, "judge"),
]


def brief(verdicts):
    return [(v.passed, round(v.score, 3), v.covered, v.source) for v in verdicts]


async def gathered(hybrid):
    return await asyncio.gather(*(hybrid.averify("q", output) for output in OUTPUTS))


def in_threads(hybrid):
    with ThreadPoolExecutor(5) as pool:
        return list(pool.map(lambda output: hybrid.verify("q", output), OUTPUTS))


@pytest.mark.parametrize(
    "verify",
    [
        in_threads,
        lambda hybrid: hybrid.verify_many(ROWS),
        lambda hybrid: pickle.loads(pickle.dumps(hybrid)).verify_many(ROWS),
        lambda hybrid: asyncio.run(hybrid.averify_many(ROWS)),
        lambda hybrid: asyncio.run(gathered(hybrid)),
    ],
)
def test_only_uncovered_rows_and_failed_checks_reach_the_model(hybrid, server, verify):
    verdicts = verify(hybrid)
    assert brief(verdicts) == EXPECTED
    assert "The code gave no verdict: ValueError" in verdicts[-1].reason
    asked = sorted(fields(request)["Output"] for request in server.requests)
    assert asked == ["0.3 0.7", "0.6 0.2", "broken 0.9"]


def test_a_covered_row_can_be_given_a_second_opinion(hybrid):
    second = hybrid.verify("q", "0.95 0.25", always_judge=True)
    assert brief([second]) == [(False, 0.25, False, "judge")]
    assert asyncio.run(hybrid.averify("q", "0.95 0.25", always_judge=True)) == second


def test_a_failed_call_is_not_a_score_and_spares_the_other_rows(hybrid, server):
    working = server.handler
    server.handler = lambda r: error(400, "no thanks") if "0.6 0.2" in r.text else working(r)
    verdicts = hybrid.verify_many(ROWS)
    failed = verdicts.pop(1)
    assert (failed.passed, failed.score, failed.covered) == (None, None, False)
    assert failed.source == "judge"
    assert "no thanks" in failed.error
    assert brief(verdicts) == EXPECTED[:1] + EXPECTED[2:]


def test_a_wrong_model_stops_the_run(hybrid, server):
    server.models = ["another"]
    with pytest.raises(apv.RunError, match="judge"):
        hybrid.verify_many(ROWS)


def test_rare_uncovered_rows_are_judged_together(hybrid, server):
    working, together = server.handler, threading.Barrier(4, timeout=120)
    server.handler = lambda request: (together.wait(), working(request))[1]
    rows = [Row("q", "0.95" if n % 200 else f"0.5 {n / 1000}") for n in range(800)]
    pairs = list(hybrid.stream(rows))
    assert [row for row, _ in pairs] == rows
    assert [round(v.score, 3) for _, v in pairs[::200]] == [0, 0.2, 0.4, 0.6]


def test_the_judge_gets_the_cards_task_unless_it_has_one(toy_folder, server):
    server.key, server.handler = "secret", judge_reply
    judge = apv.Judge("judge", api_key="secret")
    with apv.Hybrid(toy_folder, judge) as hybrid:
        assert hybrid.verify("What is 1 + 2?", "It is a few.", {"reference": "3"}).source == "judge"
        assert toy.TASK in server.requests[0].text
        assert (judge.settings["task"], judge.usage.calls) == ("", 1)
        assert (hybrid.card["task"], hybrid.needs) == (toy.TASK, hybrid.verifier.needs)
        own = apv.Judge("judge", task="Be kind.")
        assert apv.Hybrid(hybrid.verifier, own).judge is own


def test_wrong_arguments_are_named(dial, server):
    with pytest.raises(apv.InputError, match="verifier must be"):
        apv.Hybrid(apv.Judge("judge"), dial)
    with pytest.raises(apv.InputError, match="judge must be"):
        apv.Hybrid(dial, None)
