import json

import pytest

import autopyverifier as apv
from autopyverifier.integrations import Reward, Rollout, _uncovered
from autopyverifier.rows import read_labelled
from tests import toy
from tests.integrations.rollouts import echo, rollouts


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_labelled_uncovered_rows_join_the_dev_set_and_are_learned_from(
    verifier, toy_rows, tmp_path
):
    path, fresh = tmp_path / "logs" / "uncovered.jsonl", toy.make_rows(60, seed=1)
    batch = [Rollout(row["query"], row["output"], row["reference"]) for row in fresh]
    Reward(verifier, uncovered_file=path).score(batch * 2)
    logged = read(path)
    assert [row["query"] for row in logged] == [r["query"] for r in fresh if "few" in r["output"]]
    labelled = [{**row, "label": 0} for row in logged[1:]]
    dev = toy.write_jsonl(tmp_path / "dev.jsonl", [*toy_rows[:100], logged[0], *labelled])
    (tmp_path / "checks.py").write_text(toy.CHECKS)
    counts = apv.learn(dev, toy.TASK, checks=tmp_path / "checks.py", builtin=False).card["rows"]
    assert (counts["labelled"], counts["unlabelled"]) == (100 + len(labelled), 1)


def test_a_row_comes_back_as_the_checks_saw_it(tmp_path):
    names = {"query": "q", "output": "o", "label": "ok", "reference": "gold", "metadata": "m"}
    verifier, path = echo(**names, context=["unit"]), tmp_path / "uncovered.jsonl"
    Reward(verifier, uncovered_file=path)("Why", "é\n?", gold=[1], m={"level": 2}, unit="kg")
    [record] = read(path)
    [row] = read_labelled([{**record, "ok": 1}], verifier.columns).rows
    assert row.arguments == ("Why", "é\n?", {"reference": [1], "level": 2, "unit": "kg"})


def test_a_full_file_warns_once_and_costs_no_reward(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(_uncovered, "MAX_BYTES", 10)
    path = tmp_path / "uncovered.jsonl"
    results = Reward(echo(), uncovered_file=path).score(rollouts("good?", "bad?", "good??"))
    assert [result.value for result in results] == [1, 0, 1]
    assert len(read(path)) == caplog.text.count("are not being added") == 1


def test_a_file_that_cannot_be_written_is_refused_at_once(tmp_path):
    with pytest.raises(apv.InputError, match="name another uncovered_file"):
        Reward(echo(), uncovered_file=tmp_path)
