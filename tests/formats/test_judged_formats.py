"""The state of `distill` and of an adaptive hybrid, as each format stored them. Never remake these."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import autopyverifier as apv
from tests.adaptive.judging import Counting, good, rollouts

STORED = Path(__file__).parent


def restore(dump, path):
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript((STORED / dump).read_text(encoding="utf-8"))


@pytest.mark.parametrize("number", [1, 2])
def test_stored_verdicts_are_used_again(tmp_path, number):
    restore(f"distill-{number}/verdicts.sql", tmp_path / "out/distill/verdicts.sqlite3")
    rows = [json.loads(line) for line in (STORED / "distill-1/rows.jsonl").read_text().splitlines()]
    result = apv.distill(rows, Counting(), out=tmp_path / "out")
    assert result.reused == len(rows) and "has not changed" in result.notes[-1]
    assert list(map(bool, result.verdicts)) == good(rows)


@pytest.mark.parametrize("number", [1, 2])
def test_a_stored_run_goes_on(tmp_path, number):
    state = tmp_path / "state"
    restore(f"adaptive-{number}/state.sql", state / "state.sqlite3")
    shutil.copytree(STORED / "1/folder", state / "versions/1")
    with apv.AdaptiveHybrid(Counting(), state, window=400, relearn="off") as hybrid:
        assert hybrid.metrics() == json.loads(
            (STORED / f"adaptive-{number}/metrics.json").read_text()
        )
        assert [event["event"] for event in hybrid.log()] == ["started"]
        hybrid.verify_many(rollouts(20))
    assert " of 80 rows" in (state / "report.html").read_text(encoding="utf-8")
