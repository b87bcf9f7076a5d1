"""The fork server: a warm interpreter that forks a fresh process whenever the host asks.

It never sees a program or a row. For each child it holds a leash, a socket to the host. When the
host lets go of that, or dies, the server kills the child, reaps it and reports how it ended.
"""

import gc
import mmap
import os
import pickle
import selectors
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from autopyverifier_sandbox._confine import die_with_parent
from autopyverifier_sandbox._tester import serve_code, serve_tests
from autopyverifier_sandbox._wire import EXIT_MEMORY, POSITION_BYTES, Channel
from autopyverifier_sandbox._worker import serve_program

_ROLES: dict[str, Callable[..., None]] = {
    "program": serve_program,
    "code": serve_code,
    "tests": serve_tests,
}


def main() -> NoReturn:
    # Until now a failure to start was shown on the host's standard error.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 2)
    gc.freeze()  # Or the collector would touch, and so copy, every page in every child.
    if sys.platform == "win32":
        _work_without_fork()
    else:
        # Both are inherited from the host, which may have changed them.
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        control = socket.socket(fileno=os.dup(0))
        os.dup2(nowhere, 0)
        _serve_forks(control)
    os._exit(0)


def _serve_forks(control: socket.socket) -> None:
    host = os.getppid()
    children: dict[socket.socket, int] = {}
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    try:
        while os.getppid() == host:
            ready = {key.fileobj for key, _ in selector.select(timeout=1)}
            for leash in [leash for leash in children if leash in ready]:
                selector.unregister(leash)
                _reap(leash, children.pop(leash))
            if control in ready:
                message, descriptors, _, _ = socket.recv_fds(control, 1, 3)
                if not message:
                    return
                leash = socket.socket(fileno=descriptors[0])
                children[leash] = _fork(*descriptors[1:], others=[control, leash, *children])
                selector.register(leash, selectors.EVENT_READ)
                control.sendall(b"+")
    finally:
        for leash, pid in children.items():
            _reap(leash, pid)


def _fork(connection: int, shared: int, *, others: list[socket.socket]) -> int:
    server = os.getpid()
    pid = os.fork()
    if pid == 0:
        try:
            die_with_parent(server)
            for other in others:
                other.close()
            memory = mmap.mmap(shared, POSITION_BYTES)
            os.close(shared)
            _work(socket.socket(fileno=connection), memory)
        finally:
            os._exit(1)
    os.close(connection)
    os.close(shared)
    return pid


def _reap(leash: socket.socket, pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with leash, suppress(OSError):
        leash.sendall(str(status).encode())


def _work(connection: socket.socket, memory: mmap.mmap) -> NoReturn:
    try:
        channel = Channel(connection)
        role, *arguments = pickle.loads(channel.receive())
        _ROLES[role](channel, memoryview(memory).cast("q"), *arguments)
    except MemoryError:
        os._exit(EXIT_MEMORY)
    finally:
        os._exit(1)


if sys.platform == "win32":

    def _work_without_fork() -> None:
        share, tag = pickle.load(sys.stdin.buffer)
        connection = socket.fromshare(share)
        connection.sendall(b"+")
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=_exit_with_host, daemon=True).start()
        _work(connection, mmap.mmap(-1, POSITION_BYTES, tag))

    def _exit_with_host() -> None:
        os.read(0, 1)
        os._exit(1)
