import json
import random
from statistics import fmean

import pytest

import autopyverifier as apv
from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import Recorded, estimate
from autopyverifier.hybrid._strata import mean_of, stratify
from autopyverifier.judge import Judge
from tests import toy
from tests.fakes import FakeServer, behaviours

LABEL = Recorded("label")


@pytest.fixture(scope="module")
def rows():
    """The code passes the right sums of both models. The judge fails most of the second's."""
    made = toy.make_rows(600, seed=5)
    for number, row in enumerate(made):
        row["model"] = "ab"[number % 2]
        row["label"] *= number % 2 == 0 or number % 5 == 0
    return made


def rate(rows, model=None):
    return fmean(row["label"] for row in rows if model in (None, row["model"]))


def holds(figure, truth):
    return figure["low"] <= truth <= figure["high"]


@pytest.mark.parametrize(
    "chance",
    [lambda s: s, lambda s: 0.3, lambda s: 1 - s, lambda s: 0.99, lambda s: 0.9 * (s > 0.5)],
    ids=["right", "useless", "inverted", "nearly all good", "too sure"],
)
def test_the_mean_is_unbiased_and_its_interval_holds_whatever_the_code(chance):
    dice = random.Random(0)
    scores = {place: dice.betavariate(0.2, 0.2) for place in range(400)}
    values = {place: float(dice.random() < chance(score)) for place, score in scores.items()}
    found = [mean_of(stratify(scores, 40, dice), values) for _ in range(200)]
    truth = fmean(values.values())
    assert fmean(figure["value"] for figure in found) == pytest.approx(truth, abs=0.015)
    assert fmean(holds(figure, truth) for figure in found) >= 0.93
    assert fmean(figure["high"] - figure["low"] for figure in found) < 0.35


def test_the_judge_corrects_the_code_in_each_slice(toy_folder, rows):
    judge = Recorded("label")
    found = estimate(toy_folder, rows, judge, max_calls=150, slice="model")
    assert 140 < found["calls"] == judge.usage.calls <= 150
    assert holds(found["pass_rate"], rate(rows))
    for model in "ab":
        assert holds(found["slices"][model]["pass_rate"], rate(rows, model))
    [gap] = found["differences"]
    assert (gap["first"], gap["second"]) == ("a", "b")
    assert holds(gap["pass_rate"], rate(rows, "a") - rate(rows, "b"))
    assert gap["pass_rate"]["low"] > 0
    assert found == estimate(toy_folder, rows, judge, max_calls=150, slice="model")
    assert found != estimate(toy_folder, rows, judge, max_calls=150, slice="model", seed=1)


@pytest.mark.parametrize("count", [1, 7])
def test_with_a_call_for_every_row_it_is_exact(toy_folder, rows, count):
    found = estimate(toy_folder, rows[:count], LABEL, max_calls=count, slice="model")
    assert list(found["pass_rate"].values()) == pytest.approx([rate(rows[:count])] * 3, abs=1e-6)


def test_a_failed_call_is_no_verdict_and_widens_the_interval(toy_folder, rows):
    gapped = [row | {"label": row["label"] or None} for row in rows[:40]]
    notes = []
    found = estimate(toy_folder, gapped, LABEL, notify=notes.append)
    assert (found["pass_rate"]["low"], found["pass_rate"]["high"]) == (rate(rows[:40]), 1)
    assert f"no verdict on {found['no_verdict']} of 40" in notes[0]
    with pytest.raises(RunError, match="no verdict on any row"):
        estimate(toy_folder, rows[:40], lambda query, output, context: None)


def test_a_server_without_logprobs_stays_within_the_calls(toy_folder, rows):
    with FakeServer(behaviour=behaviours.no_logprobs) as server:
        found = estimate(toy_folder, rows, Judge("m", base_url=server.url), max_calls=30)
    assert 20 < len(server.requests) == found["calls"] <= 30


@pytest.mark.parametrize(
    ("options", "words"),
    [({"slice": "modle"}, "no column 'modle'"), ({"slice": "id"}, "Raise --max-calls")],
)
def test_a_slice_that_cannot_be_estimated_costs_no_call(toy_folder, rows, options, words):
    with FakeServer() as server, pytest.raises(InputError, match=words):
        estimate(toy_folder, rows, Judge("m", base_url=server.url), **options)
    assert not server.requests


def test_a_rubric_gets_its_mean_score_at_a_call_for_each_criterion(tmp_path):
    def make(number):
        limits = range(2, 3 + number % 3)
        rubric = [{"criterion": f"Has at most {limit} words.", "weight": limit} for limit in limits]
        words = 1 + number % 5
        met = [words <= limit for limit in limits]
        return {"query": f"q{number}", "output": "word " * words, "rubric": rubric, "met": met}

    (tmp_path / "short.py").write_text(
        "def check_short(query, output, context):\n    return len(output) < 14\n"
    )
    rows = [make(number) for number in range(120)]
    verifier = apv.learn(rows[:40], checks=tmp_path / "short.py", builtin=False)
    judge = Recorded("met")
    found = estimate(verifier, rows, judge, max_calls=100)
    weights = [[item["weight"] for item in row["rubric"]] for row in rows]
    scores = [fmean(row["met"], each) for row, each in zip(rows, weights, strict=True)]
    assert 80 < found["calls"] == judge.usage.calls <= 100
    assert holds(found["mean_score"], fmean(scores))
    exact = estimate(verifier, rows, judge, max_calls=240)
    assert exact["mean_score"]["low"] == pytest.approx(fmean(scores), abs=1e-6)
    assert exact["pass_rate"]["high"] == pytest.approx(fmean(s >= 0.5 for s in scores), abs=1e-6)


def test_the_command_is_a_gate(cli, toy_folder, rows, tmp_path):
    data = toy.write_jsonl(tmp_path / "rows.jsonl", rows)
    command = ["estimate", toy_folder, data, "--judge-column", "label", "--slice", "model"]
    met = cli(*command, "--min", "pass_rate.low=0.1", "--json")
    assert met.status == 0
    assert (
        json.loads(met.out)["slices"] == estimate(toy_folder, rows, LABEL, slice="model")["slices"]
    )
    missed = cli(*command, "--min", "pass_rate=0.9")
    assert (missed.status, "a - b" in missed.out, "Not met" in missed.err) == (1, True, True)
