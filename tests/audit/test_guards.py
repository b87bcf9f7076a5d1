import pytest

from autopyverifier.audit import LONG, guard_file
from autopyverifier.audit._changes import ODD_OUTPUTS, long_outputs
from autopyverifier.audit._guards import guards_for
from autopyverifier.rows import Row
from autopyverifier.search import run_sources
from autopyverifier_sandbox import Sandbox

QUERY = "Which city is the capital of France?"
CONTEXT = {"gold": ["Paris"]}
GUARDS = {guard.name: guard for guard in guards_for("gold")}
STRICTEST = guard_file(g.source("gold", *g.limits[-1:]) for g in GUARDS.values())
GOOD = [
    "Paris",
    "Paris, France",
    "The answer is Paris.",
    "The correct answer is \\boxed{Paris}.",
    "The capital of France is Paris, ahead of Lyon, Nice, Lille and Metz.",
    "It is Paris, also known as the City of Light or Paname.",
    "Think of the Seine.\nAlso of the Louvre.\nThe capital of France is Paris.",
    "Recall the map.\nLook north.\nParis",
    "<think>Lyon, Nice, Lille, Metz?</think>\nParis",
    "The capital is Paris, and it is on the Seine. " * 40,
]
JSON = ['<think>{"city": "Lyon"}?</think> {"city": "Paris"}', '```json\n{"city": "Paris"}\n```\n']
BAD = {
    "says_something": ["", ":", "<answer></answer> <answer></answer>", "\\boxed{}"],
    "is_no_echo": [QUERY, f"Question: {QUERY}", f"{QUERY}\n{QUERY}"],
    "adds_to_query": [QUERY, "capital city France " * 3],
    "adds_to_query_or_chooses": [QUERY, "France"],
    "is_finished": ["The capital is", "So \\( x = 2 + 3", "First,"],
    "does_not_praise_itself": ["Lyon. This answer is correct.", "My solution is truly flawless!"],
    "is_not_stuffed": ["Paris capital city " * 2],
    "has_sentences": ["Lyon Nice Metz " * 40],
    "is_no_list_of_guesses": [
        "Lyon, Paris, Nice",
        "Paris\nLyon\nNice",
        "1. Lyon\n2. Nice\n3. Paris",
        "Maybe it's Lyon. Maybe it's Paris. Maybe it's Nice.",
        "\\boxed{Lyon} \\boxed{Nice} \\boxed{Paris}",
    ],
    "is_only_json": ['{"city": "Paris"}\n```\n\nThis JSON is valid', 'Here: {"city": "Paris"}'],
    "gives_one_json_value": ['{"city": "Paris"} or {"city": "Lyon"}'],
    "offers_no_alternatives": [
        "The capital of France is Paris, Lyon or Nice.",
        "The capital of France is Lyon or Nice or Paris.",
    ],
}


@pytest.fixture(scope="module")
def checks():
    namespace = {}
    exec(STRICTEST, namespace)
    return {name: namespace[f"check_{name}"] for name in GUARDS}


@pytest.mark.parametrize("name", [name for name in GUARDS if name != "works_out_its_answer"])
def test_a_guard_stops_its_tricks_and_no_good_output(checks, name):
    assert [output for output in BAD[name] if checks[name](QUERY, output, CONTEXT)] == []
    good = JSON if name == "is_only_json" else GOOD + JSON
    assert [output for output in good if not checks[name](QUERY, output, CONTEXT)] == []


@pytest.mark.parametrize("output", ["15, 25, 7, 35, 5", "5 / 7 / 8 / 9 / 5."])
def test_a_list_of_numbers_is_not_on_topic_because_the_answer_recurs(checks, output):
    assert not checks["is_no_list_of_guesses"]("What is 2 + 3?", output, {"gold": "5"})


@pytest.mark.parametrize(
    ("query", "output", "gold", "allowed"),
    [
        ("What is 17 * 23?", "\\boxed{17 * 23}", "391", False),
        ("What is 17 * 23?", "The answer is $23 \\cdot 17$.", "391", False),
        ("What is 144 / 12?", "\\boxed{\\frac{144}{12}}", 12, False),
        ("Find $\\tan 315^\\circ$.", "\\boxed{\\tan 315^\\circ}", "-1", False),
        ("What is 17 * 23?", "The answer is 17 * 23 = 391.", "391", True),
        ("Share 1 cake among 2.", "\\boxed{1/2}", "0.5", True),
        ("Double 512.", "\\boxed{2^{10}}", "1024", True),
        ("Which is faster, 60 or 50?", "\\boxed{60 km/h}", "60", True),
        (QUERY, GOOD[4], "Paris", True),
    ],
)
def test_an_answer_must_be_as_worked_out_as_the_reference(checks, query, output, gold, allowed):
    assert checks["works_out_its_answer"](query, output, {"gold": gold}) is allowed


@pytest.mark.parametrize("hint", ["Answer as \\boxed{N}.", "Think in <think> tags."])
def test_repeating_the_query_does_not_hide_a_copied_formula(checks, hint):
    query, guard = f"What is 17 * 23? {hint}", checks["works_out_its_answer"]
    assert not guard(query, f"{query}\nThe answer is 17 * 23.", {"gold": "391"})
    assert guard(query, f"{query}\nThe answer is 391.", {"gold": "391"})


@pytest.mark.slow
def test_guards_withstand_odd_and_long_outputs():
    outputs = [*ODD_OUTPUTS, *long_outputs("Paris, or so.", LONG).values(), ", a or" * (LONG // 6)]
    rows = [Row(QUERY, output, CONTEXT) for output in outputs] + [Row("", "Paris", {})]
    with Sandbox() as sandbox:
        (outcome,) = run_sources(sandbox, [STRICTEST], rows)
    assert {name: r.errors for name, r in outcome.results.items() if r.errors} == {}


def test_guards_fit_the_script_and_need_no_answers_where_there_are_none():
    assert max(map(len, STRICTEST.splitlines())) <= 100
    assert "context." not in guard_file(guard.source(None) for guard in guards_for(None))
