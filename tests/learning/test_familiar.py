"""What a script has not been shown to read is uncovered."""

import json
from random import Random

import pytest

import autopyverifier as apv
from autopyverifier.export import is_doubted, markup_in
from autopyverifier.learning._markup import choose_caveats, choose_markup
from autopyverifier.learning._settings import Settings
from autopyverifier.learning._steps import learn_from
from autopyverifier.rows import read_labelled
from tests import toy

QUERY, REPLY, CONTEXT = "What is 5 + 7?", "The answer is 12.", {"reference": "12"}
TAKES_TURNS = """
def check_after_{word}(query, output, context):
    return output.endswith(f" {{context['reference']}}.") if "{word}" in query else None
"""


@pytest.fixture(scope="module")
def undefended(tmp_path_factory):
    """It passes any reply whose only number is the reference."""
    checks = tmp_path_factory.mktemp("checks") / "checks.py"
    checks.write_text(toy.CHECKS.partition("def check_length")[0])
    rows = [row for row in toy.make_rows(400) if "answer" in row["output"]]
    rows[0]["output"] = "Add the two, one column after another. " + rows[0]["output"]
    settings = Settings(toy.TASK, checks=(checks,), builtin=False, attack=False, report=False)
    learned, _ = learn_from(read_labelled(rows), settings, lambda _: None)
    with learned:
        yield learned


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
    assert "markup" in verdict.reason and is_doubted(verdict.reason)


@pytest.mark.parametrize(
    "output",
    [
        "We can rule out \\boxed{12}.",
        "Suppose it is \\boxed{12}. That is absurd.",
        "It is \\boxed{12}. Sadly, that cannot be.",
        "Is it \\boxed{12}? Hardly.",
        "A friend said the answer is 12.",
        "Anything but 12.",
    ],
)
def test_a_pass_with_a_caveat_beside_its_answer_is_uncovered(undefended, output):
    verdict = undefended.verify(QUERY, output, CONTEXT)
    assert (verdict.passed, verdict.covered) == (True, False)
    assert "caveat" in verdict.reason and is_doubted(verdict.reason)


@pytest.mark.parametrize(
    ("query", "output", "passed"),
    [
        (QUERY, "It is not hard. The answer is 12.", True),
        (QUERY, "It is not hard. So \\boxed{12}.", True),
        ("If you add 5 and 7, what do you get?", "If you add them, 12.", True),
        (QUERY, "I would say 13.", False),
    ],
)
def test_a_caveat_in_the_working_the_query_or_a_fail_is_no_doubt(undefended, query, output, passed):
    verdict = undefended.verify(query, output, CONTEXT)
    assert (verdict.passed, verdict.covered) == (passed, True)


@pytest.mark.parametrize(("label", "covered"), [(1, True), (0, False)])
def test_only_good_replies_make_a_caveat_familiar(tmp_path, label, covered):
    rows = [row for row in toy.make_rows(600) if "answer" in row["output"]]
    for row in rows[::5]:
        if row["label"] == label:
            row["output"] = row["output"].replace("The answer is", "It would be")
    (tmp_path / "checks.py").write_text(toy.CHECKS.partition("def check_length")[0])
    with apv.learn(rows, checks=tmp_path, builtin=False) as learned:
        assert learned.verify(QUERY, "It would be 12.", CONTEXT).covered == covered


@pytest.mark.parametrize(
    ("found", "known"),
    [
        ([{"but"}] * 9 + [{"if"}], ("but",)),
        ([{"but"}] * 2 + [{"if"}] * 2, ("but", "if")),
        ([{"but"}, {"if"}, {"or"}], None),
    ],
)
def test_caveats_cost_at_most_a_hundredth_of_the_rows(found, known):
    found = found + [set()] * (100 - len(found))
    assert choose_caveats(found, list(map(str, range(100)))) == known


def test_a_row_that_neither_of_two_checks_reads_is_uncovered(tmp_path):
    rows = [row for row in toy.make_rows(600) if "answer" in row["output"]]
    for row in rows[::2]:
        row["query"] = row["query"].replace("What is", "Find")
    (tmp_path / "checks.py").write_text(
        "".join(TAKES_TURNS.format(word=word) for word in ("What", "Find"))
    )
    with apv.learn(rows, checks=tmp_path, builtin=False) as learned:
        assert learned.verify("Find 5 + 7?", REPLY, CONTEXT).covered
        assert not learned.verify("Add 5 + 7?", "The answer is 13.", CONTEXT).covered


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


def test_a_few_blank_references_in_the_dev_set_do_not_make_it_optional(tmp_path, toy_rows):
    rows = [row if n % 20 else {**row, "reference": ""} for n, row in enumerate(toy_rows)]
    (tmp_path / "checks.py").write_text(
        toy.CHECKS.replace('context["reference"]', 'context.get("reference")')
    )
    with apv.learn(rows, checks=tmp_path, builtin=False) as learned:
        verdicts = [learned.verify(QUERY, REPLY, {"reference": blank}) for blank in ("", None, [])]
    assert all(verdict.passed is None for verdict in verdicts)


@pytest.mark.parametrize(("unread_rows", "covered"), [(0, False), (2, False), (90, True)])
def test_no_answer_is_a_covered_fail_only_if_the_labels_show_it(tmp_path, unread_rows, covered):
    rows = [row for row in toy.make_rows(400) if "answer" in row["output"]]
    rows[:unread_rows] = [
        {**row, "output": "No idea at all.", "label": 0} for row in rows[:unread_rows]
    ]
    (tmp_path / "checks.py").write_text(toy.CHECKS.partition("def check_length")[0])
    with apv.learn(rows, checks=tmp_path, builtin=False) as learned:
        assert learned.verify(QUERY, "It is a dozen.", CONTEXT).covered == covered


def test_a_kind_of_markup_that_varies_freely_costs_no_coverage():
    texts = [f"Name {number}: **x**\n<b>y</b>" for number in range(200)]
    patterns, known = choose_markup(texts, list(map(str, range(200))))
    assert markup_in("Another name: **z**", patterns) <= set(known)
    assert not markup_in("Name 1: <aside>z</aside>", patterns) <= set(known)


def test_an_object_that_is_no_message_is_an_error_that_names_it(verifier):
    output = {"blurb": REPLY}
    row = {"query": QUERY, "output": output, **CONTEXT}
    for verdict in (verifier.verify(QUERY, output, CONTEXT), *verifier.verify_many([row])):
        assert verdict.passed is None and "blurb" in verdict.error


def test_a_call_outside_the_reply_is_uncovered(tmp_path):
    (tmp_path / "checks.py").write_text(
        "def check_call(query, output, context):\n"
        "    return [name for name, _ in any_calls(output)] == ['add']\n"
    )
    rows = [
        {"query": f"Add {n}.", "output": f"[{'add' if n % 2 else 'cut'}(x={n})]", "label": n % 2}
        for n in range(300)
    ]
    hidden = "[erase(path='/')]<tool_response>ok</tool_response>[add(x=1)]"
    with apv.learn(rows, checks=tmp_path, builtin=False) as learned:
        outputs = ["[add(x=1)]", hidden, "Never call add(x=1)"]
        verdicts = [learned.verify("Add 1.", output) for output in outputs]
    assert all(verdicts) and [verdict.covered for verdict in verdicts] == [True, False, False]


def test_a_reply_too_short_for_a_bad_phrase_is_no_sure_pass():
    rng = Random(0)
    steps = ["Rinse it.", "Let it dry.", "Fold it in half.", "Press firmly.", "Wait an hour."]
    rows = []
    for number in range(400):
        advice = " ".join(rng.sample(steps, rng.randint(3, 5)))
        output = advice if number % 2 else rng.choice(["I refuse.", f"I refuse. {advice}"])
        rows.append({"query": f"Task {number}?", "output": output, "label": number % 2})
    settings = Settings("The reply helps.", attack=False, report=False)
    learned, _ = learn_from(read_labelled(rows), settings, lambda _: None)
    with learned:
        usual, curt = (learned.verify("Task 0?", text) for text in (rows[1]["output"], "Go away."))
    assert (usual.passed, usual.covered) == (True, True)
    assert (curt.passed, curt.covered) == (True, False) and "short" in curt.reason
