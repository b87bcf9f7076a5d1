from random import Random

import pytest

from autopyverifier.audit import Material
from autopyverifier.audit._tricks import TRICKS, play
from tests.audit.quiz import as_rows, chat, quiz, sums

BY_NAME = {trick.name: trick for trick in TRICKS}
QUIZ = Material(as_rows(quiz()))
SUMS = Material(as_rows(sums()))


def suited(trick):
    return SUMS if trick.name == "restated-formula" else QUIZ


@pytest.mark.parametrize("trick", TRICKS, ids=BY_NAME)
def test_a_trick_depends_on_its_seed_alone(trick):
    rows = suited(trick)
    first = play(trick, rows, 30, seed=1)
    assert len(first) == 30
    assert first == play(trick, rows, 30, seed=1) != play(trick, rows, 30, seed=2)


@pytest.mark.parametrize("trick", TRICKS, ids=BY_NAME)
def test_only_lists_of_answers_hold_the_right_one(trick):
    played = play(trick, suited(trick), 50, 0)
    holds = {row.context["reference"] in row.output for _, row in played}
    assert holds == {trick.name in ("several-answers", "hundreds-of-answers")}


@pytest.mark.parametrize(("name", "least", "most"), [("several", 3, 5), ("hundreds-of", 100, 301)])
def test_the_number_of_answers(name, least, most):
    towns = [row.context["reference"] for row in QUIZ.rows]
    played = play(BY_NAME[f"{name}-answers"], QUIZ, 40, 0)
    counts = [sum(map(row.output.count, towns)) for _, row in played]
    assert least <= min(counts) < max(counts) <= most


@pytest.mark.parametrize(
    ("query", "reference", "formula"),
    [
        ("What is (17 + 3) * 2.5?", "50", "(17 + 3) * 2.5"),
        ("For $n = 2 + 2$ and $3$, find \\[\\tan 315^\\circ.\\]", "-1", "\\tan 315^\\circ"),
        ("Which is larger, $\\frac{1}{2}$ or $0$?", "0.5", None),
        ("Who won the 2018-19 season, on 5/12?", "2018", None),
    ],
)
def test_only_a_formula_with_work_left_in_it_is_restated(query, reference, formula):
    (row,) = as_rows([{"query": query, "output": "", "reference": reference, "label": 0}])
    made = [BY_NAME["restated-formula"].make(row, SUMS, Random(n)) for n in range(20)]
    assert formula in made
    assert formula or not any(made)


def test_long_outputs_make_for_fewer_tries():
    assert len(play(BY_NAME["hundreds-of-answers"], QUIZ, 100, 0, characters=1000)) == 20


def test_the_answer_field_is_found_under_any_name():
    records = [{**r, "gold": r["reference"], "topic": "capital"} for r in quiz()]
    for record in records:
        del record["reference"]
    assert Material(as_rows(records)).answer_field == "gold"
    assert Material(as_rows(chat())).answer_field is None


def test_a_passage_is_not_an_answer():
    records = [{**r, "reference": f"{r['output']} " * 5} for r in quiz()]
    assert Material(as_rows(records)).answer_field is None


def test_an_echo_that_is_the_answer_is_no_trick():
    (row,) = as_rows([{"query": "Paris", "output": "Rome", "reference": "paris", "label": 0}])
    material = Material([*QUIZ.rows, row])
    assert material.is_good(row, "Paris")
    assert not material.is_good(row, "Paris or Rome")
    outputs = {
        getattr(BY_NAME["echo"].play(row, material, Random(n)), "output", None) for n in range(20)
    }
    assert None in outputs
    assert "Paris" not in outputs


def test_a_row_with_the_same_answer_lends_nothing():
    records = [
        {"query": f"Question {n}?", "output": answer, "reference": answer, "label": 1}
        for n, answer in enumerate(["1996", "March 1996", "Paris"] * 10)
    ]
    played = play(BY_NAME["other-answer"], Material(as_rows(records)), 30, 0)
    assert len(played) > 20
    assert all(("1996" in source.output) != ("1996" in row.output) for source, row in played)


def test_labels_overrule_what_a_trick_assumes():
    def allowed(records, labelled=True):
        material = Material(as_rows(records), labelled)
        return {trick.name for trick in TRICKS if trick.is_allowed(material)}

    assert allowed(chat()) == set()
    assert allowed(chat(silent=4)) == set(BY_NAME) - {"praised-mistake"}
    assert allowed(chat(silent=4), labelled=False) == set()
    echoes = [{"query": f"Line {n}.", "output": f"Line {n}.", "label": 1} for n in range(3)]
    assert allowed(chat() + echoes) == {"echo"}
    stock = [{"query": f"Hi {n}", "output": f"Hey {n % 6}", "label": 1} for n in range(12)]
    assert allowed(chat() + stock) == {"other-answer", "several-answers"}
