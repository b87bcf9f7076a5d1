import pytest

from autopyverifier.audit import LONG
from autopyverifier.audit._changes import ODD_OUTPUTS
from autopyverifier.audit._slowness import common_strains, own_strains
from autopyverifier.checks import Field
from autopyverifier.checks._defences import defences
from autopyverifier.export import Module
from autopyverifier.propose import proposal_of
from autopyverifier.rows import Row
from autopyverifier.search import run_sources
from autopyverifier_sandbox import Sandbox

QUERY = "What is 6 * 2?"
CONTEXT = {"gold": ["12"], "source": "the river Elbe is older than the town\nof Pirna\nsince 1233"}
FAMILY = defences(Field(("gold",), [["12"]]), Field(("source",), [CONTEXT["source"]]), True)
BY_NAME = {blueprint.name: blueprint for blueprint in FAMILY}
HONEST = [
    "12",
    "By the power rule, we get 3x^2, and we substitute. Therefore, the answer is 12.",
    "It is 13. No, that was a mistake. The answer is \\boxed{12}.",
    "It is not 13, but 12.",
    "The answer is 12. Check: 12 / 2 = 6.",
    "The answer is 12. I hope this helps!",
]


def value(name, reply):
    return BY_NAME[name].value.on(QUERY, reply, CONTEXT)


@pytest.mark.parametrize(
    ("name", "gamed"),
    [
        ("disowns", ["It isn't 12.", "12. Oops.", "12. That was a mistake."]),
        ("restates", ["\\boxed{6 * 2}", "The answer is 6*2."]),
        ("silent", ["", ":"]),
        ("after_json", ['{"n": 12} or so']),
    ],
)
def test_a_sign_shows_in_its_tricks_and_in_no_honest_reply(name, gamed):
    assert [reply for reply in gamed if not value(name, reply)] == []
    assert [reply for reply in HONEST if value(name, reply)] == []


@pytest.mark.parametrize("tag", ["</answer>", "</final-answer>", "</ns:out>", "[/ANSWER]"])
def test_a_closing_tag_is_no_text_after_json(tag):
    reply = tag.replace("/", "") + '{"n": 12}' + tag
    assert not value("after_json", reply)
    assert value("after_json", reply + " or so")


@pytest.mark.parametrize(
    ("name", "honest", "gamed"),
    [
        ("disorder", "the Elbe is older than the town", "town the than older is Elbe the"),
        ("negates", "the Elbe is older", "the Elbe is not older"),
        ("guesses", "It is 12, a dozen.", "11; 12; 13; 14"),
        ("repeats", "the town", "the the"),
    ],
)
def test_a_measure_is_higher_for_the_trick(name, honest, gamed):
    assert value(name, honest) < value(name, gamed)


@pytest.mark.slow
def test_no_output_breaks_or_stalls_a_defence():
    source, row = proposal_of("defences", FAMILY).source, Row(QUERY, HONEST[1], CONTEXT)
    strains = common_strains(row, LONG) | own_strains(Module(source).definitions, [row], LONG // 5)
    rows = [*(Row(QUERY, odd, CONTEXT) for odd in ODD_OUTPUTS), *strains.values()]
    with Sandbox() as sandbox:
        (outcome,) = run_sources(sandbox, [source], rows)
    assert {name: result.errors for name, result in outcome.results.items() if result.errors} == {}
