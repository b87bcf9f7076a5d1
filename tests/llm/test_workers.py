import itertools
import threading

import pytest

from autopyverifier.llm import map_in_order
from autopyverifier.llm._workers import AHEAD


def test_results_keep_their_order_when_the_first_is_slowest():
    last_done = threading.Event()

    def work(item):
        assert item or last_done.wait(60)
        if item == 5:
            last_done.set()
        return item

    assert list(map_in_order(work, range(6), 2)) == list(range(6))


def test_an_endless_input_is_read_only_a_little_ahead():
    source = itertools.count()
    assert list(itertools.islice(map_in_order(str, source, 3), 50))[-1] == "49"
    assert next(source) <= 51 + 3 * AHEAD  # One more waits for a place.


def test_results_before_a_bad_item_are_not_lost():
    results = []
    with pytest.raises(ValueError, match="x"):
        results.extend(map_in_order(abs, map(int, "123x"), 4))
    assert results == [1, 2, 3]
