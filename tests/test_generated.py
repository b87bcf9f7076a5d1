"""What is in generated_verifiers/ is what `learn` wrote."""

import runpy

import pytest

import autopyverifier as apv
from tests.docs import ROOT, fences

FOLDERS = sorted(path.parent for path in ROOT.glob("generated_verifiers/*/verifier.py"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_no_script_was_edited(folder):
    with apv.load(folder) as verifier:
        assert verifier.card and not verifier.stale


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_verdict_that_is_no_pass_is_false(folder):
    verdict = runpy.run_path(str(folder / "verifier.py"))["verify"]("query", "output")
    assert verdict.passed is None and not verdict


@pytest.mark.slow
@pytest.mark.parametrize("name", ["word_problems", "json_extraction"])
def test_learn_still_writes_the_committed_script(name):
    committed = (ROOT / "generated_verifiers" / name / "verifier.py").read_text(encoding="utf-8")
    assert apv.learn(ROOT / "devsets" / name).script == committed, "run make verifiers"


def test_the_readme_quotes_a_real_script():
    (quote,) = [f.code for f in fences("README.md") if f.run_by == "tests/test_generated.py"]
    script = (ROOT / "generated_verifiers/json_extraction/verifier.py").read_text(encoding="utf-8")
    assert [part for part in quote.split("\n\n\n") if part not in script] == []


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_reviewer_is_done_by_line_100(folder):
    top, divider, _ = (folder / "verifier.py").read_text(encoding="utf-8").partition("# -----")
    assert divider and "def decide(" in top and top.count("\n") <= 100
