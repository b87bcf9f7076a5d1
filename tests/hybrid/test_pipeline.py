import itertools
import threading

import pytest

from autopyverifier.hybrid._pipeline import WINDOW, in_order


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
