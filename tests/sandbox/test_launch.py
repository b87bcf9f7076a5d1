"""Processes: how many start, what they inherit, and that none is left. A host for each test."""

import os
import platform
import signal
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from autopyverifier_sandbox._launch import _await_greeting

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import os, signal, sys, threading, time
from autopyverifier_sandbox import *

def parent_of(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return int(file.read().rpartition(")")[2].split()[1])
    except OSError:
        return None

def children(pid):
    return [int(p) for p in os.listdir("/proc") if p.isdigit() and parent_of(p) == pid]

def when_busy(pid):
    while True:
        with open(f"/proc/{pid}/stat") as file:
            if int(file.read().rpartition(")")[2].split()[11]) > 3:
                return
        time.sleep(0.01)

sandbox = Sandbox(Limits(seconds=600), workers=2)
assert not children(os.getpid())
total = sandbox.load("def f(n): return sum(range(n))", "f")
[server] = children(os.getpid())
[worker] = children(server)
"""


def command(script):
    return [sys.executable, "-X", "dev", "-c", PRELUDE + textwrap.dedent(script)]


def run_host(script, **environment):
    done = subprocess.run(
        command(script), capture_output=True, text=True, timeout=300, env=os.environ | environment
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_lone_caller_has_one_worker_a_light_host_and_shares_no_key():
    script = """
        assert [total(4) for _ in range(50)] == [6] * 50
        assert children(server) == [worker]
        assert not {"RestrictedPython", "numpy", "decimal"} & set(sys.modules)
        with open(f"/proc/{worker}/environ") as file:
            print(file.read())
        del total
        assert not children(server)
        sandbox.close()
        assert not children(os.getpid())
    """
    environment = run_host(script, OPENAI_API_KEY="made-up-for-this-test")
    assert "PYTHONHASHSEED=0" in environment
    assert "made-up" not in environment


def test_processes_killed_from_outside_are_replaced():
    run_host("""
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        threading.Thread(target=lambda: (when_busy(worker), os.kill(worker, 9))).start()
        assert total(3 * 10**7) == 449999985000000
        [replacement] = children(server)
        assert replacement != worker
        os.kill(replacement, signal.SIGKILL)
        assert total(4) == 6
        os.kill(server, signal.SIGKILL)
        assert list(total.map([(4,)] * 99)) == [6] * 99
        assert sandbox.load("def f(): return 1", "f")() == 1
    """)


def test_a_worker_that_stalls_without_using_cpu_is_stopped():
    run_host("""
        from autopyverifier_sandbox import _runner
        patient, _runner.wall_seconds = _runner.wall_seconds, lambda limits: 0.5
        os.kill(worker, signal.SIGSTOP)
        total(4)
        _runner.wall_seconds = patient
        assert worker not in children(server)
        assert total(4) == 6
    """)


def test_a_fork_of_the_host_gets_workers_of_its_own():
    run_host("""
        if os.fork() == 0:
            assert [total(n) for n in range(200)] == [sum(range(n)) for n in range(200)]
            assert len(children(os.getpid())) == 1
            sandbox.close()
            sys.exit(0)
        assert [total(5) for _ in range(200)] == [10] * 200
        assert os.wait()[1] == 0
        assert total(4) == 6 and children(server) == [worker]
    """)


def test_ctrl_c_ends_the_call_and_leaves_the_function_usable():
    run_host("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=lambda: (when_busy(worker), os.kill(os.getpid(), 2))).start()
        try:
            total(10**12)
        except KeyboardInterrupt:
            assert not children(server)
        assert total(4) == 6
    """)


def test_nothing_outlives_a_host_that_is_killed():
    script = """
        threading.Thread(target=total, args=(10**12,)).start()
        when_busy(worker)
        print(server, worker, flush=True)
    """
    with subprocess.Popen(command(script), stdout=subprocess.PIPE) as host:
        pids = host.stdout.readline().decode().split()
        host.send_signal(signal.SIGKILL)
    assert len(pids) == 2
    for _ in range(1200):
        if not any(map(is_alive, pids)):
            return
        time.sleep(0.1)
    pytest.fail(f"still alive: {pids}")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a 32-bit personality")
def test_without_seccomp_checks_still_run_and_an_outputs_code_does_not():
    run_host("""
        import ctypes
        ctypes.CDLL(None).personality(8)  # Report a 32-bit machine, for which there is no filter.
        plain = Sandbox(allow_exec=True)
        assert plain.layers == ("policy", "process", "cpu-limit", "memory-limit")
        assert plain.load("def f(): return 1", "f")() == 1
        source = "from autopyverifier_sandbox import run_tests"
        for attempt in (lambda: plain.load(source, "run_tests"), lambda: run_tests("", ["pass"])):
            try:
                attempt()
            except (LoadError, RuntimeError) as error:
                assert "needs seccomp" in str(error)
            else:
                sys.exit("it ran")
    """)


def test_an_interpreter_that_cannot_start_is_no_fault_of_the_program():
    output = run_host("""
        sys.executable = "/bin/false"
        try:
            Sandbox().run_checks([Program("", ())], [])
        except RuntimeError as error:
            print(error)
    """)
    assert "could not start /bin/false" in output


def test_waiting_for_a_worker_that_died_ends():
    ours, theirs = socket.socketpair()
    interpreter = subprocess.Popen([sys.executable, "-S", "-c", ""])
    with ours, theirs, pytest.raises(RuntimeError, match="could not start"):
        _await_greeting(ours, interpreter)
