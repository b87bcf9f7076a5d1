import enum
import itertools
import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier_sandbox import Failure, Limits, LoadError, Sandbox

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def echo(sandbox):
    return sandbox.load("def echo(value): return value", "echo")


@given(JSON)
def test_json_values_make_the_round_trip(echo, value):
    assert repr(echo(value)) == repr(value)


def test_awkward_arguments(echo):
    assert echo("\ud800\0") == "\ud800\0"
    assert echo("é" * 5_000_000) == "é" * 5_000_000
    assert echo(OrderedDict(a=(enum.StrEnum("Word", "yes").yes,))) == {"a": ["yes"]}
    with pytest.raises(TypeError, match="plain data"):
        echo(object())


@pytest.mark.parametrize("value", ["{1}", "float('nan')", "len", "[10**9999]"])
def test_a_result_that_is_not_json_is_a_failure(sandbox, value):
    assert sandbox.load(f"def f(): return {value}", "f")().kind == "type"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "there is no function `f`"),
        ("\n1 / 0", r"ZeroDivisionError: division by zero \(line 2\)"),
        ("while True: pass", "CPU time"),
        ("x = 'x' * 10**9", "memory"),
        ("\0", "null bytes"),
    ],
)
def test_a_source_that_fails_to_load(strict, source, message):
    with pytest.raises(LoadError, match=message):
        strict.load(source, "f")


def test_a_function_is_never_dropped(strict):
    spin = strict.load("def f(n):\n while n: pass\n return n", "f")
    timeout = Failure("timeout", "used more than 0.1 seconds of CPU time")
    assert list(spin.map([(1,), (1,), (1,), (0,)])) == [timeout] * 3 + [0]


def test_the_limit_is_for_each_call_and_not_for_their_sum(strict):
    work = strict.load("def f(): return sum(range(200_000))", "f")
    assert {work() for _ in range(100)} == {sum(range(200_000))}


def test_a_crash_of_the_interpreter_costs_one_call(sandbox):
    source = """def f(depth):
    chain = iter([1])
    for _ in range(depth): chain = map(int, chain)
    return next(chain)"""
    first, crashed, last = sandbox.load(source, "f").map([(1,), (500_000,), (2,)])
    assert (first, crashed.kind, last) == (1, "crash", 1)


def test_map_keeps_order(echo):
    assert list(echo.map((n,) for n in range(20_000))) == list(range(20_000))
    assert list(echo.map([])) == []


def test_map_sends_each_row_as_it_then_is(echo):
    sizes = (3, 50_000, 1, 0, 2)

    def one_list_refilled():
        items = []
        for size in sizes:
            items[:] = map(str, range(size))
            yield ([items, items],)

    assert list(echo.map(one_list_refilled())) == [[list(map(str, range(n)))] * 2 for n in sizes]


def test_map_reads_a_bounded_distance_ahead(echo):
    counter = itertools.count()
    results = echo.map((n,) for n in counter)
    assert list(itertools.islice(results, 100)) == list(range(100))
    for _ in range(500):  # Time for a reader without a bound to run away.
        echo(0)
    assert next(counter) < 10_000
    results.close()


def test_map_answers_while_its_input_is_waiting(echo):
    answered = threading.Semaphore(0)

    def bursts():
        for size in (1, 300, 2):
            yield from [(size,)] * size
            assert all(answered.acquire(timeout=120) for _ in range(size))

    assert len([answered.release() for _ in echo.map(bursts())]) == 303


def test_map_raises_its_inputs_error_after_the_rows_before_it(echo):
    results = echo.map((10 // n,) for n in (1, 2, 0, 5))
    assert [next(results), next(results)] == [10, 5]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_threads_get_their_own_answers(echo):
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(echo, range(600))) == list(range(600))


def test_the_hash_seed_is_fixed(sandbox):
    source = "def f(): return hash('text')"
    with Sandbox() as same, Sandbox(hash_seed=1) as other:
        assert same.load(source, "f")() == sandbox.load(source, "f")() != other.load(source, "f")()


def test_a_closed_sandbox_says_so():
    with Sandbox() as sandbox:
        function = sandbox.load("def f(): pass", "f")
    sandbox.close()
    with pytest.raises(RuntimeError, match="closed"):
        function()
    with pytest.raises(RuntimeError, match="closed"):
        list(function.map([()]))


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="seconds must be"):
        Limits(seconds=0)
    with pytest.raises(ValueError, match="workers must be"):
        Sandbox(workers=0)
