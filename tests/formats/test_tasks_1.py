"""A stored folder of several tasks, with learned calibrations and partial credit, still opens."""

import json
from pathlib import Path

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Recorded
from autopyverifier.integrations import Reward
from tests.fakes import FakeServer, scoring

HERE = Path(__file__).parent
STORED = HERE / "tasks-1"


def test_the_folder_gives_its_verdicts(cli):
    result = cli("run", STORED / "folder", STORED / "rows.jsonl", "--judge-column", "seen")
    stored = (STORED / "verdicts.jsonl").read_text().splitlines()
    for then, now in zip(stored, result.out.splitlines(), strict=True):
        assert json.loads(then).items() <= json.loads(now).items()


def test_its_parts_earn_credit():
    reward = Reward(STORED / "folder", dense=True)
    assert reward("Say.", "red cats", reference="red blue", source="words") == pytest.approx(1 / 6)


def test_an_older_calibration_keeps_its_verdicts_and_cannot_save_calls():
    with FakeServer(scoring(lambda *_: 0.1)) as server:
        judge = apv.Judge("judge", base_url=server.url)
        with apv.Hybrid(HERE / "1" / "folder", judge) as hybrid:
            verdict = hybrid.verify("What is 1 + 2?", "It is a few hundred.", {"reference": "3"})
    assert (verdict.source, verdict.passed) == ("judge", True)
    assert verdict.score == pytest.approx(0.5467, abs=1e-4)
    with pytest.raises(apv.InputError, match="learn it again"):
        older = apv.Verifier(hybrid.verifier.script, hybrid.card)
        apv.Hybrid(older, Recorded("seen")).calibrate(STORED / "rows.jsonl", save_calls=True)
