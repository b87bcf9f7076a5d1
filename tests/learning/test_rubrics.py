"""A made-up task in German, so that nothing can lean on English wording."""

import csv
import json
import random
import subprocess
import sys

import pytest

import autopyverifier as apv
from autopyverifier.rows import Row, Rubric, read_labelled
from autopyverifier.toolkit import kind_of, read_criterion
from autopyverifier.toolkit._rubrics import read_rubric, weigh
from tests.toy import write_jsonl

WORDS = ["Haus", "Baum", "Fluss", "Berg", "Wald", "Feld"]
SHORT, NAMES, SIGNED = "Hat höchstens {} Wörter.", "Nennt „{}“.", "Endet mit {} Punkten."
EXACT = '''
from autopyverifier.toolkit import read_criterion


def check_dots(query, output, context):
    """The reply ends with so many dots.

    Decides: Endet mit 9 Punkten.
    """
    wanted = read_criterion(context["criterion"])["number 1"]
    return len(output) - len(output.rstrip(".")) == wanted
'''


def make_rows(count, seed=0):
    """Every label of the third criterion is "met", though half are not."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        said = rng.choices(WORDS, k=rng.randint(2, 9))
        most, word, dots = rng.randint(3, 7), rng.choice(WORDS), rng.randint(1, 2)
        criteria = SHORT.format(most), NAMES.format(word), SIGNED.format(dots)
        rows.append(
            {
                "query": f"Frage {number}",
                "output": " ".join(said) + "." * rng.randint(1, 2),
                "rubric": [{"criterion": text, "weight": 1} for text in criteria],
                "met": [len(said) <= most, word in said, True],
            }
        )
    return rows


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rubric")
    (folder / "exact.py").write_text(EXACT)
    with apv.learn(make_rows(200), checks=folder / "exact.py", out=folder / "out") as verifier:
        yield verifier, folder / "out"


@pytest.mark.parametrize(
    ("criterion", "kind", "parameters"),
    [
        ("Has 1,200 words in 2.5 pages.", "Has N words in N pages.", [None, 1200, 2.5]),
        ("""Doesn't say "a b", 'c'.""", 'Doesn\'t say "…".', [["a b", "c"]]),
        ("Évite « 3 chats ».", 'Évite "…".', [["3 chats"]]),
        ("不超过50字，含「猫」、「狗」", '不超过N字，含"…"', [["猫", "狗"], 50]),
    ],
)
def test_criteria_that_differ_in_numbers_and_terms_are_one_kind(criterion, kind, parameters):
    assert list(read_criterion(criterion).values()) == [kind, *parameters]
    assert kind_of(kind) == kind


@pytest.mark.parametrize(
    ("rubric", "met", "expected"),
    [
        ([{"criterion": "a", "weight": 3}, "b"], [True, False], (True, 0.75)),
        (["a", "b", {"criterion": "c", "required": True}], [True, True, False], (False, 0.666667)),
        (
            [{"criterion": "a", "points": 10}, {"criterion": "b", "points": -6}],
            [1, 1],
            (False, 0.4),
        ),
        ([{"criterion": "a", "points": 2}, {"criterion": "b", "points": -6}], [1, 1], (False, 0)),
        (["a", {"description": "b", "weight": -0.1, "required": True}], [1, 1], (False, 0.9)),
        (
            [{"description": "a", "weight": -1}, {"description": "b", "weight": -3}],
            [1, 0],
            (1, 0.75),
        ),
    ],
)
def test_the_score_is_the_weighted_share_met(rubric, met, expected):
    assert weigh(read_rubric(rubric), met, 0.5) == expected


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"rubric": ["a", "b"], "met": [True]}, "a list of 2 labels"),
        ({"rubric": [{"text": "a"}], "met": [True]}, "give each item a 'criterion'"),
        ({"rubric": [{"criterion": "a", "weight": "high"}], "met": [1]}, "give a number"),
        ({"rubric": [], "met": []}, "there is no rubric"),
        ({"rubric": ["a"], "met": ["perhaps"]}, "perhaps"),
    ],
)
def test_a_broken_rubric_is_named_with_its_line(record, message):
    with pytest.raises(apv.InputError, match=f"dev.jsonl:7.*{message}"):
        Rubric().label(Row("q", "o", where="dev.jsonl:7", record=record))


def test_healthbench_rows_in_a_data_frame_become_labelled_criteria():
    pandas = pytest.importorskip("pandas")
    rubrics = [{"criterion": "Rät zum Arzt.", "points": 5}, {"criterion": "Irrt.", "points": -2}]
    row = {
        "prompt": [{"role": "user", "content": "Fieber?"}],
        "completion": "Ja.",
        "rubrics": rubrics,
    }
    labelled = read_labelled(pandas.DataFrame([{**row, "met": [True, True]}, row]))
    (whole,) = labelled.rows
    parts = [(p.context, p.label) for p in labelled.rubric.split(whole)]
    assert parts == [({"criterion": "Rät zum Arzt."}, 1), ({"criterion": "Irrt."}, 1)]
    weights = [part.record["criterion_weight"] for part in labelled.rubric.split(whole)]
    assert (whole.label, weights) == (1, [1, -0.4])


def test_each_kind_gets_its_own_rule(learned):
    rows = make_rows(100, seed=1)
    for row, verdict in zip(rows, learned[0].verify_many(rows), strict=True):
        met = [part.passed for part in verdict.parts]
        assert met[:2] == row["met"][:2]
        assert verdict.score == pytest.approx(sum(met) / 3, abs=1e-5)
        assert (verdict.passed, verdict.covered) == (sum(met) >= 2, True)


def test_an_unseen_kind_is_uncovered_and_so_is_its_row(learned):
    rubric = [SHORT.format(40), "Hat mindestens 3 Wörter."]
    verdict = learned[0].verify("Frage", "Haus Baum.", {"rubric": rubric})
    assert [part.covered for part in verdict.parts] == [True, False]
    assert verdict.doubt and not verdict.covered


def test_a_row_without_a_rubric_gets_no_score(learned):
    assert "no rubric" in learned[0].verify("Frage", "Haus Baum.").error


def test_an_exact_check_decides_whatever_the_labels_say(learned):
    verifier, _ = learned
    (part,) = verifier.verify("Frage", "Haus.", {"rubric": [SIGNED.format(2)]}).parts
    assert (part.passed, part.covered) == (False, True)
    kinds = {figures["kind"]: figures for figures in verifier.card["rubric"]["kinds"]}
    exact, counted = kinds[SIGNED.format("N")], kinds[SHORT.format("N")]
    broken = [
        f"row {number}, criterion 3"
        for number, row in enumerate(make_rows(200), 1)
        if row["rubric"][2]["criterion"] != SIGNED.format(row["output"].count("."))
    ]
    assert (exact["exact"], sorted(exact["contradicted"])) == ("check_dots", sorted(broken))
    assert (counted["accuracy"], counted["coverage"], counted["contradicted"]) == (1, 1, [])


def test_the_script_alone_gives_the_same_parts(learned, tmp_path):
    verifier, folder = learned
    data = write_jsonl(tmp_path / "rows.jsonl", make_rows(5, seed=2))
    command = [sys.executable, "-I", "-S", folder / "verifier.py", data]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for line, verdict in zip(lines, verifier.verify_many(data), strict=True):
        assert {**json.loads(line), "id": 0} == {**verdict.as_dict(), "id": 0}


@pytest.mark.slow
def test_one_rubric_for_all_rows_takes_a_column_of_labels_for_each_criterion(cli, tmp_path):
    rubric = [
        {"criterion": "Gibt die richtige Zahl an.", "column": "right", "required": True},
        {"criterion": "Hat höchstens 5 Wörter.", "weight": 3},
    ]
    (tmp_path / "rubric.json").write_text(json.dumps(rubric))
    rng = random.Random(0)
    with (tmp_path / "dev.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["query", "output", "reference", "right", rubric[1]["criterion"]])
        for number in range(100, 340):
            right, said = rng.random() < 0.5, rng.choices(WORDS, k=rng.randint(2, 7))
            output = " ".join([*said, str(number + 7 * (not right))])
            writer.writerow([f"{number}?", output, number, "yes" if right else "no", len(said) < 5])
    options = ["--rubric", tmp_path / "rubric.json", "--pass-mark", 0.2]
    assert cli("learn", tmp_path / "dev.csv", "--out", tmp_path / "out", *options).status == 0
    with apv.load(tmp_path / "out") as verifier:
        wrong, long = (
            verifier.verify("?", output, {"reference": "123"})
            for output in ("Haus Baum 124", "Haus Baum Wald Berg Feld Haus 123")
        )
    assert (wrong.error, wrong.passed, wrong.score, wrong.covered) == (None, False, 0.75, True)
    assert (long.passed, long.score, long.covered) == (True, 0.25, True)


@pytest.mark.slow
def test_a_model_sees_the_uncovered_kinds_and_its_check_covers_them(tmp_path, bare_steps):
    rows = make_rows(200)
    for row in rows:
        said = row["output"].strip(".").split()
        row["rubric"][2]["criterion"] = "Wiederholt kein Wort."
        row["met"][2] = len(set(said)) == len(said)
    with pytest.raises(apv.RunError, match=r"prompt\.md"):
        apv.learn(rows, out=tmp_path, ask=True, budget=0)
    listed = (tmp_path / "prompt.md").read_text().split("still uncovered")[1].split("```")[1]
    assert "Wiederholt kein Wort." in listed
    (tmp_path / "reply.md").write_text(
        "def check_no_repeat(query, output, context):\n"
        "    said = output.strip('.').split()\n"
        "    return len(set(said)) == len(said) if 'Wiederholt' in context['criterion'] else None\n"
    )
    with apv.learn(rows, out=tmp_path, ask=True, budget=0) as verifier:
        kinds = verifier.card["rubric"]["kinds"]
    assert [(kind["accuracy"], kind["coverage"]) for kind in kinds] == [(1, 1)] * 3


def test_a_plain_label_beside_a_rubric_column_learns_as_before(bare_steps):
    rows = make_rows(30)
    for row in rows:
        row["label"] = row.pop("met")[0]
    card = apv.learn(rows).card
    assert "rubric" not in card and card["rows"]["labelled"] == 30
