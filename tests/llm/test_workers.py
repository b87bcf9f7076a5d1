import itertools
import threading

import pytest

from autopyverifier.llm import in_order, map_in_order
from autopyverifier.llm._workers import AHEAD, WINDOW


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


def test_a_slow_job_holds_back_a_bounded_number_of_rows():
    read, full = [0], threading.Event()

    def items():
        yield lambda: full.wait(120) and "slow"
        for read[0] in range(1, 3 * WINDOW):
            if read[0] == WINDOW:
                full.set()
            yield read[0]

    results = in_order(items(), 2)
    assert next(results) == "slow"
    for expected, result in zip(range(1, 3 * WINDOW), results, strict=True):
        assert result == expected
        assert read[0] <= expected + WINDOW + 1


def test_a_result_comes_out_while_the_source_waits():
    answered = threading.Event()

    def items():
        yield lambda: "first"
        yield answered.wait(120)

    results = in_order(items(), 2)
    assert next(results) == "first"
    answered.set()
    assert list(results) == [True]


def test_results_before_a_broken_source_are_kept():
    def items():
        yield lambda: 1
        yield 2
        raise ValueError("line 3")

    results = in_order(items(), 2)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ValueError, match="line 3"):
        next(results)


def test_a_reader_who_stops_is_not_charged_for_the_rest():
    calls, released = itertools.count(), threading.Event()

    def items():
        try:
            while True:
                yield lambda: next(calls)
        finally:
            released.set()

    results = in_order(items(), 1)
    assert next(results) == 0
    results.close()
    assert released.wait(120)
    assert next(calls) <= 10
