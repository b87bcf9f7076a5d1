"""Learning where the judge helps."""

import json
import random

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Recorded
from tests import toy


def rows_for(is_judge_right):
    """The code is nearly always right at 0.15 and 0.85, and a coin flip between 0.4 and 0.6."""
    rng = random.Random(0)
    rows = []
    for number in range(600):
        score = rng.choice([0.15, 0.45, 0.55, 0.85])
        good = rng.random() < {0.15: 0.02, 0.85: 0.98}.get(score, 0.5)
        seen = good if is_judge_right(rng) else not good
        rows.append({"query": f"q{number}", "output": str(score), "label": good, "seen": seen})
    return rows


def sources(hybrid, *outputs):
    verdicts = hybrid.verify_many([{"output": output, "seen": True} for output in outputs])
    return [verdict.source for verdict in verdicts]


def test_the_judge_is_asked_only_where_it_helped(dial):
    rows = rows_for(lambda rng: rng.random() < 0.85)
    hybrid = apv.Hybrid(dial, Recorded("seen"))
    assert "ask_between" not in hybrid.calibrate(rows)
    assert sources(hybrid, "0.15", "0.5", "0.85") == ["judge"] * 3
    assert hybrid.calibrate(rows, save_calls=True)["ask_between"] == pytest.approx([0.3, 0.7])
    for each in hybrid, apv.Hybrid(dial, Recorded("seen")):
        assert sources(each, "0.15", "0.5", "0.85") == ["code", "judge", "code"]
    assert not hybrid.verify("q", "0.85").covered


def test_a_useless_judge_still_gets_what_the_code_could_not_read(dial):
    script = dial.script.replace("None\n", "None, None, None, output.partition(' ')[2] or None\n")
    hybrid = apv.Hybrid(apv.Verifier(script, trusted=True), Recorded("seen"))
    record = hybrid.calibrate(rows_for(lambda rng: rng.random() < 0.5), save_calls=True)
    assert record["ask_between"] == []
    outputs = "0.5", "broken", "0.85 unfamiliar"
    assert sources(hybrid, *outputs) == ["code", "judge", "judge"]


@pytest.fixture
def learning(tmp_path, toy_rows):
    (tmp_path / "checks.py").write_text(toy.CHECKS)
    rows = [{**row, "seen": row["label"]} for row in toy_rows]
    data = toy.write_jsonl(tmp_path / "rows.jsonl", rows)
    return data, "--out", tmp_path / "out", "--checks", tmp_path / "checks.py", "--no-builtin"


@pytest.mark.slow
def test_learn_leaves_a_hybrid_that_run_uses(cli, learning):
    data, _, out, *_ = learning
    status, _, err = cli("learn", *learning, "--judge-column", "seen")
    assert status == 0
    assert "The judge is asked about uncovered scores" in err
    lines = cli("run", out, data, "--judge-column", "seen").out.splitlines()
    rows = map(json.loads, data.read_text().splitlines())
    for row, verdict in zip(rows, map(json.loads, lines), strict=True):
        assert verdict["passed"] == row["label"]
        assert ("calibrates" in verdict["reason"]) == ("hundred" in row["output"])


def test_a_wrong_column_stops_learn_before_it_starts(cli, learning):
    status, _, err = cli("learn", *learning, "--judge-column", "other")
    assert (status, learning[2].exists()) == (2, False)
    assert "no column 'other'" in err


@pytest.mark.slow
def test_a_judge_that_fails_does_not_cost_the_verifier(learning):
    data, _, out, _, checks, _ = learning
    with pytest.raises(apv.RunError, match="ZeroDivisionError"):
        apv.learn(data, out=out, checks=checks, builtin=False, judge=lambda *_: 1 / 0)
    assert (out / "verifier.py").exists()
    assert not (out / "judge.json").exists()
