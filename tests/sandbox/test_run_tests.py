"""`run_tests` has no policy in front of it, so these also test the operating system's layer."""

import platform
import sys

import pytest

from autopyverifier_sandbox import Limits, LoadError, Sandbox, run_tests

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
    assert run("import math; math.pi = 3", ["math.pi == 3"]) == [True]
    assert run("import math", ["math.pi == 3"]) == [False]


def test_files_sockets_and_processes_are_out_of_reach(run, tmp_path):
    kept = tmp_path / "kept"
    kept.write_text("text")
    code = """import os, resource, socket
def refused(action):
    try: action()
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
    assert run(code, [f"refused(lambda: {action})" for action in actions]) == [True] * 8 + [False]
    assert list(tmp_path.iterdir()) == [kept]


def test_a_check_cannot_run_tests_without_end():
    source = f"{SOURCE}\ndef g():\n while True: f('', [])"
    with Sandbox(allow_exec=True) as sandbox:
        assert "too often" in sandbox.load(source, "g")().message
