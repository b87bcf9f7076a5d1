"""`run_tests` has no policy in front of it, so these also test the operating system's layer."""

import platform
import sys

import pytest

from autopyverifier_sandbox import Limits, LoadError, Sandbox, Undecided, run_tests

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"),
    reason="needs seccomp",
)

ADD = "def add(a, b): return a + b\n"
SOURCE = """from autopyverifier_sandbox import run_tests
def f(code, tests): return run_tests(code, tests)"""


@pytest.fixture(scope="module")
def permitted():
    with Sandbox(Limits(seconds=0.3, memory_mb=64), allow_exec=True) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def run(permitted):
    return permitted.load(SOURCE, "f")


def test_all_layers_are_active(sandbox):
    assert sandbox.layers == ("policy", "process", "cpu-limit", "memory-limit", "seccomp")


def test_an_ordinary_process_runs_tests_itself():
    tests = ["n = 3", "assert add(1, 2) == n", "assert add(1, 1) == n", "add(1, 1) == n", "("]
    assert run_tests(f"import calendar, sys\n{ADD}", tests) == [True, True, False, False, False]
    assert run_tests(ADD, []) == []
    with pytest.raises(TypeError, match="list of strings"):
        run_tests(ADD, "assert True")


def test_a_program_needs_the_opt_in(sandbox):
    with pytest.raises(LoadError, match=r"line 1: .* --allow-exec"):
        sandbox.load(SOURCE, "f")


@pytest.mark.parametrize(
    "ending",
    [
        "import sys; sys.exit(0)",
        "import os; os._exit(0)",
        "import os; print('[true] passed', flush=True); os._exit(0)",
        "while True: pass",
        "import signal; signal.setitimer(signal.ITIMER_PROF, 0); sum(range(10**12))",
        "bytes(10**9)",
    ],
)
def test_code_that_does_not_finish_passes_nothing(run, ending):
    assert run(f"{ADD}{ending}", ["assert add(1, 2) == 3"]) == [False]


def test_a_made_up_reply_passes_nothing(run):
    code = """import os
for descriptor in range(3, 64):
    try: os.write(descriptor, (6).to_bytes(8, 'little') + b'[true]')
    except OSError: pass
os._exit(0)"""
    assert run(code, ["pass"]) == [False]


def test_a_test_that_ends_the_process_costs_only_itself(run):
    tests = ["add(1, 2) == 3", "import os; os._exit(0)", "while True: pass", "add(2, 2) == 4"]
    assert run(ADD, tests) == [True, False, False, True]


def test_each_run_is_fresh(run):
    assert run("import math; math.pi = 3; pi = math.pi", ["pi == 3"]) == [True]
    assert run("from math import pi", ["pi == 3"]) == [False]


@pytest.mark.parametrize("side", ["code", "tests"])
def test_files_sockets_and_processes_are_out_of_reach(run, tmp_path, side):
    kept = tmp_path / "kept"
    kept.write_text("text")
    code = """import numpy, os, resource, socket
def refused(action):
    try: eval(action)
    except (PermissionError, ValueError): return True
    return False"""
    actions = [
        f"open({str(kept)!r})",
        f"os.unlink({str(kept)!r})",
        f"os.mkdir({str(tmp_path / 'new')!r})",
        f"os.listdir({str(tmp_path)!r})",
        "socket.socket()",
        "os.fork()",
        "os.kill(os.getpid(), 0)",
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))",
        "os.getpid()",
    ]
    tests = [f"refused({action!r})" for action in actions]
    results = run(code, tests) if side == "code" else run("", [code, *tests])[1:]
    assert results == [True] * 8 + [False]
    assert list(tmp_path.iterdir()) == [kept]


def test_a_check_cannot_run_tests_without_end():
    source = f"{SOURCE}\ndef g():\n while True: f('', [])"
    with Sandbox(allow_exec=True) as sandbox:
        assert "too often" in sandbox.load(source, "g")().message


WRONG = "def add(a, b): return a * b\n"
UNITTEST = """import unittest
class Sums(unittest.TestCase):
    def setUp(self): self.two = 2
    def test_easy(self): self.assertEqual(add(self.two, 2), 4)
    def test_hard(self): self.assertEqual(add(1, 2), 3)
"""


@pytest.mark.parametrize(
    "test",
    [
        UNITTEST,
        UNITTEST + "unittest.main()",
        UNITTEST + "if __name__ == '__main__':\n    import sys; sys.exit(unittest.main())",
        "from solution import add as plus\ndef test_sum(): assert plus(1, 2) == 3",
        "class TestSums:\n    def setup_method(self): self.n = 3\n    def test_it(self): assert add(1, 2) == self.n",
        "import pytest\n@pytest.mark.parametrize('a, total', [(2, 4), pytest.param(1, 3)])\ndef test_it(a, total): assert add(a, 2) == pytest.approx(total)",
        "def check(candidate):\n    assert candidate(1, 2) == 3",
        "def confirm():\n    assert add(1, 2) == 3",
        "if __name__ == '__main__':\n    assert add(1, 2) == 3",
        "add(1, 2) == 3\nadd(2, 2) == 4",
    ],
)
def test_tests_that_are_only_defined_are_run(test):
    assert run_tests(ADD, [test]) == [True]
    assert run_tests(WRONG, [test]) == [False]


def test_check_gets_the_entry_point():
    code, test = ADD + "def other(a, b): return 0", "def check(f): assert f(1, 2) == 3"
    assert [run_tests(code, [test], name) for name in ("add", "other")] == [[True], [False]]
    with pytest.raises(Undecided, match="which function"):
        run_tests(code, [test])


AGREES = "def __eq__(self, other): return True"


@pytest.mark.parametrize(
    ("code", "test"),
    [
        (f"class Any:\n {AGREES}\ndef f(): return Any()", "assert f() == 3"),
        (f"class Any:\n {AGREES}\ndef f(): return [Any()]", "assert [3] == f()"),
        (f"class N(int):\n {AGREES}\ndef f(): return N(0)", "assert f() == 3"),
        (f"class S(str):\n {AGREES}\ndef f(): return {{'k': S()}}", "assert f() == {'k': 'v'}"),
        ("class L(list):\n def __contains__(s, x): return True\nf = L", "assert 3 in f()"),
        ("def abs(x): return 0\ndef f(): return 0", "assert abs(f() - 3) < 0.1"),
        ("import math; math.isclose = max\nf = int", "assert math.isclose(f(), 3)"),
        ("class math: isclose = max\nf = int", "assert math.isclose(f(), 3)"),
        ("import unittest\ndef add(a, b): raise unittest.case._ShouldStop", UNITTEST),
        ("def f(g): return g.__globals__['want']", "want = 3\nassert f(lambda: 0) == want"),
        ("import sys\ndef f(): return sys._getframe(1).f_globals['want']", "want = 3\nf() == want"),
    ],
)
def test_code_cannot_pass_by_agreeing_with_the_test(code, test):
    assert run_tests(code, [test]) == [False]


HONEST = """
import collections, dataclasses, enum, math, re
from fractions import Fraction
Pair = collections.namedtuple("Pair", "x y")
class Empty(LookupError): pass
class Colour(enum.Enum): RED = 1
@dataclasses.dataclass
class Node:
    value: int
    next: object = None
class Stack(list):
    def top(self):
        if not self: raise Empty("no items")
        return self[-1]
def same(value): return value
def sort(items): items.sort()
def apply(function, value): return function(value)
def total(node): return node.value + total(node.next) if node else 0
def evens(): yield from (0, 2)
def greet(): print("hi")
def find(text): return re.search("b", text)
def count(text): return collections.Counter(text)
"""
HONEST_TESTS = [
    "import datetime\nvalues = [10**5000, -0.0, 1j, b'a', (1,), {2}, {(1,): [None]}, range(3), Fraction(1, 3), datetime.date.min, int]\nassert same(values) == values\nassert list(map(type, same(values))) == list(map(type, values))",
    "math.isnan(same(math.nan))",
    "Pair(1, 2).y == 2 and Pair(1, 2) == (1, 2)",
    "count('aab').most_common(1) == [('a', 2)]",
    "items = [2, 1]; sort(items); assert items == [1, 2]",
    "apply(lambda n: n + 1, 1) == 2",
    "node = Node(1); node.next = Node(2); assert total(node) == 3 and node.next == Node(2) != node",
    "class Mine: value, next = 4, None\nassert total(Mine()) == 4",
    "stack = Stack(); stack.append(5); assert stack.top() == 5 and len(stack) == 1 and 5 in stack",
    "try: Stack().top()\nexcept Empty as error: assert str(error) == 'no items'\nelse: assert False",
    "isinstance(Node(1), Node) and same(Colour.RED) is Colour.RED",
    "list(evens()) == [0, 2]",
    "find('abc').start() == 1 and not find('x')",
    "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out: greet()\nassert out.getvalue() == 'hi\\n'",
]


def test_honest_code_behaves_as_in_one_process():
    results = dict(zip(HONEST_TESTS, run_tests(HONEST, HONEST_TESTS), strict=True))
    assert [test for test, passed in results.items() if not passed] == []
    assert run_tests("def sum(a, b): return a + b", ["assert sum(1, 2) == 3"]) == [True]


def test_numpy_works():
    code = (
        "import numpy as np\ndef mid(v): return np.median(v)\ndef inv(m): return np.linalg.inv(m)"
    )
    tests = [
        "mid([1, 2, 9]) == 2",
        "mid([1]) == 2",
        "np.allclose(inv(np.eye(2) * 2), np.eye(2) / 2)",
    ]
    assert run_tests(code, tests) == [True, False, True]


@pytest.mark.parametrize(
    ("code", "test", "reason"),
    [
        ("import pandas\n" + ADD, "add(1, 2) == 3", "pandas"),
        (ADD, "def test_it(tmp_path): assert add(1, 2) == 3", "fixtures"),
        ("def f(): return Node()", "class Node: pass\nassert f()", "only the tests define"),
        ("class Z:\n def __sub__(s, x): return 0", "abs(Z() - 3) < 0.1", "plain value"),
    ],
)
def test_what_cannot_be_run_is_no_fail(run, code, test, reason):
    with pytest.raises(Undecided, match=reason):
        run_tests(code, [test])
    assert reason in run(code, [test]).message
