import asyncio

import pytest

import autopyverifier as apv
from tests.fakes import error


def test_a_covered_pass_wins_without_a_call(hybrid, server):
    selection = hybrid.select("q", ["0.05 1", "0.6 1", "0.92 0", "broken 1", "0.99 0"])
    assert selection.ranking == (4, 2, 1, 3, 0)
    assert not server.requests


def test_only_distinct_uncovered_candidates_play(hybrid, server):
    candidates = ["0.05 1", "0.8 0.1", "0.2 0.9", "0.8 0.1"]
    selection = hybrid.select("q", candidates)
    assert selection.ranking == (2, 1, 3, 0)
    assert {frozenset(game[:2]) for game in selection.comparisons} == {frozenset((1, 2))}
    assert selection.scores[0] is None
    assert selection.scores[2] > selection.scores[1] == selection.scores[3]
    assert len(server.requests) == 2
    assert not any("0.05 1" in request.text for request in server.requests)
    assert asyncio.run(hybrid.aselect("q", candidates)) == selection


@pytest.mark.parametrize("candidates", [["0.01 1", "0.05 0"], ["0.05 1", "0.3 0", "0.3 0"]])
def test_nothing_is_asked_when_nothing_is_open(hybrid, server, candidates):
    assert hybrid.select("q", candidates).best == 1
    assert not server.requests


def test_a_failed_judge_does_not_hand_the_win_to_a_covered_fail(hybrid, server):
    server.handler = lambda request: error(400, "no thanks") if "0.4 1" in request.text else "OK"
    selection = hybrid.select("q", ["0.05 1", "0.4 1", "0.6 1"])
    assert selection.best is None
    assert "no thanks" in selection.error


@pytest.mark.parametrize("candidates", [[], "0.5 1"])
def test_candidates_must_be_a_list_of_some(hybrid, candidates):
    with pytest.raises(apv.InputError, match="candidates"):
        hybrid.select("q", candidates)
