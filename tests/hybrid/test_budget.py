import threading

import pytest

import autopyverifier as apv
from tests.fakes import behaviours

OUTPUTS = ["0.8 0.1", "0.45 0.2", "0.95 0.3", "broken 0.4", "0.15 0.5", "0.6 0.6"]
ROWS = [{"output": output, "unpicklable": threading.Lock()} for output in OUTPUTS]


def judged(verdicts):
    return [place for place, verdict in enumerate(verdicts) if verdict.source == "judge"]


@pytest.mark.parametrize(
    ("budget", "places"), [(0, []), (1, [3]), (2, [1, 3]), (3, [1, 3, 5]), (99, [0, 1, 3, 4, 5])]
)
def test_the_budget_goes_to_the_least_certain_rows(hybrid, server, budget, places):
    assert judged(hybrid.verify_many(ROWS, max_calls=budget)) == places
    assert len(server.requests) == len(places)


def test_other_rows_are_marked_as_the_codes_guess(hybrid):
    guess, _, covered, broken, *_ = hybrid.verify_many(ROWS, max_calls=0)
    assert guess[:6] == (True, 0.8, False, guess.reason, "code", None)
    assert guess.reason.startswith("The code's guess")
    assert covered.reason == "The dial."
    assert (broken.score, broken.passed) == (None, None)
    assert "no judge call was left" in broken.error


def test_repeats_count_against_the_budget(hybrid, server):
    thorough = apv.Hybrid(hybrid.verifier, apv.Judge("judge", repeats=2))
    assert judged(thorough.verify_many(ROWS, max_calls=5)) == [1, 3]
    assert len(server.requests) == 4


def test_so_do_samples_from_a_server_without_logprobs(hybrid, server):
    server.behaviour = behaviours.no_logprobs
    assert judged(hybrid.verify_many(ROWS, max_calls=9)) == [1, 3]
    assert len(server.requests) == 8


def test_the_cache_does_not_change_which_rows_are_judged(hybrid, server):
    assert hybrid.verify_many(ROWS, max_calls=2) == hybrid.verify_many(ROWS, max_calls=2)
    assert len(server.requests) == 2


def test_a_negative_budget_is_refused(hybrid):
    with pytest.raises(apv.InputError, match="max_calls"):
        hybrid.verify_many(ROWS, max_calls=-1)
