import json
import shutil

import pytest

import autopyverifier as apv
from tests import toy
from tests.docs import ROOT


@pytest.fixture
def folder(toy_folder, tmp_path):
    return shutil.copytree(toy_folder, tmp_path / "copy")


@pytest.fixture
def certify(cli, folder, tmp_path):
    def run(rows, *flags):
        return cli("certify", folder, toy.write_jsonl(tmp_path / "new.jsonl", rows), *flags)

    return run


def card_of(folder):
    return json.loads((folder / "card.json").read_text())


def edit(folder, old, new):
    script = folder / "verifier.py"
    assert old in script.read_text()
    script.write_text(script.read_text().replace(old, new))


def test_an_edited_script_keeps_its_edit_and_gets_a_true_card(certify, folder):
    edit(folder, "The only number given is", "Its one number is")
    edit(folder, "if found else", "if len(found) else")
    assert certify(toy.make_rows(300, 1)).status == 0
    verifier = apv.load(folder)
    assert not verifier.stale and "Its one number is" in verifier.script
    assert verifier.card["gameable"] is None
    assert verifier.card["script_lines"] == len(verifier.script.splitlines())
    assert verifier.card["checks"][0]["description"] == "Its one number is the reference."
    assert verifier.card["held_out"]["coverage"]["value"] > 0.7
    assert f"On {verifier.card['rows']['calibration']} held-out rows" in verifier.script


@pytest.mark.slow
def test_a_bad_edit_loses_its_coverage(certify, folder):
    edit(folder, "found == [", "found != [")
    assert certify(toy.make_rows(300, 1)).status == 0
    with apv.load(folder) as verifier:
        assert not any(verdict.covered for verdict in verifier.verify_many(toy.make_rows(30, 2)))


def test_rows_that_it_was_fitted_on_never_certify(certify, folder, toy_rows):
    before = card_of(folder)["rows"]
    assert f"Left out {before['fitting']} rows" in certify(toy_rows).err
    assert card_of(folder)["rows"]["calibration"] == before["calibration"]


@pytest.mark.slow
def test_fitted_rows_are_known_under_other_group_names(certify, folder, toy_rows):
    fitting = card_of(folder)["rows"]["fitting"]
    regrouped = [{**row, "group": f"new {n}"} for n, row in enumerate(toy_rows)]
    assert f"Left out {fitting} rows" in certify(regrouped).err


@pytest.mark.slow
def test_a_released_folder_never_certifies_on_its_fitted_rows(cli, tmp_path):
    stored = ROOT / "tests" / "formats" / "1"
    folder = shutil.copytree(stored / "folder", tmp_path / "old")
    held_out = card_of(folder)["rows"]["calibration"]
    for _ in range(2):
        assert cli("certify", folder, stored / "rows.jsonl").status == 0
        assert card_of(folder)["held_out"]["rows"] == held_out


@pytest.mark.slow
def test_a_limit_stays_until_another_is_given(certify, folder):
    certify(toy.make_rows(300, 1), "--max-pass-error", 0.001)
    certify(toy.make_rows(300, 1))
    bound = card_of(folder)["bound"]
    assert (bound["max_pass_error"], bound["sure_pass"]) == (0.001, None)
    assert bound["sure_fail"] is not None


def test_a_script_without_thresholds_is_refused_and_left_alone(certify, folder):
    edit(folder, "SURE_PASS", "HIGH")
    before = (folder / "verifier.py").read_text()
    result = certify(toy.make_rows(50, 1))
    assert result.status == 2 and "SURE_PASS" in result.err
    assert (folder / "verifier.py").read_text() == before
