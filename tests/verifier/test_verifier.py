import ast
import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import autopyverifier as apv

RIGHT = ("What is 200 + 30?", "The answer is 230.", {"reference": "230"})


@pytest.fixture
def folder(toy_folder, tmp_path):
    return Path(shutil.copytree(toy_folder, tmp_path / "copy"))


def edit(folder, old, new):
    script = folder / "verifier.py"
    assert old in script.read_text()
    script.write_text(script.read_text().replace(old, new))


def test_sandboxed_trusted_and_pickled_verifiers_agree(toy_folder, toy_rows):
    with apv.load(toy_folder) as verifier, pickle.loads(pickle.dumps(verifier)) as copy:
        verdicts = verifier.verify_many(toy_rows)
        assert copy.verify_many(toy_rows) == verdicts
    assert apv.load(toy_folder / "verifier.py", trusted=True).verify_many(toy_rows) == verdicts
    for row, verdict in zip(toy_rows, verdicts, strict=True):
        assert verdict.covered == ("answer" in row["output"])
        assert not verdict.covered or verdict.passed == row["label"]


def test_verdicts_for_a_dataframe_have_its_index(toy_folder, toy_rows):
    frame = pytest.importorskip("pandas").DataFrame(toy_rows[:40]).sample(frac=1, random_state=0)
    clear = frame[frame.output.str.contains("answer")]
    verdicts = apv.load(toy_folder, trusted=True).verify_many(clear)
    assert verdicts.index.equals(clear.index) and verdicts[0].passed == clear.label.iloc[0]
    joined = clear.join(verdicts.to_frame())
    assert list(joined.passed) == list(joined.label == 1)


def test_it_works_from_threads_and_after_close(toy_folder):
    verifier = apv.load(toy_folder)
    verifier.close()
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda _: verifier.verify(*RIGHT).passed, range(20)))
    verifier.close()


def test_an_edited_script_decides_and_its_card_is_stale(folder, toy_rows):
    edit(folder, "found == [", "found != [")
    with pytest.warns(UserWarning, match="stale"), apv.load(folder) as verifier:
        assert verifier.stale
        for verdict in (verifier.verify(*RIGHT), *verifier.verify_many(toy_rows[:5])):
            assert (verdict.covered, verdict.doubt) == (False, "edited")
        assert verifier.verify(*RIGHT).passed is False
    (folder / "card.json").unlink()
    with pytest.warns(UserWarning, match="edited"):
        assert not apv.load(folder, trusted=True).verify(*RIGHT).covered


@pytest.mark.parametrize("has_card", [True, False])
def test_comments_and_formatting_are_no_edit(folder, has_card):
    script = folder / "verifier.py"
    reformatted = ast.unparse(ast.parse(script.read_text())).replace("The only number", "The one")
    script.write_bytes(f"# Mine.\n{reformatted}".replace("\n", "\r\n").encode())
    if not has_card:
        (folder / "card.json").unlink()
    assert apv.load(folder, trusted=True).verify(*RIGHT).covered


def test_an_edited_script_is_overwritten_only_by_force(toy_folder, folder):
    verifier = apv.load(toy_folder, trusted=True)
    verifier.save(folder)
    edit(folder, "import re", "import re  # mine")
    with pytest.raises(apv.InputError, match="--force"):
        verifier.save(folder)
    assert "# mine" in (folder / "verifier.py").read_text()
    verifier.save(folder, force=True)
    assert "# mine" not in (folder / "verifier.py").read_text()


def test_saving_a_loaded_verifier_copies_every_file(toy_folder, tmp_path):
    def contents(folder):
        return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    apv.load(toy_folder, trusted=True).save(tmp_path / "again")
    assert contents(tmp_path / "again") == contents(toy_folder)


def test_a_failed_write_leaves_the_old_files(folder, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = sorted(folder.rglob("*")), (folder / "verifier.py").read_text()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(apv.InputError, match="No space"):
        apv.Verifier("def verify(): pass").save(folder)
    assert (sorted(folder.rglob("*")), (folder / "verifier.py").read_text()) == before


def test_loading_runs_nothing_in_this_process(tmp_path):
    witness = tmp_path / "witness"
    (tmp_path / "v.py").write_text(f"open({str(witness)!r}, 'w')\ndef verify(q, o, c): pass")
    with pytest.raises(apv.InputError, match="cannot be loaded"):
        apv.load(tmp_path / "v.py")
    assert not witness.exists()


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize(
    ("body", "error"), [("return True", "return a Verdict"), ("1 / 0", "ZeroDivisionError")]
)
def test_a_broken_verify_gives_no_score(tmp_path, trusted, body, error):
    (tmp_path / "v.py").write_text(f"def verify(query, output, context=None):\n    {body}\n")
    with apv.load(tmp_path / "v.py", trusted=trusted) as verifier:
        verdict = verifier.verify("q", "o")
    assert verdict[:3] == (None, None, False)
    assert error in verdict.error


@pytest.mark.parametrize(
    ("card", "message"), [("{", "damaged"), (json.dumps({"format": 99}), "upgrade")]
)
def test_an_unreadable_card_names_the_fix(folder, card, message):
    (folder / "card.json").write_text(card)
    with pytest.raises(apv.InputError, match=message):
        apv.load(folder)


def test_loading_and_help_import_nothing_heavy(toy_folder):
    program = (
        f"import sys, autopyverifier, autopyverifier.cli; autopyverifier.load({str(toy_folder)!r})\n"
        "try: autopyverifier.cli.main(['--help'])\n"
        "except SystemExit: print(*sys.modules, file=sys.stderr)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    ).stderr.split()
    assert "autopyverifier.verifier" in loaded
    assert not {
        "pydantic",
        "numpy",
        "scipy",
        "openai",
        "hypothesis",
        "rich",
        "jinja2",
        "RestrictedPython",
    } & set(loaded)
