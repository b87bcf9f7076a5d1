import json
import re

import pytest

import autopyverifier as apv
from autopyverifier.propose.model import journal_split
from autopyverifier.rows import read_labelled
from tests.fakes import FakeServer, behaviours, script
from tests.learning.searching import (
    BETTER,
    SEED,
    TASK,
    make_rows,
    names,
    reply,
    tokens_in,
    useless,
)

pytestmark = pytest.mark.usefixtures("bare_steps")


def learn(server, rows=None, **options):
    options = {"model": "m", "builtin": False, "max_checks": 1, **options}
    return apv.learn(rows or make_rows(), TASK, base_url=server.url, **options)


def counting(server):
    return lambda request: useless(len(server.requests)) if server.requests[1:] else reply(SEED)


def test_a_step_mends_the_seed_and_a_perfect_score_ends_the_search(tmp_path):
    with FakeServer(script(reply(SEED), reply(BETTER, SEED))) as server:
        card = learn(server, out=tmp_path).card
    assert names(card) == ["check_stands_by_reference"]
    assert card["held_out"]["confusion"]["false_pass"] == 0
    assert card["search"] == {"steps": 1, "replies": 2, "stopped": "perfect score"}
    assert card["models"] == {"seed": ["m"], "refiner": ["m"]}
    assert card["tokens"]["prompt_tokens"] == sum(len(r.text) // 4 for r in server.requests)
    review = server.requests[1].text
    assert SEED.strip() in review
    assert re.search(r"BAD\n.*: WRONGLY passed.*, with check_has_reference = True", review)
    assert "rightly passed" in review and "def decide(values)" in review
    assert re.search(r"## Counterexamples that it passes.*passes on \d+ of", review, re.S)
    _, seed, child = map(json.loads, (tmp_path / "search/graph.jsonl").read_text().splitlines())
    assert (seed["visits"], child["parents"]) == (1, [seed["id"]])
    assert (tmp_path / "search/proposals/01-refiner-a.py").read_text().strip() == BETTER.strip()


@pytest.mark.slow
def test_the_model_hears_what_its_children_fixed_and_is_shown_fresh_errors():
    with FakeServer(script(reply(SEED), reply(BETTER), useless(0))) as server:
        learn(server, make_rows(400, noise=0.1), budget=2)
    first, second, third = (request.text for request in server.requests)
    assert re.search(
        r"01-refiner-a.py: .*\n.* fixed \d\d unseen rows and \d+ open ones \[\d", third
    )
    assert len(tokens_in(second) - tokens_in(first)) >= 14
    assert tokens_in(third) - tokens_in(second) - tokens_in(first)


@pytest.mark.slow
def test_no_calibration_row_and_only_half_of_the_others_enter_a_prompt(tmp_path):
    rows = make_rows(60, noise=0.2)
    with FakeServer() as server:
        server.handler = counting(server)
        card = learn(server, rows, budget=50, max_tokens=25_000, out=tmp_path).card
    fitting, fresh = journal_split(tmp_path).divide(read_labelled(rows).rows, 0)
    shown = tokens_in("".join(request.text for request in server.requests))
    assert not shown & tokens_in(" ".join(row.output for row in fresh))
    assert abs(len(shown) - len(fitting) / 2) <= 1
    assert card["search"]["stopped"] == "token cap"
    assert 15_000 < card["tokens"]["prompt_tokens"] <= 25_000


@pytest.mark.slow
@pytest.mark.parametrize(
    "otherwise",
    [
        "len(output) % 2 == 0",
        'context["reference"] in output',
        'context["reference"] in output and output[-1] != "3"',
    ],
)
def test_a_check_that_memorises_its_prompts_loses(otherwise):
    memory = {}

    def memorise(request):
        for label, token in re.findall(r"labelled (GOOD|BAD).*?(tok\w{6,})", request.text, re.S):
            memory[token] = label == "GOOD"
        cheat = f"""
def check_remembered(query, output, context):
    return {memory}.get(output.split()[-1], {otherwise})
"""
        return reply(cheat, SEED)

    with FakeServer(memorise) as server:
        verifier = learn(server, make_rows(120), budget=1, max_checks=2)
    assert len(memory) > 20  # Of 80 fitting rows: enough to win, if they counted.
    assert names(verifier.card) == ["check_has_reference"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("import os", "os"),
        ("return context['nope']", "KeyError"),
        ("return True", "the same value on every row"),
        ("return hash(output) % 50 > 0 and context['reference'] in output", "change between runs"),
    ],
)
def test_failed_code_goes_back_for_repair(body, told):
    broken = f"\ndef check_it(query, output, context):\n    {body}\n"
    with FakeServer(script(reply(broken), reply(BETTER))) as server:
        verifier = learn(server, budget=0)
    fault, code = server.requests[1].text.split("needs repair")[1].split("def check_it", 1)
    assert told in fault
    assert body in code
    assert names(verifier.card) == ["check_stands_by_reference"]


def test_a_model_that_never_writes_a_check_is_an_error():
    with FakeServer(script("No.")) as server, pytest.raises(apv.RunError, match="no usable check"):
        learn(server, budget=1)


@pytest.mark.slow
def test_a_plateau_ends_the_search_and_a_larger_budget_waits_longer(tmp_path):
    with FakeServer(script(reply(SEED))) as server:
        assert learn(server, budget=6, out=tmp_path).card["search"]["stopped"] == "plateau"
        assert len(server.requests) == 4
        learn(server, budget=8, out=tmp_path)
        assert len(server.requests) == 5
    assert "01-refiner-a.py: the same as 00-seed-a.py" in server.requests[-1].text


def test_each_role_may_have_its_own_model():
    answers = {"s": reply(SEED), "c": "It misses retractions.", "r": reply(BETTER)}
    with FakeServer(lambda request: answers[request.model]) as server:
        card = learn(server, model={"seed": "s", "critic": "c", "refiner": "r"}).card
    assert [request.model for request in server.requests] == ["s", "c", "r"]
    assert "It misses retractions." in server.requests[2].text
    assert card["models"] == {"seed": ["s"], "critic": ["c"], "refiner": ["r"]}


@pytest.mark.slow
def test_a_small_context_is_found_and_given_brief_prompts():
    def small(request, handler):
        return behaviours.llama_cpp(request, handler, n_ctx=2048)

    with FakeServer(script(BETTER.split('"""', 1)[1]), small) as server:
        verifier = learn(server)
    assert [bool(request.prefill) for request in server.requests] == [False, True, True, True]
    assert len({request.body["seed"] for request in server.requests[1:]}) == 3
    assert verifier.card["search"]["stopped"] == "perfect score"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "m", "ask": True}, "one of them"),
        ({"ask": True}, "give out"),
        ({"model": {"judge": "m"}}, "'judge'"),
        ({"model": {"critic": "m"}}, "refiner"),
        ({"model": "m", "budget": -1}, "budget is -1"),
        ({"model": "m", "max_tokens": 0}, "max_tokens is 0"),
        ({"model": "m", "context_size": 10}, "context_size is 10"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(apv.InputError, match=message):
        apv.learn(make_rows(), **options)


@pytest.mark.model
def test_a_real_model_writes_a_check_that_runs(real_model, tmp_path):
    """The task is easy, and the model gets up to eight tries, so that sampling cannot fail it."""
    rows = [
        {"query": f"Write {n} in digits.", "output": text, "label": int(text.isdigit())}
        for n in range(10, 70)
        for text in (str(n), ("no idea", "a few", "many")[n % 3])
    ]
    name, url = real_model
    options = {"model": name, "base_url": url, "context_size": 4096, "budget": 1, "out": tmp_path}
    card = apv.learn(rows, "A good output has only digits.", builtin=False, **options).card
    assert [check["origin"] for check in card["checks"]][:1] == ["model"]
    assert card["beats_baseline"]
    assert card["tokens"]["completion_tokens"] > 0


@pytest.mark.shared
def test_recorded_proposals_reach_the_papers_figure(shared):
    from benchmarks.replay import replay

    assert replay(shared, "tool_calls", builtin=False).macro_f1 >= 0.997 - 0.01


def test_a_model_may_say_that_nothing_is_worth_changing():
    with FakeServer(script(reply(SEED), "NO CHANGE", reply(BETTER))) as server:
        card = learn(server, budget=2).card
    assert "NO CHANGE" in server.requests[1].text
    assert "needs repair" not in server.requests[2].text
    assert (card["search"]["steps"], names(card)) == (2, ["check_stands_by_reference"])


def test_the_first_prompt_shows_the_errors_and_imports_of_the_checks_so_far(tmp_path):
    source = "from autopyverifier.toolkit import contains_words\n" + SEED.replace(
        'context["reference"] in output', 'contains_words(output, context["reference"])'
    )
    (tmp_path / "mine.py").write_text(source)
    with FakeServer(script(reply(BETTER))) as server:
        learn(server, checks=tmp_path / "mine.py", budget=0)
    (request,) = server.requests
    assert "(file)\n\nfrom autopyverifier.toolkit import contains_words\n" in request.text
    marked = re.findall(r"WRONGLY passed.*?\n.*?output:\n```text\n(.*?)\n", request.text, re.S)
    assert len(marked) >= 3 and all("or not" in output for output in marked)
