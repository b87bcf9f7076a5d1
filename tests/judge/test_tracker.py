import pytest
from scipy.stats import spearmanr

from autopyverifier.judge import Judge
from tests.fakes import script
from tests.fakes.judging import fields

STEPS = ["0.1", "0.5", "0.5", "0.45", "0.5", "0.2", "0.95", "0.95", "0.95", "0.95"]


def test_live_and_finished_trajectories_agree_and_never_see_later_steps(server):
    finished = Judge("m", cache=False).track("q", STEPS)
    shown = sorted((fields(request)["Output"] for request in server.requests), key=len)
    assert shown == ["\n".join(STEPS[:end]) for end in range(1, 11)]
    live = Judge("m").track("q", STEPS[:2])
    assert [live.update(step) for step in STEPS[2:]] == finished.history[2:]
    assert {s.step: s.flag for s in live.history if s.flag} == {5: "stalled", 6: "dropped"}
    assert live.voc == pytest.approx(spearmanr(range(10), list(map(float, STEPS)))[0])
    assert str(live.history[5]) == "step   6 [####................] 0.20 dropped"


def test_a_failed_step_has_no_score_but_stays_in_the_trajectory(server):
    server.handler = script("T", "No idea", "A")
    tracker = Judge("m").track("q")
    tracker.update({"role": "user", "content": "go"})
    assert tracker.voc is None
    assert "no score" in str(tracker.update({"role": "tool", "content": "ok"}))
    tracker.update("done")
    assert (tracker.scores, tracker.voc) == ([0, None, 1], pytest.approx(1))
    assert fields(server.requests[-1])["Output"] == "user: go\ntool: ok\ndone"
