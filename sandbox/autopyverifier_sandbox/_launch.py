"""The host's side of starting, talking to and ending confined processes."""

import importlib.util
import json
import mmap
import os
import pickle
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autopyverifier_sandbox._wire import NO_CALL, NO_SIGPIPE, POSITION_BYTES, Channel

_BOOTSTRAP = (
    "import sys; sys.path += sys.argv[1:]; from autopyverifier_sandbox._server import main; main()"
)
# What an interpreter may need in order to start. Nothing else is inherited, so no key is.
_INHERITED = (
    "DYLD_LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONHOME",
    "PYTHONPYCACHEPREFIX",
    "SYSTEMROOT",
    "TZ",
)
START_SECONDS = 120.0
_POLL_SECONDS = 0.5
_MAX_REPLY_BYTES = 1 << 30
_EXIT_SECONDS = 30

_sockets: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()
_launchers: "weakref.WeakSet[Launcher]" = weakref.WeakSet()


class Lost(Exception):
    """A process ended, stalled or broke the protocol instead of replying."""

    def __init__(self, status: int | None, stalled: bool) -> None:
        self.status = status
        self.stalled = stalled
        self.position = NO_CALL

    @property
    def killed(self) -> bool:
        """Whether it looks as if something outside, not the code it ran, ended the process."""
        return not self.stalled and self.status in (None, -9, -15)


class Process:
    """One confined process, used by one thread at a time."""

    def __init__(
        self, connection: socket.socket, memory: mmap.mmap, end: Callable[[], int | None]
    ) -> None:
        connection.settimeout(_POLL_SECONDS)
        self._connection = connection
        self._channel = Channel(connection, _MAX_REPLY_BYTES)
        self._position = memoryview(memory).cast("q")
        self._end = weakref.finalize(self, _end_process, connection, end)

    @property
    def position(self) -> int:
        """The index in its batch of the last call begun. It outlives the process."""
        return self._position[0]

    def ask(self, request: object, patience: float, *, resume: bool = False) -> Any:
        """Send a request and wait for the reply, for `patience` seconds without progress."""
        if not resume:
            self._position[0] = NO_CALL
        try:
            self._send(pickle.dumps(request, pickle.HIGHEST_PROTOCOL), patience)
            return json.loads(self._receive(patience).decode())
        except (OSError, EOFError, ValueError, RecursionError) as error:
            raise Lost(self.end(), stalled=isinstance(error, TimeoutError)) from None

    def end(self) -> int | None:
        """Kill the process, wait until it is gone, and return its exit status if that is known."""
        return self._end()

    def _send(self, payload: bytes, patience: float) -> None:
        self._connection.settimeout(patience)
        self._channel.send(payload)
        self._connection.settimeout(_POLL_SECONDS)

    def _receive(self, patience: float) -> bytearray:
        # Counting waits, and not reading a clock, leaves out time for which the host was suspended.
        furthest, waited = NO_CALL, 0.0
        while True:
            try:
                return self._channel.receive()
            except TimeoutError:
                waited += _POLL_SECONDS
                if self.position > furthest:
                    furthest, waited = self.position, 0.0
                if waited >= patience:
                    raise


class Launcher:
    """Starts fresh processes cheaply, by having one warm server fork them."""

    def __init__(self, hash_seed: int) -> None:
        self._environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._environment["PYTHONHASHSEED"] = str(hash_seed)
        self._lock = threading.RLock()
        self._processes: weakref.WeakSet[Process] = weakref.WeakSet()
        self._server: _Server | None = None
        self._closed = False
        _launchers.add(self)

    def start(self) -> Process:
        with self._lock:
            if self._closed:
                raise RuntimeError("the sandbox is closed")
            process = self._fork() if hasattr(os, "fork") else _spawn(self._environment)
            self._processes.add(process)
            return process

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in list(self._processes):
                process.end()
            if self._server:
                self._server.end()

    def _fork(self) -> Process:
        for _ in range(2):  # The server may have been killed from outside.
            self._server = self._server or _Server(self._environment)
            with suppress(ConnectionError, TimeoutError):
                return self._server.fork()
            self._server.end()
            self._server = None
        raise RuntimeError(f"the sandbox could not start {sys.executable}; see standard error")

    def disown(self) -> None:
        """In a fork of the host, forget the processes that belong to the original."""
        self._lock = threading.RLock()
        self._processes = weakref.WeakSet()
        if self._server:
            self._server.interpreter.returncode = 0
            self._server = None


class _Server:
    """The host's handle on the fork server."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._control, theirs = _socket_pair()
        self._control.settimeout(START_SECONDS)
        with theirs:
            self.interpreter = _start_interpreter(environment, theirs.fileno())
        self.end = weakref.finalize(self, _end_server, self._control, self.interpreter)

    def fork(self) -> Process:
        connection, their_connection = _socket_pair()
        leash, their_leash = _socket_pair()
        shared = _anonymous_file()
        try:
            os.ftruncate(shared, POSITION_BYTES)
            process = Process(connection, mmap.mmap(shared, POSITION_BYTES), lambda: _pull(leash))
            descriptors = [their_leash.fileno(), their_connection.fileno(), shared]
            rights = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
            ancillary = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, rights)]
            self._control.sendmsg([b"+"], ancillary, NO_SIGPIPE)
            # macOS can lose descriptors that are closed before they have been received.
            if not self._control.recv(1):
                raise ConnectionError
        finally:
            their_connection.close()
            their_leash.close()
            os.close(shared)
        return process


def _spawn(environment: dict[str, str]) -> Process:
    """Without fork, each worker is a new interpreter, told over its input how to reach the host."""
    if sys.platform != "win32":
        raise RuntimeError(f"the sandbox cannot start processes on {sys.platform}")
    connection, theirs = _socket_pair()
    tag = f"autopyverifier-{os.urandom(16).hex()}"
    memory = mmap.mmap(-1, POSITION_BYTES, tag)
    interpreter = _start_interpreter(environment, subprocess.PIPE)
    assert interpreter.stdin

    def end() -> int:
        interpreter.kill()
        interpreter.communicate()
        return interpreter.returncode

    process = Process(connection, memory, end)
    with theirs:
        pickle.dump((theirs.share(interpreter.pid), tag), interpreter.stdin)
        interpreter.stdin.flush()
        _await_greeting(connection, interpreter)  # It now holds its end, so this copy can close.
    return process


def _await_greeting(connection: socket.socket, interpreter: "subprocess.Popen[bytes]") -> None:
    """The host still holds the other end, so a worker that died would never end a plain wait."""
    connection.settimeout(_POLL_SECONDS)
    for _ in range(round(START_SECONDS / _POLL_SECONDS)):
        with suppress(TimeoutError):
            connection.recv(1)
            return
        if interpreter.poll() is not None:
            break
    interpreter.kill()
    raise RuntimeError(f"the sandbox could not start {sys.executable}; see standard error")


def _start_interpreter(environment: dict[str, str], stdin: int) -> "subprocess.Popen[bytes]":
    # On Windows a virtual environment's python.exe only starts the real one, under another pid.
    windows = sys.platform == "win32"
    python = getattr(sys, "_base_executable", sys.executable) if windows else sys.executable
    folders = [_folder_of("autopyverifier_sandbox"), _folder_of("RestrictedPython")]
    return subprocess.Popen(
        [python, "-S", "-P", "-X", "utf8", "-c", _BOOTSTRAP, *folders],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,  # Ctrl-C is for the host, which then ends its workers.
    )


def _folder_of(package: str) -> str:
    """The entry of sys.path that provides a package, found without importing it."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise RuntimeError(f"the sandbox needs {package}: pip install {package}")
    return spec.origin.rsplit(os.sep, 2)[0]


def _anonymous_file() -> int:
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):  # Missing from some builds and kernels.
            return os.memfd_create("position")
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    for end in pair:
        _sockets.add(end)
        end.setblocking(True)  # Whatever socket.setdefaulttimeout says.
    return pair


def _pull(leash: socket.socket) -> int | None:
    """Have the server kill and reap the process on this leash, and report its exit status."""
    with leash, suppress(OSError, ValueError):
        leash.shutdown(socket.SHUT_WR)
        leash.settimeout(_EXIT_SECONDS)
        return int(leash.recv(16))
    return None


def _end_process(connection: socket.socket, end: Callable[[], int | None]) -> int | None:
    with connection:
        return end()


def _end_server(control: socket.socket, interpreter: "subprocess.Popen[bytes]") -> None:
    with control, suppress(OSError):
        control.shutdown(socket.SHUT_WR)
    try:
        interpreter.wait(_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        interpreter.kill()
        interpreter.wait()


def _after_fork() -> None:
    for inherited in list(_sockets):
        inherited.close()
    for launcher in list(_launchers):
        launcher.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
