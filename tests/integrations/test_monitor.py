import pytest

from autopyverifier.integrations import Reward
from autopyverifier.integrations._monitor import WINDOW, Monitor
from tests.integrations.rollouts import echo, rollouts

CARD = {
    "coverage": {"value": 0.95, "low": 0.9, "high": 1.0},
    "pass_rate": {"value": 0.5, "low": 0.4, "high": 0.6},
}


def feed(reward, *outputs):
    return reward.score(rollouts(*outputs) * (WINDOW // len(outputs)))[-1].metrics["drift"]


@pytest.mark.parametrize(
    ("outputs", "warning"),
    [
        (["good"], "pass rate is 100% on the last 256 rows and 50% on its card"),
        (["bad"], "pass rate is 0%"),
        (["good?", "bad"], "coverage is 50% on the last 256 rows and 95% on its card"),
    ],
)
def test_drift_warns_once_for_each_excursion(caplog, outputs, warning):
    reward = Reward(echo(held_out=CARD))
    assert feed(reward, "good", "bad") == 0
    assert not caplog.text
    assert feed(reward, *outputs) == feed(reward, *outputs) == 1
    assert caplog.text.count(warning) == len(caplog.records) == 1
    assert feed(reward, "good", "bad") == 0
    assert feed(reward, *outputs) == 1
    assert caplog.text.count(warning) == 2


def test_a_few_rows_or_a_small_change_or_a_stale_card_is_no_drift(caplog):
    reward = Reward(echo(held_out=CARD))
    reward.score(rollouts("good") * (WINDOW - 1))
    assert feed(reward, *["good"] * 5, *["bad"] * 3) == 0
    edited = echo(held_out=CARD)
    edited.script += "\n"
    assert feed(Reward(edited), "good") == 0
    assert not caplog.text


def test_a_learned_card_is_understood(verifier, caplog):
    assert feed(Reward(verifier), "It is a few hundred.") == 1
    assert "coverage is 0%" in caplog.text


def test_failures_are_reported_ever_more_rarely(caplog):
    monitor = Monitor({})
    for _ in range(150):
        monitor.report_failure("It broke", "why")
    assert caplog.messages == [f"It broke ({count} so far): why" for count in (1, 10, 100)]
