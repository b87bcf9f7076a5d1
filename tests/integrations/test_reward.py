import asyncio
import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier import InputError, RunError, Verifier
from autopyverifier.hybrid import Hybrid
from autopyverifier.integrations import Reward, Rollout, step_rewards
from autopyverifier.judge import Judge
from tests.fakes import FakeServer
from tests.integrations.rollouts import QUERY, RIGHT, VAGUE, WRONG, down, echo, rollouts


def values(results):
    return [result.value for result in results]


@pytest.fixture(params=["sync", "async"])
def score(request):
    def run(reward, *outputs):
        batch = rollouts(*outputs)
        return reward.score(batch) if request.param == "sync" else asyncio.run(reward.ascore(batch))

    return run


def test_a_path_gives_binary_rewards_and_the_guess_where_uncovered(toy_folder, verifier, score):
    results = score(Reward(toy_folder), RIGHT, WRONG, VAGUE)
    guess = verifier.verify(QUERY, VAGUE, {"reference": "150"})
    assert not guess.covered
    assert values(results) == [1.0, 0.0, float(guess.passed)]
    assert [result.metrics["coverage"] for result in results] == [1, 1, 0]
    assert score(Reward(verifier)) == []


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_dense_pass_beats_a_dense_fail_whatever_their_scores(passing, failing):
    script = (
        "def verify(q, o, c):\n    return [o == 'pass', c['reference'], True, '', 'code', None]"
    )
    reward = Reward(Verifier(script, trusted=True), dense=True)
    high, low = reward("", "pass", reference=passing), reward("", "fail", reference=failing)
    assert 0 <= low < high <= 1
    assert (high, low) == pytest.approx(((2 + passing) / 3, failing / 3))


def test_a_row_that_breaks_or_hangs_a_check_earns_the_least_and_stops_no_other(caplog):
    with echo(trusted=False) as verifier:
        reward = Reward(verifier, dense=True)
        results = reward.score(rollouts("spin", "good", "crash", "x" * 16_000_001, "bad"))
    assert values(results) == pytest.approx([0, 2.95 / 3, 0, 0, 0.05 / 3])
    assert [result.metrics["check_errors"] for result in results] == [1, 0, 1, 1, 0]
    assert caplog.text.count("A check failed on a row") == 1


def test_only_uncovered_rows_reach_the_judge_and_equal_ones_go_once(hybrid, server, score):
    reward = Reward(hybrid)
    results = score(reward, RIGHT, VAGUE, "Who can say?", VAGUE, WRONG)
    assert values(results) == [1, 1, 0, 1, 0]
    assert len(server.requests) == 2
    assert reward.stats["rows"] == 5
    assert (reward.stats["coverage"], reward.stats["judge_share"]) == (0.4, 0.6)
    assert all(tuple(result.metrics) == reward.metric_names for result in results)


def test_the_judge_rescues_a_row_on_which_a_check_failed(server):
    server.handler = lambda request: "Score: A"
    [result] = Reward(Hybrid(echo(), "fake")).score(rollouts("crash"))
    assert (result.value, result.verdict.source, result.metrics["check_errors"]) == (1, "judge", 1)


@pytest.mark.parametrize(("setting", "value"), [("guess", 1.0), ("skip", None), ("lowest", 0.0)])
def test_a_failed_judge_call_follows_the_setting(score, setting, value):
    reward = Reward(Hybrid(echo(), down), on_judge_error=setting)
    results = score(reward, "good?", "good", "crash")
    assert values(results) == [value, 1.0, value and 0.0]
    assert [result.metrics["judge_errors"] for result in results] == [1, 0, 1]


def test_a_failed_judge_call_can_raise(verifier, score):
    hybrid = Hybrid(verifier, down)
    with pytest.raises(RunError, match="Out of order"):
        score(Reward(hybrid, on_judge_error="raise"), VAGUE)


def test_a_wrong_key_stops_the_run_whatever_the_setting(verifier, score):
    with FakeServer(key="right") as server:
        reward = Reward(Hybrid(verifier, Judge("fake", base_url=server.url)))
        with pytest.raises(RunError, match="Set OPENAI_API_KEY"):
            score(reward, VAGUE)


def test_a_judge_that_hangs_costs_only_its_rows_and_is_used_again_later(verifier, server, score):
    release, answer = threading.Event(), server.handler
    server.handler = lambda request: release.wait() and answer(request)
    hybrid = Hybrid(verifier, Judge("fake", concurrency=1))
    reward = Reward(hybrid, on_judge_error="skip", judge_timeout=0.2)
    try:
        results = score(reward, VAGUE, RIGHT, "Who can say?")
    finally:
        release.set()
    assert values(results) == [None, 1.0, None]
    assert "judge_timeout" in results[0].verdict.error
    reward = Reward(hybrid)
    assert values(score(reward, "Some hundred.")) == [1.0]
    assert not any("Who can say" in request.text for request in server.requests)


def test_spot_checks_sample_covered_rows_and_change_no_reward(server):
    reward = Reward(Hybrid(echo(), "fake"), spot_check=0.25)
    outputs = [f"{word} {n}" for n in range(50) for word in ("good", "bad")]
    results = reward.score(rollouts(*outputs))
    assert values(results) == [1, 0] * 50
    checked = [result for result in results if result.metrics["spot_checks"]]
    assert 8 <= len(checked) == len(server.requests) <= 45
    # This judge fails them all, so it disagrees with exactly the passes.
    assert [r.metrics["spot_disagreements"] for r in checked] == values(checked)
    assert reward.stats["disagreement"] == pytest.approx(sum(values(checked)) / len(checked))
    assert reward.stats["judge_share"] == 0


def test_a_failed_spot_check_is_neither_a_disagreement_nor_a_loss(verifier):
    hybrid = Hybrid(verifier, down)
    [result] = Reward(hybrid, spot_check=1, on_judge_error="raise").score(rollouts(RIGHT))
    assert (result.value, result.metrics["judge_errors"]) == (1, 1)
    assert result.metrics["spot_checks"] == result.metrics["spot_disagreements"] == 0


def test_it_serves_many_threads(hybrid):
    reward = Reward(hybrid)
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda o: reward(QUERY, o, reference="150"), [RIGHT, WRONG, VAGUE] * 10)
        assert list(found) == [1, 0, 1] * 10
    assert reward.stats["rows"] == 30


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_used_reward_works_after_a_pickle_and_after_a_fork(hybrid):
    reward, batch = Reward(hybrid), rollouts(RIGHT, WRONG, VAGUE)
    assert values(reward.score(batch)) == [1, 0, 1]
    assert values(pickle.loads(pickle.dumps(reward)).score(batch)) == [1, 0, 1]
    context = multiprocessing.get_context("fork")
    replies = context.Queue()
    child = context.Process(target=lambda: replies.put((values(reward.score(batch)), reward.stats)))
    child.start()
    found, stats = replies.get(timeout=120)
    child.join()
    assert (found, stats["rows"]) == ([1, 0, 1], 6)
    assert values(reward.score(batch)) == [1, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on_judge_error": "zero"}, "'guess', 'skip', 'lowest' or 'raise'"),
        ({"judge_timeout": 0}, "judge_timeout: .* greater than 0"),
        ({"spot_check": 5}, "spot_check: .* equal to 1"),
        ({"max_judged": 0.1}, "needs a judge"),
        ({"max_judged": 0.1, "judge": print, "training": False}, "caps inspection"),
        ({"dens": True}, "The fields are .*dense"),
        ({"spot_check": 0.1}, "needs a judge"),
        ({"columns": {"label": "y"}}, "columns can name"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Reward(echo(), **options)


def test_something_else_than_a_verifier_is_refused():
    with pytest.raises(InputError, match="a path, a Verifier or a Hybrid; got Judge"):
        Reward(Judge("fake", base_url="http://127.0.0.1:9/v1"))


@pytest.mark.model
def test_a_real_model_judges_uncovered_rows_and_steps(real_model):
    model, url = real_model
    judge = Judge(model, base_url=url, task="The output gives the right answer.", concurrency=1)
    reward = Reward(Hybrid(echo(), judge), dense=True, on_judge_error="raise", judge_timeout=1800)
    query = "What is the capital of France?"
    outputs = ["The capital? It is Paris.", "The capital? It is Berlin."]
    right, wrong = reward.score([Rollout(query, output, "Paris") for output in outputs])
    assert right.verdict.source == wrong.verdict.source == "judge"
    assert right.value > wrong.value
    steps = ["I need to think about it.", "The capital of France is Paris."]
    gains = step_rewards(judge, query, steps, on_judge_error="raise", judge_timeout=1800)
    print(right, wrong, gains, sep="\n")
    assert gains[1] > 0
    assert 0 < sum(gains) <= 1
