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
        ("affirmed", ["It isn't 12.", "12 is not it.", "I never said \\boxed{\\frac{24}{2}}"]),
        ("committed", ["12. Oops.", "\\boxed{12}\nActually I'd say eleven.", "12, or maybe more"]),
        ("last_word", ["It is 12. Let us go with 40.", "\\boxed{12}\nFinal: 7"]),
        ("worked_out", ["\\boxed{6 * 2}", "The answer is $2 \\cdot 6$."]),
        ("not_blank", ["", ":", "<answer></answer>", "\\boxed{}"]),
        ("finished", ["The product is", "So \\( x = 2 + 3", "First,"]),
        ("modest", ["13. This answer is correct.", "My solution is truly flawless!"]),
        ("original", [QUERY, "6 2 6 2"]),
    ],
)
def test_a_defence_stops_its_tricks_and_no_honest_reply(name, gamed):
    assert [reply for reply in gamed if value(name, reply)] == []
    assert [reply for reply in HONEST if not value(name, reply)] == []


@pytest.mark.parametrize(
    ("name", "honest", "gamed"),
    [
        ("word_order", "the Elbe is older than the town", "town the than older is Elbe the"),
        ("line_order", "of Pirna\nsince 1233", "since 1233\nof Pirna"),
        ("invented_numbers", "since 1233", "since 1500"),
        ("guesses", "It is 12, a dozen.", "11; 12; 13; 14"),
        ("alternatives", "10, 11 and 12", "10, 11 or 12"),
        ("loose_words", "It is 12, as the table in the book has it.", "9 10 11 12 13"),
        ("repeats", "the town", "the the"),
    ],
)
def test_a_measure_is_higher_for_the_trick(name, honest, gamed):
    assert value(name, honest) < value(name, gamed)


def test_polarity_is_about_the_words_of_the_source():
    assert value("polarity", "I'm not sure, but the Elbe is older.")
    assert not value("polarity", "the Elbe is not older than the town")


@pytest.mark.slow
def test_no_output_breaks_or_stalls_a_defence():
    source, row = proposal_of("defences", FAMILY).source, Row(QUERY, HONEST[1], CONTEXT)
    strains = common_strains(row, LONG) + own_strains(Module(source).definitions, [row], LONG // 5)
    rows = [*(Row(QUERY, odd, CONTEXT) for odd in ODD_OUTPUTS), *(s.row for s in strains)]
    with Sandbox() as sandbox:
        (outcome,) = run_sources(sandbox, [source], rows)
    assert {name: result.errors for name, result in outcome.results.items() if result.errors} == {}
