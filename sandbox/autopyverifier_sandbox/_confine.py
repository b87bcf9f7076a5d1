"""The operating system's layers: resource limits and, on Linux, a seccomp allowlist."""

import math
import os
import signal
import struct
import sys
from contextlib import suppress

if sys.platform != "win32":
    import resource

try:
    import ctypes

    _libc = ctypes.CDLL(None) if sys.platform == "linux" else None
except (ImportError, OSError):  # Python can be built without ctypes.
    _libc = None

# For each machine: its audit architecture, and its column in the table of system calls.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
# Compute, keep time, and use descriptors that are already open. Nothing here makes a new one.
_ALLOWED = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "recvfrom": (45, 207),
    "sendto": (44, 206),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "madvise": (28, 233),
    "brk": (12, 214),
    "futex": (202, 98),
    "rt_sigreturn": (15, 139),
    "rt_sigprocmask": (14, 135),
    "restart_syscall": (219, 128),
    "setitimer": (38, 103),
    "clock_gettime": (228, 113),
    "gettimeofday": (96, 169),
    "getrandom": (318, 278),
    "getpid": (39, 172),
    "exit": (60, 93),
    "exit_group": (231, 94),
}
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET = 0, 4
_ALLOW, _KILL, _REFUSE = 0x7FFF0000, 0x80000000, 0x00050001  # _REFUSE makes the call give EPERM.


def die_with_parent(parent: int) -> None:
    """Have Linux kill this process if its parent dies first."""
    if _libc:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def confine(memory_mb: int, cpu_seconds: float | None = None) -> list[str]:
    """Lock this process down for good, and name the layers that took effect."""
    layers = []
    if cpu_seconds is not None:
        _lower(resource.RLIMIT_CPU, math.ceil(cpu_seconds) + 1)
    if _limit_resources(memory_mb):
        layers.append("memory-limit")
    if _filter_calls():
        layers.append("seccomp")
    return layers


def _limit_resources(memory_mb: int) -> bool:
    if sys.platform == "win32":
        return False
    for limit in (resource.RLIMIT_CORE, resource.RLIMIT_FSIZE, resource.RLIMIT_NPROC):
        _lower(limit, 0)
    return _lower(resource.RLIMIT_AS, _address_space() + math.ceil(memory_mb * 2**20))


def _lower(limit: int, value: int) -> bool:
    current = resource.getrlimit(limit)[0]
    if current != resource.RLIM_INFINITY:
        value = min(value, current)
    try:
        resource.setrlimit(limit, (value, value))
    except (ValueError, OSError, OverflowError):  # macOS refuses most memory limits.
        return False
    return True


def _address_space() -> int:
    """What the interpreter has mapped already, which is not the program's to pay for."""
    with suppress(OSError), open("/proc/self/statm", "rb") as file:  # noqa: PTH123
        return int(file.read().split()[0]) * resource.getpagesize()
    return 0


def _filter_calls() -> bool:
    if not _libc or os.uname().machine not in _MACHINES or sys.maxsize < 2**32:
        return False
    if _count_threads() > 1:  # The filter would hold for this thread alone.
        return False
    instructions = _build_filter(os.uname().machine)
    buffer = ctypes.create_string_buffer(instructions)
    header = struct.pack("HP", len(instructions) // 8, ctypes.addressof(buffer))
    program = ctypes.create_string_buffer(header)
    return _prctl(_PR_SET_NO_NEW_PRIVS, 1) and _prctl(
        _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program)
    )


def _count_threads() -> int:
    with suppress(OSError):
        return len(os.listdir("/proc/self/task"))  # noqa: PTH208
    return 1


def _build_filter(machine: str) -> bytes:
    """A BPF program that refuses every system call but those allowed."""
    architecture, column = _MACHINES[machine]
    instructions = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_JUMP_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, _KILL),  # Another architecture gives the numbers other meanings.
        (_LOAD, 0, 0, _NUMBER_OFFSET),
    ]
    for numbers in _ALLOWED.values():
        instructions += [(_JUMP_IF_EQUAL, 0, 1, numbers[column]), (_RETURN, 0, 0, _ALLOW)]
    instructions.append((_RETURN, 0, 0, _REFUSE))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in instructions)


def _prctl(option: int, first: int, second: int = 0) -> bool:
    assert _libc
    return bool(_libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))) == 0)
