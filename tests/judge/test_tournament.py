from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.judge import Game, Judge
from autopyverifier.judge._judgement import preference
from autopyverifier.judge._tournament import run_tournament
from tests.fakes import error

CANDIDATES = ["0.3", "0.1", "0.9", "0.5", "0.2", "0.7"]


def tournament(n, **options):
    def play(pairs):
        return [Game(a, b, preference(a / n, b / n)) for a, b in pairs]

    return run_tournament([str(i) for i in range(n)], play, **options)


@given(st.integers(2, 40), st.integers(1, 8), st.integers(0, 99))
def test_comparisons_match_the_formula(n, k, seed):
    selection = tournament(n, pivots=k, seed=seed)
    k = min(k, n)
    assert len(selection.comparisons) == n + k * (n - k) + k * (k - 1) // 2
    assert sorted(selection.ranking) == list(range(n))
    ring = selection.comparisons[:n]
    assert {game.first for game in ring} == {game.second for game in ring} == set(range(n))
    assert n == 2 or len({game[:2] for game in selection.comparisons}) == len(selection.comparisons)


def test_round_robin_plays_every_pair_with_balanced_slots():
    selection = tournament(9, pivots=None)
    assert selection.ranking == tuple(range(8, -1, -1))
    assert Counter(game.first for game in selection.comparisons) == dict.fromkeys(range(9), 4)


def test_the_seed_sets_the_ring():
    assert tournament(9, seed=1) == tournament(9, seed=1) != tournament(9, seed=2)


def test_the_cache_and_the_order_of_candidates_do_not_matter(server):
    cold, warm, off = (Judge("m", cache=c).select("q", CANDIDATES) for c in (True, True, False))
    assert cold == warm == off
    assert cold.best == 2
    assert Judge("m").select("q", CANDIDATES[::-1]).scores == cold.scores[::-1]


def test_equal_candidates_are_judged_once(server):
    judge = Judge("m", cache=False, concurrency=1)
    assert judge.select("q", ["0.5"] * 3).ranking == (0, 1, 2)
    assert not server.requests
    selection = judge.select("q", ["0.1", "0.9", "0.1", "0.9"])
    assert selection.ranking == (1, 3, 0, 2)
    assert len(server.requests) == 2


@pytest.mark.parametrize(("refused", "ranking"), [("0.9", (5, 3, 0, 4, 1)), ("Query", ())])
def test_a_failed_comparison_is_no_draw(server, refused, ranking):
    score = server.handler
    server.handler = lambda r: error(400, "Filtered") if refused in r.text else score(r)
    selection = Judge("m").select("q", CANDIDATES, pivots=None)
    assert selection.ranking == ranking
    assert selection.scores[2] is None
    assert "of 15 comparisons failed" in selection.error
