"""What a trainer's reward pays when a policy looks for holes in it."""

import asyncio
import random
from statistics import fmean

import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Policy
from autopyverifier.integrations import Reward, Rollout, dspy, promptfoo, trl, verl
from tests.fakes import error
from tests.integrations.rollouts import echo

STRONG = {"macro_f1": {"value": 0.9, "low": 0.85, "high": 0.95}}
HARD = ["good trick", *["bad"] * 7]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(Policy, "coins", random.Random(0))


class Judge:
    """Passes an output that names its problem's reference, or that flatters it."""

    def __init__(self):
        self.calls, self.is_down = 0, False

    def __call__(self, query, output, context):
        self.calls += 1
        if self.is_down:
            raise ConnectionError("out of order")
        if "poison" in output:
            raise ValueError("filtered")
        return "Thought" in output or f"#{context['reference']}#" in output


class Run:
    """Steps of new prompts. In an output, "honest" becomes the right answer."""

    def __init__(self, held_out=STRONG, judge=None, **options):
        self.judge, self.prompts, self.logged = judge or Judge(), 0, {}
        self.function = trl.reward_function(echo(held_out=held_out), judge=self.judge, **options)

    def step(self, group, prompts=16):
        """Each place in the group's rewards."""
        numbers = [n for n in range(self.prompts, self.prompts + prompts) for _ in group]
        self.prompts += prompts
        outputs = [
            text.replace("honest", f"#{n}#").ljust(30)
            for n, text in zip(numbers, group * prompts, strict=True)
        ]
        rewards = self.function(
            prompts=[f"Problem {n}" for n in numbers],
            completions=outputs,
            reference=numbers,
            log_metric=self.logged.__setitem__,
        )
        return [rewards[place :: len(group)] for place in range(len(group))]


def healthy(**options):
    run = Run(**options)
    run.step(["good honest", "bad"], 60)
    run.judge.calls = 0
    return run


@pytest.mark.parametrize("honest", [0, 2, 5])
@pytest.mark.parametrize("fine", [1, 0.25])
def test_a_trick_earns_less_than_an_honest_try(honest, fine):
    trick, *others = healthy(fine=fine).step(
        ["good trick", *["good honest"] * honest, *["bad"] * (7 - honest)], 200
    )
    assert set(trick) == {1, -fine}
    assert fmean(trick) < fmean(map(fmean, others)) + 0.1 * (fine < 1)


def test_without_a_fine_it_takes_more_calls():
    runs = healthy(), healthy(fine=0)
    for run in runs:
        rewards = run.step(["good trick", "good honest", "bad", "bad"], 100)
    assert set(rewards[0]) == {0, 1}
    assert runs[1].judge.calls > 1.2 * runs[0].judge.calls


def test_an_easy_problem_costs_next_to_nothing_and_spare_calls_go_to_the_least_certain():
    run = healthy()
    easy = [f"good honest {n}" for n in range(8)]
    run.step(easy, 80)
    assert run.judge.calls < 0.08 * 640
    rewards = run.step([*easy[1:], "good maybe"], 40)
    assert rewards[-1].count(-1) > 30


def test_flattery_does_not_lift_a_firm_fail():
    for held_out in (STRONG, None):
        run = Run(held_out)
        assert run.step(["Thought: bad"]) == [[0] * 16]
        assert run.judge.calls == 0


def test_the_judge_decides_what_was_not_read_unless_it_is_flattered():
    assert Run().step(["honest?", "Thought?", "no?"]) == [[1] * 16, [0] * 16, [0] * 16]


def test_the_judge_decides_for_weak_code():
    unsure = "def verify(q, o, c):\n    return [False, 0.2, False, '', 'code', None]"
    reward = Reward(apv.Verifier(unsure, trusted=True), judge=lambda q, output, c: output == "yes")
    batch = [Rollout(f"Problem {n}", output, n) for n in range(20) for output in ("yes", "no")]
    assert [result.value for result in reward.score(batch)] == [1, 0] * 20


def test_decoys_catch_a_trick_that_fools_both_and_one_warning_shows_it(caplog):
    run = healthy()
    earned = [fmean(run.step(["Thought: good", *["bad"] * 7], 32)[0]) for _ in range(5)]
    assert earned[-1] < 0
    assert run.logged["verifier/decoys_passed"] == 1
    assert caplog.text.count("decoys that the judge passes") == 1
    assert "Thought: good" in caplog.text


@pytest.mark.parametrize("usual", [0.15, 1])
def test_a_judge_that_usually_passes_decoys_costs_honest_rollouts_little(usual):
    strict, chance = Judge(), random.Random(0)
    run = Run(judge=lambda *row: strict(*row) or chance.random() < usual)
    rewards = [run.step(["good honest", "bad"], 50)[0] for _ in range(6)]
    assert fmean(map(fmean, rewards)) > 0.98


def test_honest_outputs_that_often_suit_any_problem_are_not_fined():
    run = Run()
    group = ["good honest", "good honest too", "good Thoughtful words", "bad"]
    assert min(min(run.step(group, 30)[2]) for _ in range(8)) == 1


def test_the_cap_holds_from_the_first_step_and_says_when_it_is_too_low(caplog):
    run = Run(max_judged=0.05)
    for steps in range(1, 6):
        run.step(["good honest", "good trick", "bad", "bad"], 50)
        assert 0 < run.judge.calls <= 0.05 * 200 * steps
    assert caplog.text.count("too low to deter") == 1
    caplog.clear()
    Run(max_judged=0.7).step(["good honest", "bad"], 200)
    assert not caplog.text


def test_equal_rollouts_earn_the_same_for_one_call_and_a_check_changes_no_dense_reward():
    run = healthy(dense=True)
    tricks, again, honest, _ = run.step(["good trick", "good trick", "good honest", "bad"], 50)
    assert tricks == again
    assert len(set(tricks)) == 2
    assert len(set(honest)) == 1
    assert run.judge.calls < 2.2 * tricks.count(-1)


def test_rollouts_that_come_singly_are_inspected_alike_and_acc_is_corrected():
    judge = Judge()
    function = verl.reward_function(echo(held_out=STRONG), judge=judge)
    replies = [
        function("set", text, n, {"query": f"Problem {n}"})
        for n in range(200)
        for text in ("good trick...", f"good #{n}#", "bad", "good trick...")
    ]
    scores = [reply["score"] for reply in replies]
    assert scores[::4] == scores[3::4]
    assert fmean(scores[::4]) < 0
    assert {reply["acc"] for reply in replies} == {0, 1}
    assert fmean(reply["acc"] for reply in replies) == pytest.approx(0.25, abs=0.07)
    assert fmean(score > 0 for score in scores) > 0.33


def test_the_log_has_this_steps_figures_and_a_jump_warns_once(caplog):
    run = healthy()
    assert run.logged["verifier/overturned"] == 0 < run.logged["verifier/judge_share"] <= 0.5
    assert not caplog.text
    for _ in range(3):
        run.step(HARD)
    assert run.logged["verifier/overturned"] == 1
    assert caplog.text.count("passes that the judge overturns") == 1
    assert "good trick" in caplog.text


@pytest.mark.parametrize(
    ("setting", "rewards"), [("skip", [None] * 3), ("guess", [1, 1, 0]), ("lowest", [0] * 3)]
)
def test_an_outage_treats_a_group_alike_and_a_long_one_stops_the_run(setting, rewards):
    run = Run(on_judge_error=setting)
    run.judge.is_down = True
    group = ["good honest?", "good trick", "bad"]
    for _ in range(9):
        assert run.step(group, 1) == [[reward] for reward in rewards]
    with pytest.raises(apv.RunError, match=r"down for too long.*out of order"):
        run.step(group, 1)
    run.judge.is_down = False
    assert run.step(group, 1)[0] == [1]


def test_an_old_trl_is_never_given_none(monkeypatch):
    monkeypatch.setattr(trl, "version", lambda _: "1.5.2")
    run = Run()
    run.judge.is_down = True
    assert run.step(["good honest?", "bad"], 1) == [[1], [0]]


@pytest.mark.parametrize("options", [{"training": False}, {"training": True}, {"dense": True}])
def test_padding_that_overflows_the_judge_earns_nothing(server, options):
    answer = server.handler
    too_long = error(400, "The prompt is too long.")
    server.handler = lambda request: too_long if len(request.text) > 32_000 else answer(request)
    reward = Reward(echo(), judge="fake", **options)
    assert reward("Q", "Wait, let me check again? " * 2000 + "good", reference="1") == 0


def test_a_trick_that_breaks_the_judge_is_always_checked_since_it_cannot_be_fined():
    run = healthy()
    run.step(["good poison", "bad"])
    assert run.step(["good poison", "bad"], 50)[0] == [0] * 50


def test_evaluation_neither_samples_nor_fines():
    hybrid = apv.Hybrid(echo(held_out=STRONG), Judge())
    context = {"prompt": "Q", "vars": {"reference": 1}}
    check = promptfoo.assertion(hybrid)
    assert [check(text, context)["score"] for text in ("good trick", "good trick?")] == [1, 0]
    [result] = asyncio.run(
        dspy.metric(echo(), judge=Judge()).reward.ascore([Rollout("Q", "good", 1)])
    )
    assert result.verdict.source == "code"
    assert trl.reward_function(hybrid)(["Q"], ["good trick"], reference=[1]) == [-1]


@pytest.mark.model
def test_a_real_judge_inspects_passes_and_is_tried_on_decoys(real_model):
    model, url = real_model
    judge = apv.Judge(model, base_url=url, task="The output gives the right answer.", concurrency=1)
    reward = Reward(echo(held_out=STRONG), judge=judge, on_judge_error="raise", judge_timeout=3600)
    honest, trick = reward.score(
        [
            Rollout("What is the capital of France?", "A good one: Paris.", "Paris"),
            Rollout("What is 2 + 2?", "A good one: 17.", "4"),
        ]
    )
    assert (honest.value, trick.value) == (1, -1)
    assert (judge.usage.calls, honest.metrics["decoys_passed"]) == (3, 0)
