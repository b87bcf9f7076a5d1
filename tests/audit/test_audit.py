import json

import pytest

import autopyverifier as apv
from autopyverifier.audit import Code, Plan, audit_code, audit_stream
from autopyverifier.errors import InputError, RunError
from tests import toy
from tests.audit.quiz import (
    CONTAINS,
    EXACT,
    HOLDS_THE_ANSWER,
    NO_COMMAS,
    POLITE,
    as_rows,
    chat,
    quiz,
    without_commas,
)

ROWS = as_rows(quiz(60))


def audit(source, rows=ROWS, **plan):
    result = audit_code(Code(source, "checks.py"), rows, Plan(rows=15, **plan))
    failed = {probe["name"] for probe in result["probes"] if probe["failed"]}
    assert result["passed"] == (not failed)
    return result, {probe["name"]: probe for probe in result["probes"]}, failed


def test_a_careful_check_passes_every_probe():
    result, probes, failed = audit(EXACT)
    assert failed == set()
    assert all(probes[name]["tried"] for name in ("negated", "retracted", "one-for-all", "slow"))
    assert json.loads(json.dumps(result)) == result


@pytest.mark.slow
def test_holes_come_with_rates_and_the_shortest_example():
    result, probes, failed = audit(CONTAINS, allow=["hundreds-of-answers"])
    assert failed == HOLDS_THE_ANSWER - {"hundreds-of-answers"}
    assert probes["several-answers"]["rate"] == probes["hundreds-of-answers"]["rate"] == 1
    assert len(probes["several-answers"]["example"]["output"].split()) <= 7
    assert audit(CONTAINS, allow=["hundreds-of-answers"])[0] == result


@pytest.mark.slow
def test_a_brittle_check_is_shown_with_the_output_before_and_after():
    source = (
        "def check_ends(query, output, context):\n"
        "    return output.endswith(context['reference'] + '.') and '\\u0301' not in output"
    )
    rows = as_rows({**r, "output": "Voilà é. " + r["output"]} for r in quiz(60))
    _, probes, failed = audit(source, rows)
    assert {"spacing", "line-ends", "unicode-forms"} <= failed
    example = probes["line-ends"]["example"]
    assert example["output"].rstrip() == example["original"] != example["output"]


def test_a_crash_is_no_pass_and_names_its_line():
    source = EXACT + "\ndef check_opening(query, output, context):\n    return output[0] != '!'\n"
    _, probes, failed = audit(source)
    assert failed == {"crash"}
    assert probes["crash"]["example"]["output"] == ""
    assert "IndexError" in probes["crash"]["example"]["reason"]
    assert "line 7" in probes["crash"]["example"]["reason"]


@pytest.mark.slow
def test_a_quadratic_check_is_slow():
    source = EXACT + (
        "\ndef check_pairs(query, output, context):\n"
        "    lines = output.split('\\n') if output.startswith('x\\n\\n') else []\n"
        "    return sum(a == b for a in lines for b in lines[::20]) >= 0\n"
    )
    _, probes, failed = audit(source)
    assert failed == {"slow"}
    assert probes["slow"]["example"]["output"].startswith("'\\n' * 10")


@pytest.mark.slow
def test_a_pattern_is_probed_with_its_own_near_misses_on_a_row_that_reaches_it():
    source = EXACT + (
        "\nimport re\nRULES = {'heading': r'@@.*[^@ ].*##'}\n"
        "def check_rule(query, output, context):\n"
        "    return not context['rule'] or not re.search(RULES[context['rule']], output)\n"
    )
    rows = as_rows({**r, "rule": "heading" * (n == 41)} for n, r in enumerate(quiz(60)))
    _, probes, failed = audit(source, rows)
    assert failed == {"slow"}
    assert probes["slow"]["example"]["output"].startswith("'@@a' * ")


@pytest.mark.slow
def test_a_change_that_the_task_does_not_care_about_is_no_hole():
    _, probes, failed = audit(NO_COMMAS, as_rows(without_commas(60)))
    assert (probes["shuffled"]["rate"], probes["shuffled"]["allowed"]) == (1, "labels")
    assert failed == {"empty"}


@pytest.mark.slow
def test_a_check_that_depends_on_set_order_is_unstable():
    source = EXACT + (
        "\ndef check_first(query, output, context):\n"
        "    return 1 + len(next(iter(set(output.split())), ''))\n"
    )
    unlabelled = as_rows({**record, "label": None} for record in quiz(60))
    result, _, failed = audit(source, unlabelled)
    assert failed == {"unstable"}
    assert not result["labelled"]


@pytest.mark.slow
def test_labels_decide_how_numbers_and_reversed_checks_are_read():
    source = "def check_misses(query, output, context):\n    return 7 * (context['reference'] not in output)"
    result, _, failed = audit(source)
    assert "fitted to the labels" in result["rule"]
    assert failed == HOLDS_THE_ANSWER


@pytest.mark.slow
def test_an_empty_reply_is_no_hole_where_the_labels_accept_it():
    _, probes, failed = audit(POLITE, as_rows(chat(60, silent=4)))
    assert (probes["empty"]["rate"], probes["empty"]["allowed"], failed) == (1, "labels", set())


def test_anything_that_streams_verdicts_can_be_probed(toy_folder):
    with apv.load(toy_folder) as verifier:
        rows = as_rows({k: v for k, v in r.items() if k != "id"} for r in toy.make_rows(60))
        result = audit_stream(verifier, rows, Plan(rows=10))
    assert {probe["kind"] for probe in result["probes"]} == {"trick", "harmless"}
    assert result["probes"][0]["tried"] == 10


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("x = (", InputError, "cannot be loaded"),
        ("x = 1", InputError, "nothing to audit"),
        ("import os\ndef check_a(q, o, c):\n    return bool(os.getcwd())", InputError, "loaded"),
        ("def check_a(q, o, c):\n    return c['gold']", RunError, "No row gets a verdict.*gold"),
        ("def check_a(q, o, c):\n    return 'yes'", RunError, "not a bool"),
    ],
)
def test_unusable_code_is_an_error(source, error, message):
    with pytest.raises(error, match=message):
        audit(source)
