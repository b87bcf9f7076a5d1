import json
import random
import subprocess
import sys

import pytest

import autopyverifier as apv
from autopyverifier.rows import read_labelled, split_rows


def rows_for(judge, count=120):
    """Uncovered rows whose code score is noise. `judge(label, rng)` gives the judge's score."""
    rng = random.Random(0)
    return [
        {
            "query": f"q{n}",
            "output": f"{rng.uniform(0.3, 0.7):.2f} {judge(n % 2, rng):.3f}",
            "label": n % 2,
        }
        for n in range(count)
    ]


def lenient(label, rng):
    return 0.8 + 0.1 * label + rng.uniform(0, 0.05)


def calibrated(hybrid, judge=lenient, count=20):
    hybrid.calibrate(rows_for(judge, count))
    return hybrid.verifier.path.parent


def test_a_lenient_judge_is_corrected_and_the_fit_is_stored(hybrid, server):
    assert hybrid.verify("q", "0.5 0.82").passed
    covered = [{"query": "c", "output": "0.95 0.5", "label": 1}]
    record = hybrid.calibrate(rows_for(lenient, 50) + covered)
    assert len(server.requests) == 1 + record["rows"] == 51
    assert (record["accuracy"]["judge"], record["accuracy"]["blend"]) == (0.5, 1.0)
    assert record["warnings"] == []
    stored = (hybrid.verifier.path.parent / "judge.json").read_text()
    assert json.loads(stored) == record
    assert server.url not in stored
    for each in hybrid, apv.Hybrid(hybrid.verifier, "judge"):
        outputs = "0.5 0.82", "0.5 0.93", "broken 0.82", "broken 0.93"
        assert [each.verify("q", output).passed for output in outputs] == [False, True] * 2


def test_an_inverted_judge_is_reported_and_turned_round(hybrid):
    said = []
    hybrid.calibrate(rows_for(lambda label, rng: 0.9 - 0.8 * label, 20), notify=said.append)
    assert "The judge is inverted" in said[0]
    assert "only 20 rows" in said[1]
    assert hybrid.verify("q", "0.5 0.1").passed


def test_too_few_rows_cost_no_calls(hybrid, server):
    with pytest.raises(apv.InputError, match="3 good and 3 bad"):
        hybrid.calibrate(rows_for(lenient, 6))
    assert not server.requests


def test_a_judge_that_fails_leaves_no_calibration(hybrid, server):
    server.handler = lambda request: "Perhaps?"
    with pytest.raises(apv.RunError, match="no score for 10 rows"):
        calibrated(hybrid, count=10)
    assert not (hybrid.verifier.path.parent / "judge.json").exists()


def test_a_calibration_for_something_else_is_not_applied(hybrid):
    folder = calibrated(hybrid)

    def refused(judge, why):
        with pytest.warns(UserWarning, match=why):
            other = apv.Hybrid(apv.load(folder, trusted=True), judge)
        assert other.calibration is None
        assert other.verify("q", "0.5 0.82").score == pytest.approx(0.82)

    refused("another", "made for judge, not another")
    refused(apv.Judge("judge", granularity=5), "granularity")
    (folder / "verifier.py").write_text(hybrid.verifier.script + "# edited\n")
    refused("judge", "another version of the script")


def test_a_model_name_takes_the_settings_it_was_calibrated_with(hybrid, tmp_path):
    coarse = apv.Hybrid(hybrid.verifier, apv.Judge("judge", granularity=5))
    calibrated(coarse)
    coarse.save(tmp_path / "copy")
    again = apv.Hybrid(apv.load(tmp_path / "copy", trusted=True), "judge")
    assert again.judge.settings["granularity"] == 5
    assert again.calibration == coarse.calibration


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "damaged"), ("[]", "damaged"), ('{"format": 1}', "damaged"), ('{"format": 2}', "upgr")],
)
def test_an_unreadable_calibration_is_an_error(dial, server, text, message):
    (dial.path.parent / "judge.json").write_text(text)
    with pytest.raises(apv.InputError, match=message):
        apv.Hybrid(dial, "judge")


def test_rows_that_the_verifier_was_fitted_on_are_left_out_of_any_part(folder, toy_rows):
    part, asked = toy_rows[:500], set()
    with apv.Hybrid(folder, lambda query, *_: asked.add(query) or 0.5) as hybrid:
        hybrid.calibrate(part, save_calls=True)
    share, seed = hybrid.card["split"]["share"], hybrid.card["seed"]
    _, held_out = split_rows(read_labelled(toy_rows).rows, share, seed)
    assert len(asked) > 50 and asked <= {row.query for row in held_out}


def test_a_calibration_does_not_outlive_an_edit_of_its_judge(dial, tmp_path):
    judge = "def grade(query, output, context):\n    return float(output.split()[-1])\n"
    (tmp_path / "j.py").write_text(judge)
    calibrated(apv.Hybrid(dial, f"{tmp_path}/j.py:grade"))
    assert apv.Hybrid(dial, f"{tmp_path}/j.py:grade").calibration
    (tmp_path / "j.py").write_text(judge.replace("float", "1 - float"))
    with pytest.warns(UserWarning, match="another version of j.py:grade"):
        assert apv.Hybrid(dial, f"{tmp_path}/j.py:grade").calibration is None


def test_applying_a_calibration_needs_no_numpy(hybrid):
    code = (
        "import sys, autopyverifier as apv;"
        "hybrid = apv.Hybrid(apv.load(sys.argv[1], trusted=True), 'judge');"
        "print(hybrid.verify('q0', '0.5 0.82').passed, 'numpy' in sys.modules)"
    )
    hybrid.verify("q0", "0.5 0.82")
    done = subprocess.run([sys.executable, "-c", code, calibrated(hybrid)], capture_output=True)
    assert done.stdout.split() == [b"False", b"False"], done.stderr
