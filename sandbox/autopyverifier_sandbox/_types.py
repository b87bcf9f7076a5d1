"""The values that callers give to the sandbox and get back."""

import math
import sys
from dataclasses import dataclass

NO_OS_LAYER = (
    "running an output's code needs seccomp (Linux on x86-64 or ARM64), which is not available here"
)


@dataclass(frozen=True)
class Limits:
    """What untrusted code may use.

    `seconds` is CPU time for one call, so a busy machine gives the same results as an idle one.
    `memory_mb` is for one worker. `run_checks` drops a check after `max_timeouts` timeouts.
    """

    seconds: float = 2.0
    memory_mb: int = 1024
    max_timeouts: int = 3

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < math.inf:
                raise ValueError(f"{name} must be a finite number above 0, not {value!r}")


@dataclass(frozen=True)
class Failure:
    """Stands where a value would have been, and says why there is none.

    `kind` is "error", "timeout", "memory", "type", "crash", "dropped" or "load".
    """

    kind: str
    message: str


@dataclass(frozen=True)
class Program:
    """Source text, and the names of the top-level functions in it to call."""

    source: str
    functions: tuple[str, ...]


class LoadError(Exception):
    """The source was refused, or failed while its top level ran."""


class Undecided(RuntimeError):
    """No test failed, but one could not be run here, as when the code needs a missing package."""


def wall_seconds(limits: Limits) -> float:
    """Seconds by the wall clock after which a call is killed, whatever CPU time it used."""
    if sys.platform == "win32":  # There is no CPU timer, so this is the only limit.
        return 2 * limits.seconds
    return 30 + 30 * limits.seconds


def timed_out(seconds: float) -> Failure:
    return Failure("timeout", f"used more than {seconds:g} seconds of CPU time")


def out_of_memory(limits: Limits) -> Failure:
    return Failure("memory", f"needed more than {limits.memory_mb} MB of memory")
