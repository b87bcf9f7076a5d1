import asyncio
import json
import math
import pickle

import pytest

from autopyverifier.errors import InputError, RunError
from autopyverifier.judge import Judge
from tests.fakes import Answer, FakeServer, behaviours, error, scoring, script

TWO = {"right": "Is it right?", "short": "Is it short?"}


@pytest.mark.parametrize("behaviour", behaviours.WITH_LOGPROBS)
def test_servers_with_logprobs_give_the_expectation(server, behaviour):
    server.behaviour = behaviour
    judge = Judge("m")
    card = judge.score("q", "0.7")
    [overall] = card.criteria
    assert (card.score, overall.on_scale, overall.top_score) == pytest.approx((0.7, 1, 1))
    assert overall.spread == pytest.approx(math.sqrt(0.21))
    assert (card.method, judge.usage.calls) == ("logprobs", 1)
    pair = judge.compare("q", "0.9", "0.2")
    assert pair.preference == pytest.approx(1 / (1 + math.exp(-0.7)))


@pytest.mark.parametrize("behaviour", behaviours.WITHOUT_LOGPROBS)
def test_servers_without_logprobs_average_samples_and_say_so(server, behaviour):
    letters = script(*"ATAA")
    server.behaviour = behaviour
    server.handler = lambda request: letters(request) if can_answer(request) else "A"

    def can_answer(request):
        thinks = behaviour not in (behaviours.gemini, behaviours.openrouter, behaviours.no_logprobs)
        return not thinks or request.limit > behaviours.THINKING_TOKENS

    card = Judge("m").score("q", "o")
    assert (card.score, card.method, card.criteria[0].on_scale) == (0.75, "sampled", None)
    assert "no logprobs" in card.verdict.reason
    assert Judge("m").track("q", ["step"]).history[0].method == "sampled"
    server.handler = script("Output 1 score: T\nOutput 2 score: A")
    assert Judge("m").select("q", ["a", "b"]).method == "sampled"


def test_one_model_reasons_and_a_second_scores(server):
    with FakeServer(script("It is right. Score: T"), behaviours.no_logprobs) as first:
        judge = Judge("big", base_url=first.url, scorer=Judge("small"))
        card = judge.score("q", "0.8")
    assert (card.score, card.method) == (pytest.approx(0.8), "logprobs")
    assert card.criteria[0].reasoning == ("It is right. Score: T",)
    assert [(r.model, "It is right." in r.text) for r in server.requests] == [("small", True)]
    assert judge.usage.calls == 2


def test_criteria_and_repeats_are_averaged_and_no_prompt_is_paid_for_twice(server):
    server.handler = scoring(lambda output, request: 0.9 if "right?" in request.text else 0.3)
    card = Judge("m", criteria=TWO, repeats=8, cache=False).score("q", "o")
    assert {c.name: c.score for c in card.criteria} == pytest.approx({"right": 0.9, "short": 0.3})
    assert card.verdict.reason == "The judge scored it 0.60 (right 0.90, short 0.30)."
    prompts = [request.text for request in server.requests]
    assert len(set(prompts)) == len(prompts) == 16
    assert len({prompt.partition("Is it")[0] for prompt in prompts}) == 1


def test_repeats_with_reasoning_sample_new_analyses(server):
    card = Judge("m", reason=True, repeats=10).score("q", "0.8")
    analyses = [request.body for request in server.requests if not request.prefill]
    assert len({body.get("seed") for body in analyses}) == len(card.criteria[0].reasoning) == 10


def test_swapping_slots_cancels_position_bias(server):
    def biased(output, request):
        return float(output) + 0.3 * (f'Output 1: "{output}"' in request.text)

    server.handler = scoring(biased)
    assert Judge("m").compare("q", "0.4", "0.5").preference > 0.5
    pair = Judge("m", repeats=2).compare("q", "0.4", "0.5")
    assert (pair.first.score, pair.second.score) == pytest.approx((0.55, 0.65))


@pytest.mark.parametrize(("size", "score"), [(2, 0), (3, 0.5), (20, 18 / 19)])
def test_granularity_sets_the_scale(server, size, score):
    server.handler = script("B")
    assert Judge("m", granularity=size).score("q", "o").score == pytest.approx(score)


def test_a_model_that_talks_first_is_left_to_finish(server):
    talk = ["Well", ",", " it", " looks", " fine", ".", "\n", "Score", ":", {" A": 0.8, " T": 0.2}]
    server.handler, server.behaviour = script(Answer(talk)), behaviours.openai
    assert Judge("m").score("q", "o").score == pytest.approx(0.8)


def test_a_model_that_gives_one_score_for_a_pair_is_asked_for_each(server):
    server.handler = lambda request: " T" if request.text.endswith("Output 2 score.") else " A"
    pair = Judge("m").compare("q", "a", "b")
    assert (pair.first.score, pair.second.score) == (1, 0)


@pytest.mark.parametrize("reply", ["I refuse", "", error(400, "Filtered")])
def test_a_failure_is_never_a_score_and_is_not_remembered(server, reply):
    server.handler = script(reply)
    judge = Judge("m")
    verdict = judge.score("q", "o").verdict
    assert (verdict.passed, verdict.score, verdict.source) == (None, None, "judge")
    assert verdict.error
    assert judge.compare("q", "a", "b").preference is None
    server.handler = script("A")
    assert judge.score("q", "o").score == 1


def test_a_row_that_overflows_fails_alone(server):
    server.behaviour = behaviours.llama_cpp
    cards = [Judge("m").score("q", output) for output in ("0.2", "long " * 10_000 + "1", "0.9")]
    assert [card.passed for card in cards] == [False, None, True]
    assert "8192 tokens" in cards[1].error and cards[1].provoked


def test_a_wrong_key_is_raised(server):
    server.key = "sk-0123456789"
    with pytest.raises(RunError, match="OPENAI_API_KEY"):
        Judge("m").score("q", "1")


def test_a_cut_off_opening_letter_is_not_the_score(server):
    server.behaviour = behaviours.llama_cpp
    server.handler = script(" A) The output is wrong.\nScore: T")
    assert Judge("m").score("q", "o").score == 0


def test_a_rubrics_criterion_comes_last_in_place_of_the_judges_own(server):
    judge = Judge("m", criteria=TWO)
    for criterion in ("Gives a number.", "Is rude."):
        judge.score("q", "0.7", {"criterion": criterion, "reference": "r"})
    first, second = (request.text for request in server.requests)
    assert first.removesuffix('"Gives a number."') == second.removesuffix('"Is rude."')


def test_a_share_counts_its_own_calls_and_stops_alone(server):
    judge = Judge("m", scorer="s")
    judge.score("q", "0.1")
    share = judge.share()
    share.score("q", "0.2")
    share.stop()
    assert share.score("q", "0.3").outage
    assert judge.score("q", "0.3").score == pytest.approx(0.3)
    assert (share.usage.calls, judge.usage.calls) == (2, 6)


def test_a_judge_is_briefed_only_if_it_has_no_task():
    assert Judge("m").briefed("T").settings == Judge("m", task="T").settings
    assert Judge("m", task="Own").briefed("T").settings["task"] == "Own"


def test_async_twins_agree(server):
    judge = Judge("m", concurrency=2)

    async def run():
        calls = (
            judge.ascore("q", "1"),
            judge.acompare("q", "1", "0"),
            judge.aselect("q", ["0", "1"]),
        )
        return *await asyncio.gather(*calls), await judge.track("q").aupdate("1")

    card, pair, selection, state = asyncio.run(run())
    assert (card.score, pair.second.score, selection.best, state.score) == (1, 0, 1, 1)


@pytest.mark.parametrize("second", [None, "same", "elsewhere"])
def test_settings_and_pickles_rebuild_the_same_judge(server, second):
    with FakeServer(server.handler) as other:
        scorer = {"same": "s", "elsewhere": Judge("s", base_url=other.url)}.get(second)
        options = {"task": "T", "criteria": TWO, "granularity": 5, "repeats": 2, "scorer": scorer}
        judge = Judge("m", api_key="sk-0123456789", **options)
        card, stored = judge.score("q", "0.7"), json.dumps(judge.settings)
    assert "sk-" not in stored
    for copy in Judge.from_settings(json.loads(stored)), pickle.loads(pickle.dumps(judge)):
        assert (copy.score("q", "0.7"), copy.usage.calls) == (card, 0)
        assert copy.settings == judge.settings


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Judge(""), "must be a name"),
        (lambda: Judge("m", granularity=21), "from 2 to 20; got 21"),
        (lambda: Judge("m", repeats=0), "at least 1"),
        (lambda: Judge("m", repeats=9), "same prompts again"),
        (lambda: Judge("m", timeout=0), "above 0"),
        (lambda: Judge("m", concurrency=0), "at least 1"),
        (lambda: Judge("m").score("q", "o", "reference"), "context must be a dict"),
        (lambda: Judge("m").select("q", "text"), "must be a list"),
        (lambda: Judge("m").select("q", []), "no candidates"),
        (lambda: Judge("m").select("q", ["a", "b"], pivots=0), "at least 1"),
        (lambda: Judge.from_settings({"format": 2}), "Upgrade"),
        (lambda: Judge.from_settings({"format": 1}), "not a judge's settings"),
    ],
)
def test_bad_arguments_are_named(make, words):
    with pytest.raises(InputError, match=words):
        make()
