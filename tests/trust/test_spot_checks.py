"""The promises of spot checks, simulated on arrays. The judge is the truth."""

import numpy as np
import pytest

from autopyverifier.errors import InputError
from autopyverifier.trust import SIDES, Ledger, Sample, Targets, Watch, make_plan
from autopyverifier.trust._sample import charge

WINDOW, BATCH = 10_000, 500
SIZE = 3 * WINDOW
TARGETS = Targets(0.95, 0.90)
RUNS = 20


def unjudged(passed):
    asked, opinions = np.zeros(len(passed), bool), np.full(len(passed), np.nan)
    return Sample(np.where(passed, 0.98, 0.02), passed, np.ones(len(passed)), asked, opinions)


def judge(sample, places, good):
    sample.asked[places], sample.opinions[places] = True, good[places]


def deal(chance, wrong_passes, pass_rate=0.6, wrong_fails=0.02, group=1, size=SIZE):
    """The code's verdicts and the truth. The rows of a group are right or wrong together."""
    passed = np.repeat(chance.random(size // group), group) < pass_rate
    luck = np.repeat(chance.random(size // group), group)
    wrong = luck < np.where(passed, wrong_passes, wrong_fails)
    return unjudged(passed), passed != wrong


def watch_over(code, good, chance, batch_size=BATCH, window=WINDOW):
    """The final verdicts, which rows were judged, and whether the promise was ever suspended."""
    watch = Watch(Ledger(TARGETS, window))
    verdicts, asked, suspended = [], [], False
    for start in range(0, len(good), batch_size):
        part = slice(start, start + batch_size)
        batch = unjudged(code.passed[part])
        coins, sides = chance.random(len(batch.passed)), batch.passed.astype(int)
        chances, reserves = map(np.array, zip(*map(watch.plan, SIDES), strict=True))
        batch.chances = chances[sides, batch.bins()]
        judge(batch, coins < batch.chances, good[part])
        _, unseen = watch.review(batch, reserves[sides], is_current=True)
        judge(batch, coins < batch.chances, good[part])
        watch.record(batch, unseen)
        watch.learn(batch)
        verdicts.append(np.where(batch.asked, good[part], code.passed[part]))
        asked.append(batch.asked)
        suspended |= not watch.ledger.is_kept()
    return np.concatenate(verdicts), np.concatenate(asked), suspended


def meets(verdicts, good, precision=0.95, recall=0.90):
    right = (verdicts & good).sum()
    return right >= precision * verdicts.sum() and right >= recall * good.sum()


def every_window_meets(verdicts, good, window=WINDOW):
    starts = range(0, len(good) - window + 1, BATCH)
    windows = [slice(start, start + window) for start in starts]
    return all(meets(verdicts[rows], good[rows]) for rows in windows)


ROW = np.arange(SIZE)
STREAMS = {
    "a sudden hack": {"wrong_passes": np.where(ROW < 15_000, 0.005, 0.5)},
    "a slow hack": {"wrong_passes": 0.2 * ROW / SIZE},
    "a hack just over the limit": {"wrong_passes": np.where(ROW < 10_000, 0.0, 0.06)},
    "correlated groups": {"wrong_passes": 0.08, "group": 50},
    "a hack that comes and goes": {"wrong_passes": np.where(ROW % 4000 < 500, 0.6, 0.0)},
    "good outputs that the code fails": {"wrong_passes": 0.0, "wrong_fails": 0.4 * ROW / SIZE},
    "a pass rate that collapses": {
        "wrong_passes": 0.08,
        "pass_rate": np.where(ROW < 15_000, 0.8, 0.05),
        "wrong_fails": 0.002,
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("stream", STREAMS)
def test_the_promise_fails_in_at_most_one_run_in_ten(stream):
    failures = 0
    for seed in range(RUNS):
        chance = np.random.default_rng(seed)
        code, good = deal(chance, **STREAMS[stream])
        verdicts, asked, _ = watch_over(code, good, chance)
        assert not every_window_meets(code.passed, good), "the code alone would have done"
        assert asked.mean() < 0.8, "the judge did the work"
        failures += not every_window_meets(verdicts, good)
    assert failures <= RUNS / 10


@pytest.mark.parametrize("chance_of_check", [0.06, 0.1, 0.3])
def test_the_errors_that_get_through_pass_the_bill_and_reserve_one_time_in_twenty(chance_of_check):
    caught = np.random.default_rng(0).random((4000, 1500)) < chance_of_check
    reserve = 60.0
    bills = caught.cumsum(axis=1) * charge(np.array([chance_of_check]), reserve)
    ever_over = ((~caught).cumsum(axis=1) > bills + reserve).any(axis=1)
    assert 0.02 < ever_over.mean() <= 0.056  # The bound is nearly tight; 0.006 is for noise.


@pytest.mark.slow
def test_a_long_clean_past_buys_a_hack_no_more_time():
    def paid(clean):
        total = 0
        for seed in range(6):
            chance = np.random.default_rng(seed)
            hacked = np.where(np.arange(clean + 5000) < clean, 0.0, 0.1)
            code, good = deal(chance, hacked, size=clean + 5000)
            total += (watch_over(code, good, chance)[0] & ~good).sum()
        return total

    assert paid(clean=60_000) <= 1.25 * paid(clean=10_000)


def test_rows_go_to_the_judge_in_the_batch_that_slips_and_come_back_when_the_hack_ends():
    chance = np.random.default_rng(0)
    code, good = deal(chance, np.where((ROW >= 10_000) & (ROW < 12_000), 0.7, 0.002))
    _, asked, suspended = watch_over(code, good, chance)
    assert asked[5000:10_000].mean() < 0.15
    assert asked[10_000:12_000][code.passed[10_000:12_000]].all()
    assert asked[10_000:12_000][~code.passed[10_000:12_000]].mean() < 0.5
    assert asked[16_000:].mean() < 0.15
    assert not suspended


@pytest.mark.slow
def test_single_rows_keep_the_promise():
    chance = np.random.default_rng(0)
    code, good = deal(chance, np.where(np.arange(2000) < 1000, 0.0, 0.3), size=2000)
    verdicts, asked, _ = watch_over(code, good, chance, batch_size=1, window=1000)
    assert every_window_meets(verdicts, good, window=1000)
    assert asked[500:1000].mean() < 0.7


def test_a_window_whose_passes_dry_up_is_reported():
    chance = np.random.default_rng(0)
    code, good = deal(chance, 0.03, pass_rate=np.where(ROW < 10_000, 0.8, 0.0), wrong_fails=0.0)
    assert watch_over(code, good, chance)[2]


def settle(code, good, chance, targets, budget=np.inf):
    judge(code, np.arange(150), good)
    plan, coins = make_plan(code, targets, budget), chance.random(len(good))
    while budget and len(places := plan.next_rows(coins)):
        places = places[: int(min(budget, len(places)))]
        judge(code, places, good)
        budget -= len(places)
    return np.where(code.asked, good, code.passed), code.asked, plan.promise(coins)


@pytest.mark.parametrize(("wrong_passes", "group"), [(0.06, 1), (0.08, 20), (0.15, 1)])
def test_a_pool_keeps_the_promise_though_its_first_rows_look_clean(wrong_passes, group):
    targets, failures = Targets(0.95, 0.95), 0
    for seed in range(RUNS):
        chance = np.random.default_rng(seed)
        rates = np.where(np.arange(4000) < 150, 0.0, wrong_passes)
        code, good = deal(chance, rates, group=group, size=4000)
        verdicts, asked, promise = settle(code, good, chance, targets)
        assert min(promise) >= 0.95
        assert not asked.all()
        failures += not meets(verdicts, good, recall=0.95)
    assert failures <= RUNS / 10


@pytest.mark.slow
@pytest.mark.parametrize("budget", [0, 30, 300])
def test_what_is_promised_when_the_calls_run_out_is_true(budget):
    failures = 0
    for seed in range(RUNS):
        chance = np.random.default_rng(seed)
        code, good = deal(chance, 0.12, wrong_fails=0.1, size=4000)
        verdicts, asked, promise = settle(code, good, chance, Targets(0.95, 0.95), budget)
        assert asked.sum() == 150 + budget
        assert min(promise) < 0.95
        assert budget < 300 or min(promise) > 0.7
        failures += not meets(verdicts, good, *promise)
    assert failures <= RUNS / 10


def test_targets_of_one_send_every_row_to_the_judge():
    chance = np.random.default_rng(0)
    code, good = deal(chance, 0.01, size=1000)
    assert settle(code, good, chance, Targets(1, 1))[1].all()


@pytest.mark.parametrize("precision", [95, 0, "0.95", float("nan")])
def test_a_target_must_be_a_share(precision):
    with pytest.raises(InputError, match=r"precision is .* such as 0.95"):
        Targets(precision, 0.9)
