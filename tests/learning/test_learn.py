import ast
import json
import random
import shutil
import subprocess
import sys

import pytest

import autopyverifier as apv
from autopyverifier.rows import read_labelled, split_rows
from tests import toy


@pytest.fixture
def learn_with(tmp_path, bare_steps):
    def learn(rows, *sources, **options):
        for number, source in enumerate(sources or [toy.CHECKS]):
            (tmp_path / f"{number}.py").write_text(source)
        messages = []
        verifier = apv.learn(
            rows, checks=tmp_path, builtin=False, notify=messages.append, **options
        )
        return verifier, "\n".join(messages)

    return learn


@pytest.mark.slow
def test_the_built_in_checks_learn_the_task_with_no_help():
    with apv.learn(toy.make_rows(240), toy.TASK) as verifier:
        rows = [row for row in toy.make_rows(200, seed=1) if "answer" in row["output"]]
        assert [v.passed for v in verifier.verify_many(rows)] == [row["label"] for row in rows]
    assert verifier.card["beats_baseline"]


def test_the_card_describes_the_script(toy_folder):
    card = json.loads((toy_folder / "card.json").read_text())
    assert (card["format"], card["task"], card["needs"], card["seed"]) == (
        1,
        toy.TASK,
        ["reference"],
        0,
    )
    assert [check["name"] for check in card["checks"]] == ["check_right_number"]
    assert (
        card["held_out"]["rows"]
        == card["rows"]["calibration"]
        == pytest.approx(600 * card["split"]["share"], abs=35)
    )
    assert card["held_out"]["coverage"]["value"] == pytest.approx(0.8, abs=0.08)
    assert "check_length" not in (toy_folder / "verifier.py").read_text()
    assert "check_length" in (toy_folder / "search" / "checks.jsonl").read_text()


@pytest.mark.slow
def test_the_same_rows_and_seed_give_the_same_bytes(learn_with, toy_rows):
    first, again, other = (learn_with(toy_rows, seed=seed)[0] for seed in (3, 3, 4))
    assert (first.script, first.card) == (again.script, again.card)
    assert first.script != other.script


def rule_of(verifier):
    """All of the script but its docstring, its two thresholds and its seal."""
    lines = ast.unparse(ast.parse(verifier.script).body[1:]).splitlines()
    return "\n".join(line for line in lines if not line.startswith(("SURE_", "FINGERPRINT")))


def test_calibration_labels_cannot_change_the_rule(learn_with, toy_rows):
    honest = learn_with(toy_rows)[0]
    _, held_out = split_rows(read_labelled(toy_rows).rows, honest.card["split"]["share"], 0)
    ids = {row.id for row in held_out}
    misled = learn_with([{**row, "label": row["label"] ^ (row["id"] in ids)} for row in toy_rows])[
        0
    ]
    assert "def decide(" in rule_of(honest) and rule_of(misled) == rule_of(honest)
    assert misled.card["held_out"]["coverage"]["value"] == 0


def test_few_labels_still_give_a_guess_and_say_how_many_would_do(learn_with):
    rows = [row for row in toy.make_rows(90) if "answer" in row["output"]]
    verifier, _ = learn_with(rows)
    with verifier:
        verdict = verifier.verify("q", "The answer is 12.", {"reference": "12"})
    assert (verdict.passed, verdict.covered) == (True, False)
    assert 100 <= verifier.card["bound"]["labels_needed"] <= 400
    assert "too few labels" in " ".join(verifier.script.split())


def test_each_side_has_its_own_limit(learn_with, toy_rows):
    verifier, _ = learn_with(toy_rows, max_pass_error=0.001)
    bound = verifier.card["bound"]
    assert (bound["max_pass_error"], bound["max_fail_error"]) == (0.001, 0.1)
    assert bound["sure_pass"] is None and bound["sure_fail"] is not None


def test_the_docstring_names_what_no_check_reads(learn_with, toy_rows):
    verifier, _ = learn_with([{**row, "metadata": {"max_words": 9}} for row in toy_rows])
    assert verifier.card["unchecked"] == ["max_words"]
    assert "max_words" in ast.get_docstring(ast.parse(verifier.script))


@pytest.mark.slow
def test_the_written_tests_pass_and_catch_a_bad_edit(toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "copy")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", folder]
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
    script = folder / "verifier.py"
    script.write_text(script.read_text().replace("found == [", "found != ["))
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 1
    assert "holds rows of your data" in (folder / "test_verifier.py").read_text()


@pytest.mark.parametrize("exceptions", [0, 2])
def test_a_check_that_next_to_no_row_breaks_still_stops_a_covered_pass(
    learn_with, toy_rows, exceptions
):
    rule = "def check_no_wip(query, output, context):\n    return 'WIP' not in query\n"
    rows = [
        {**row, "query": "WIP " * (n < exceptions) + row["query"]} for n, row in enumerate(toy_rows)
    ]
    verifier, messages = learn_with(rows, toy.CHECKS, rule)
    with verifier:
        usual, broken = (
            verifier.verify(query, "The answer is 12.", {"reference": "12"})
            for query in ("What is 5 + 7?", "WIP What is 5 + 7?")
        )
    assert usual.passed and usual.covered and "Dropped" not in messages
    assert (broken.covered, broken.doubt) == (False, "unfamiliar")


def test_a_value_that_no_fitting_row_gave_is_not_covered(learn_with):
    named = (
        "def check_class(query, output, context):\n"
        "    return output == 'It is a cat.' if output.startswith('It is a') else None\n"
    )
    outputs = ["I do not know.", "It is a cat."]
    rows = [{"query": f"{n}?", "output": outputs[n % 2], "label": n % 2} for n in range(300)]
    with learn_with(rows, named)[0] as verifier:
        cat, dog = (verifier.verify("1?", f"It is a {pet}.") for pet in ("cat", "dog"))
    assert cat.passed and cat.covered
    assert not dog.covered


@pytest.mark.slow
def test_a_skewed_set_keeps_its_few_rare_labels_for_fitting(learn_with):
    rng = random.Random(0)
    rows = [row for row in toy.make_rows(1200) if "answer" in row["output"]]
    rows = [row for row in rows if row["label"] or rng.random() < 0.2]
    noisy = [
        {**row, "group": n % 120, "label": row["label"] ^ (rng.random() < 0.04)}
        for n, row in enumerate(rows)
    ]
    assert learn_with(noisy)[0].card["split"]["share"] == 1 / 3


@pytest.mark.slow
def test_random_labels_beat_no_baseline(learn_with):
    rng = random.Random(0)
    verifier, _ = learn_with([{**row, "label": rng.randrange(2)} for row in toy.make_rows(300)])
    assert not verifier.card["beats_baseline"]
    assert verifier.card["held_out"]["coverage"]["value"] == 0
    assert verifier.card["bound"]["labels_needed"] is None
    assert "No check beats the baseline" in " ".join(verifier.script.split())


def test_a_file_that_cannot_be_loaded_is_reported_and_skipped(learn_with, toy_rows):
    verifier, messages = learn_with(toy_rows, "def check_x(:", toy.CHECKS)
    assert "Skipped 0.py: line 1: SyntaxError" in messages
    assert verifier.card["beats_baseline"]


def test_a_check_that_depends_on_the_hash_seed_is_dropped(learn_with, toy_rows):
    fickle = (
        "def check_fickle(query, output, context):\n"
        "    return (context['reference'] in output) + list(set(query)).index('?') / 100"
    )
    verifier, messages = learn_with(toy_rows, fickle)
    assert "Dropped check_fickle" in messages
    assert verifier.card["checks"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_error": 10}, "max_error is 10"),
        ({"max_pass_error": 0}, "max_pass_error is 0"),
        ({"max_checks": 0}, "max_checks is 0"),
        ({"builtin": False}, "--no-builtin"),
        ({"checks": "missing.py"}, "does not exist"),
        ({"task": "missing.md"}, "cannot be read"),
        ({"columns": {"reply": "x"}}, "use one of"),
    ],
)
def test_bad_options_name_the_fix(toy_rows, options, message):
    with pytest.raises(apv.InputError, match=message):
        apv.learn(toy_rows, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("groups", "share"), [(54, 0.6), (480, 1 / 3)])
def test_an_exact_check_leaves_its_labels_to_the_bound_when_groups_are_few(
    learn_with, groups, share
):
    rows = [row for row in toy.make_rows(600) if "answer" in row["output"]]
    card = learn_with([{**row, "group": n % groups} for n, row in enumerate(rows)])[0].card
    assert card["split"]["share"] == share and card["held_out"]["coverage"]["value"] == 1
