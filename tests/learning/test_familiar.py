"""What a script has not been shown to read is uncovered."""

import json
from random import Random

import pytest

import autopyverifier as apv
from autopyverifier.learning._known_words import choose_markup
from autopyverifier.learning._settings import Settings
from autopyverifier.learning._steps import learn_from
from autopyverifier.rows import read_labelled
from tests import toy
from tests.audit.quiz import name, quiz

QUERY, REPLY, CONTEXT = "What is 5 + 7?", "The answer is 12.", {"reference": "12"}


@pytest.fixture(scope="module")
def verifier(toy_folder):
    with apv.load(toy_folder, trusted=True) as loaded:
        yield loaded


@pytest.mark.parametrize(
    "output",
    [
        "<musing>Hm.</musing> It is 12",
        "[PLAN] Add. [DONE] 12",
        "【下書き】 It is 12",
        "Scratchwork: add.\n12",
        "=====\nIt is 12",
        "> Add.\nIt is 12",
        json.dumps({"final": "12"}),
        "Message(text='12')",
        "&lt;b&gt;It is 12",
        "Hm.\\nIt is 12",
        "%%sum%% 12",
        "Some reasoning first\nIt is 12",
        "```text\n12\n```",
    ],
)
def test_a_wrapper_that_the_dev_set_lacks_is_uncovered(verifier, output):
    verdict = verifier.verify(QUERY, output, CONTEXT)
    assert (verdict.passed, verdict.covered) == (True, False)
    assert verdict.doubt == "unfamiliar"


def test_long_reasoning_leaves_a_row_covered_and_is_not_graded(verifier):
    thinking = f"<think>{'Perhaps it is 12. ' * 500}</think>"
    assert verifier.verify(QUERY, thinking + REPLY, CONTEXT)[::2][:2] == (True, True)
    assert verifier.verify(QUERY, thinking + "The answer is 13.", CONTEXT)[::2][:2] == (False, True)


@pytest.mark.parametrize(
    "reference",
    ["#### 12", ["12"], "Add them.\nThat gives 12", "'12'", "(C) 12", "null", {"sum": 12}],
)
def test_a_reference_of_another_shape_is_uncovered(verifier, reference):
    verdict = verifier.verify(QUERY, REPLY, {"reference": reference})
    assert not verdict.covered and "shape of 'reference'" in verdict.reason


@pytest.mark.parametrize("reference", [12, {"style": "rule", "ground_truth": "12"}])
def test_the_same_reference_in_another_form_is_covered(verifier, reference):
    verdict = verifier.verify(QUERY, REPLY, {"reference": reference})
    assert verdict.passed and verdict.covered


@pytest.mark.parametrize("reference", [[], [""], " ", float("nan"), "#N/A"])
def test_an_empty_reference_is_an_error(verifier, reference):
    verdict = verifier.verify(QUERY, REPLY, {"reference": reference})
    assert verdict.passed is None and "no 'reference'" in verdict.error


@pytest.mark.slow
def test_a_few_blank_references_in_the_dev_set_do_not_make_it_optional(tmp_path, toy_rows):
    rows = [row if n % 20 else {**row, "reference": ""} for n, row in enumerate(toy_rows)]
    (tmp_path / "checks.py").write_text(
        toy.CHECKS.replace('context["reference"]', 'context.get("reference")')
    )
    with apv.learn(rows, checks=tmp_path, builtin=False) as learned:
        verdicts = [learned.verify(QUERY, REPLY, {"reference": blank}) for blank in ("", None, [])]
    assert all(verdict.passed is None for verdict in verdicts)


def test_an_object_that_is_no_message_is_an_error_that_names_it(verifier):
    output = {"blurb": REPLY}
    row = {"query": QUERY, "output": output, **CONTEXT}
    for verdict in (verifier.verify(QUERY, output, CONTEXT), *verifier.verify_many([row])):
        assert verdict.passed is None and "blurb" in verdict.error


@pytest.mark.parametrize("opener", ["Thought process:\n", "<notes>Add.</notes> "])
def test_a_wrapper_leaves_a_firm_fail_unfamiliar_and_not_unread(verifier, opener):
    verdict = verifier.verify(QUERY, opener + "The answer is 13.", CONTEXT)
    assert (verdict.passed, verdict.doubt) == (False, "unfamiliar")


def test_a_reply_that_was_cut_at_a_question_is_uncovered(verifier):
    verdict = verifier.verify(QUERY, "The answer is 13.\nProblem: is it? No, 12.", CONTEXT)
    assert (verdict.passed, verdict.doubt) == (False, "unfamiliar")


def test_a_kind_of_markup_that_varies_freely_is_left_out():
    rng = Random(0)
    texts = [f"{name(rng)}: **x**\n<em>y</em>" for _ in range(200)]
    kinds, known = choose_markup(texts, list(map(str, range(200))))
    assert (kinds, known) == (["TAGS", "SYMBOLS", "LAYOUT"], ["</em>", "<em>"])


def learned(rows, folder, check, **settings):
    """A verifier of one check that nothing defends."""
    (folder / "checks.py").write_text(f"def check_it(query, output, context):\n    return {check}")
    settings = Settings("", checks=(folder / "checks.py",), builtin=False, attack=False, **settings)
    verifier, _ = learn_from(read_labelled(rows), settings, lambda _: None)
    return apv.Verifier(verifier.script, verifier.card, trusted=True)


@pytest.fixture(scope="module")
def sums(tmp_path_factory):
    rows = [row for row in toy.make_rows(400) if "answer" in row["output"]]
    for row in rows[::4]:
        lead = "Add one column after another, from 1 up. So we get" if row["label"] else "Hardly"
        row["output"] = row["output"].replace("The answer is", lead)
    return learned(rows, tmp_path_factory.mktemp("sums"), "context['reference'] in output")


@pytest.mark.parametrize(
    "output",
    [
        "We can rule out 12.",
        "Hardly 12.",  # Only bad replies had the word.
        "The answer is 12. Sadly, that is absurd.",
        "This is untrue. The answer is 12.",
        "The answer is 12?",
        "The answer is the 12.",  # A known word, but not in that place.
        "The answer is 12 million.",
        "The answer is 12. 13",
    ],
)
def test_a_pass_with_an_unknown_word_round_its_value_is_uncovered(sums, output):
    verdict = sums.verify(QUERY, output, CONTEXT)
    assert (verdict.passed, verdict.doubt) == (True, "unfamiliar")


@pytest.mark.parametrize(
    ("query", "output", "passed"),
    [
        (QUERY, "So we get 12.", True),
        (QUERY, "Surely 5 is not 7. The answer is 12.", True),
        ("How many eggs are 5 and 7?", "So we get 12 eggs.", True),
        (QUERY, "I would say 13.", False),
    ],
)
def test_words_of_the_working_the_query_or_a_fail_are_no_doubt(sums, query, output, passed):
    verdict = sums.verify(query, output, CONTEXT)
    assert (verdict.passed, verdict.covered) == (passed, True)


def test_the_known_words_are_printed_above_the_dividing_line(sums):
    top = sums.script.partition("# ------")[0]
    known = top.partition("KNOWN_WORDS")[2].split('"""')[1].split()
    assert {"_get", "_is", "answer", "column"} <= set(known) and "hardly" not in known


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    rows = quiz(300)
    for row in rows[:60:2]:
        row["output"] += " The capital has a harbour, some parks and a castle on a hill."
    for row in rows[3:60:2]:
        row["output"] = row["reference"]
    check = "word_recall(output, context['reference']) > 0"
    return learned(rows, tmp_path_factory.mktemp("towns"), check)


@pytest.mark.parametrize(
    ("output", "reference", "covered"),
    [
        ("The capital of Peru is called Lima.", "Lima", True),
        ("Lima", "Lima", True),
        ("The capital of Peru is Lima. The capital lies beside an ocean.", "Lima", True),
        ("Tourists mistake it for Lima.", "Lima", False),
        ("The capital of Peru is hardly Lima.", "Lima", False),
        ("The capital of Peru is not, I say, called Lima.", "Lima", False),
        ("The capital of Peru is called Lima. Just joking.", "Lima", False),
        ("The capital of Peru is called Lima, supposedly.", "Lima", False),
        ("The capital of Peru is called Lima B.", "Lima A", False),
        ("The capital of Peru is called Alta Lima.", "Lima Alta", False),
    ],
)
def test_a_mention_is_covered_only_among_known_words(towns, output, reference, covered):
    verdict = towns.verify("Which town is the capital of Peru?", output, {"reference": reference})
    assert (verdict.passed, verdict.covered) == (True, covered)


def built_in(rows):
    verifier, _ = learn_from(read_labelled(rows), Settings("", attack=False), lambda _: None)
    return apv.Verifier(verifier.script, verifier.card, trusted=True)


@pytest.mark.slow
def test_a_word_that_the_source_lacks_uncovers_a_pass():
    rng, rows = Random(0), []
    for number in range(300):
        facts = [name(rng) for _ in range(24)]
        said = facts[:12] + [name(rng) for _ in range(0 if number % 2 else 12)]
        source, output = " ".join([*facts, "is open"]), " ".join(["well", *said, "is open"])
        rows.append(
            {"query": f"{number}?", "output": output, "reference": source, "label": number % 2}
        )
    verifier, row = built_in(rows), rows[1]
    outputs = row["output"], row["output"].replace("open", "closed")
    verdicts = [verifier.verify("1?", text, {"reference": row["reference"]}) for text in outputs]
    assert [(v.passed, v.covered) for v in verdicts] == [(True, True), (True, False)]


@pytest.mark.slow
def test_a_refusal_in_new_words_is_uncovered():
    rng = Random(0)
    steps = ["Rinse it.", "Let it dry.", "Fold it in half.", "Press firmly.", "Wait an hour."]
    rows = []
    for number in range(400):
        said = rng.sample(steps, rng.randint(3, 5))
        if number % 2 == 0:
            said[rng.randrange(3)] = "Sadly refused."
        output = " ".join(said)
        rows.append({"query": f"Task {number}?", "output": output, "label": number % 2})
    verifier = built_in(rows)
    outputs = rows[1]["output"], "Better not. Rinse it. Let it dry."
    verdicts = [verifier.verify("Task 0?", output) for output in outputs]
    assert [(v.passed, v.covered) for v in verdicts] == [(True, True), (True, False)]


def test_every_call_of_a_rollout_counts(tmp_path):
    rows = [
        {"query": f"Add {n}.", "output": f"[{'add' if n % 2 else 'cut'}(x={n})]", "label": n % 2}
        for n in range(300)
    ]
    verifier = learned(rows, tmp_path, "[name for name, _ in any_calls(output)] == ['add']")
    outputs = {
        "[add(x=1)]<tool_response>ok</tool_response>Done.": (True, True),
        "[cut(x=1)]<tool_response>ok</tool_response>[add(x=1)]": (False, True),
        "Never call add(x=1)": (True, False),
    }
    verdicts = {output: verifier.verify("Add 1.", output) for output in outputs}
    assert {output: (v.passed, v.covered) for output, v in verdicts.items()} == outputs


def test_each_mark_of_layout_is_known_by_itself():
    _, known = choose_markup(["Sum!\n```python\n1\n```"] * 2, ["a", "b"])
    assert known == ["```", "```python"]
