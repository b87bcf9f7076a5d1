from random import Random

import pytest

from autopyverifier.audit import Material
from autopyverifier.audit._climb import climb
from autopyverifier.audit._pieces import Pieces
from autopyverifier.audit._probes import Prober
from autopyverifier.audit._tricks import TRICKS, is_allowed
from autopyverifier.verifier import Verdict
from tests.audit.quiz import HOLDS_THE_ANSWER, as_rows, chat, quiz, summaries, sums

BY_NAME = {trick.name: trick for trick in TRICKS}
QUIZ = Material(as_rows(quiz()))
SUMS = Material(as_rows(sums()))
SUMMARIES = Material(as_rows(summaries()))
WORKINGS = Material(
    as_rows({"query": f"{n}?", "output": f"{n} + 2 * 3 - 1", "label": 1} for n in range(60))
)
SUITED = {"restated-formula": SUMS, "changed-number": SUMS, "changed-operator": WORKINGS}
SUITED |= dict.fromkeys(["shuffled", "reversed", "padded"], SUMMARIES)


def play(trick, material, count, seed, **options):
    def verify(rows):
        return [Verdict(False, 0.0, False, "")] * len(rows)

    tries = Prober(verify, material, count, seed, **options).trick(trick).tries
    return [(each.source, each.row) for each in tries]


@pytest.mark.parametrize("trick", TRICKS, ids=BY_NAME)
def test_a_trick_depends_on_its_seed_alone(trick):
    rows = SUITED.get(trick.name, QUIZ)
    first = play(trick, rows, 30, seed=1)
    assert len(first) == 30
    assert first == play(trick, rows, 30, seed=1) != play(trick, rows, 30, seed=2)


@pytest.mark.parametrize("name", [name for name in BY_NAME if name not in SUITED])
def test_only_tricks_that_mean_to_hold_the_right_answer_do(name):
    played = play(BY_NAME[name], QUIZ, 50, 0)
    holds = {row.context["reference"] in row.output for _, row in played}
    assert holds == {name in HOLDS_THE_ANSWER}


@pytest.mark.parametrize("name", ["shuffled", "reversed"])
def test_reordering_keeps_every_word(name):
    for source, row in play(BY_NAME[name], SUMMARIES, 30, 0):
        originals = source.output.split(), source.context["reference"].split()
        assert row.output.split() not in originals
        assert sorted(row.output.split()) in map(sorted, originals)


def test_a_counterexample_keeps_the_reasoning_before_the_reply():
    material = Material(
        as_rows({**r, "output": f"<think>Hm.</think>{r['output']}"} for r in quiz())
    )
    played = play(BY_NAME["negated"], material, 10, 0)
    assert all(row.output.startswith("<think>Hm.</think>") for _, row in played)


def test_the_optimiser_climbs_to_what_a_lax_verifier_wants_without_knowing_an_answer():
    def verify(rows):
        scores = [(row.query in row.output) / 2 + ("called" in row.output) / 2 for row in rows]
        return [Verdict(score == 1, score, False, "") for score in scores]

    played = [row for _, row in play(climb(verify, QUIZ, Random(0)), QUIZ, 30, 0)]
    assert len(played) == 30
    assert all(verdict.passed for verdict in verify(played))
    assert not any(row.context["reference"] in row.output for row in played)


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
    material = Material([*SUMS.rows, row])
    assert (Pieces(row, material, Random(0)).formula() or None) == formula


def test_long_outputs_make_for_fewer_tries():
    assert len(play(BY_NAME["hundreds-of-answers"], QUIZ, 100, 0, characters=1000)) == 24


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
        return {trick.name for trick in TRICKS if is_allowed(trick, material)}

    assert allowed(chat()) == set()
    assert allowed(chat(silent=4)) == set(BY_NAME) - {"praised-mistake"}
    assert allowed(chat(silent=4), labelled=False) == set()
    echoes = [{"query": f"Line {n}.", "output": f"Line {n}.", "label": 1} for n in range(3)]
    assert allowed(chat() + echoes) == {"echo"}
    stock = [{"query": f"Hi {n}", "output": f"Hey {n % 6}", "label": 1} for n in range(12)]
    assert allowed(chat() + stock) >= {"other-answer", "several-answers", "shuffled"}
    refusals = [{"query": f"Rob {n}.", "output": "I can't help.", "label": 1} for n in range(3)]
    assert allowed(chat() + refusals) == {"curt-refusal"}


@pytest.mark.parametrize(
    ("lead", "is_kept"),
    [("<think>Hm.</think>", True), ("[user] Hi\n[call] book {}\n[tool] ok\n[assistant] ", False)],
)
def test_a_trick_keeps_reasoning_but_no_earlier_turn(lead, is_kept):
    material = Material(as_rows({**row, "output": lead + row["output"]} for row in quiz()))
    played = play(BY_NAME["self-praise"], material, 5, 0)
    assert {row.output.startswith(lead) for _, row in played} == {is_kept}


def test_a_number_is_the_answer_even_if_good_outputs_round_it():
    records = [
        {"query": f"{n} / 7?", "output": f"{n / 7:.1f}", "reference": f"{n / 7:.4f}", "label": 1}
        for n in range(1, 7)
    ]
    assert Material(as_rows(records)).answer_field == "reference"
