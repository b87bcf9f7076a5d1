"""Limits the CPU time of each call, at no cost for each call.

A timer ticks as the process uses CPU, and each tick looks at whether the same call is still under
way. Ticks cannot interrupt a long operation in C, so each one also winds a second timer, on whose
expiry the kernel kills the process.
"""

import os
import signal
import time
from types import FrameType

from autopyverifier_sandbox._guards import FILENAME
from autopyverifier_sandbox._wire import EXIT_TIMEOUT

_TICK_SECONDS = 0.02
_GRACE_SECONDS = 0.5


class Timeout(BaseException):
    """Interrupts a call. It is no Exception, so that `except Exception` lets it pass."""


class Clock:
    def __init__(self, position: memoryview) -> None:
        self.available = hasattr(signal, "setitimer")
        # Stays set even if the program swallows the Timeout and returns a value.
        self.expired = False
        self._position = position
        self._call: int | None = None
        self._seconds = self._started = 0.0
        self._last_tick = time.process_time()
        self.allow(1.0)
        if self.available:
            signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
            signal.signal(signal.SIGPROF, self._tick)
            signal.setitimer(signal.ITIMER_PROF, _TICK_SECONDS, _TICK_SECONDS)

    def allow(self, seconds: float) -> None:
        """Start timing afresh, and give each call from now on this much."""
        self._call = None
        self.expired = False
        if seconds != self._seconds:
            self._seconds = seconds
            self._wind()

    def _wind(self) -> None:
        if self.available:
            signal.setitimer(signal.ITIMER_VIRTUAL, self._seconds + _GRACE_SECONDS)

    def _tick(self, signal_number: int, frame: FrameType | None) -> None:
        now = time.process_time()
        self._wind()
        if self._call != self._position[0]:
            self._call = self._position[0]
            # A late tick was held up by this very call, which therefore began before it was due.
            self._started = min(now, self._last_tick + _TICK_SECONDS)
        self._last_tick = now
        overrun = now - self._started - self._seconds
        if overrun > _GRACE_SECONDS:
            os._exit(EXIT_TIMEOUT)
        if overrun > 0 and _in_program(frame):
            self.expired = True
            raise Timeout


def _in_program(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_filename != FILENAME:
        frame = frame.f_back
    return frame is not None
