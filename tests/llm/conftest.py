import threading
import time

import pytest


class Clock:
    """Real time, unless it is stopped, plus every sleep, which is skipped."""

    def __init__(self):
        self.waits, self._skipped, self._lock = [], 0.0, threading.Lock()
        self._read, self._real = threading.local(), time.monotonic

    def stop(self):
        """Only sleeps move it now, so waits are exact however busy the machine is."""
        self._real = lambda: 0.0

    def now(self):
        self._read.last = self._real() + self._skipped
        return self._read.last

    def sleep(self, seconds):
        """Threads that sleep side by side skip the time once."""
        with self._lock:
            self.waits.append(seconds)
            woken = self._read.last + seconds + 1e-9
            self._skipped = max(self._skipped, woken - self._real())


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("autopyverifier.llm._transport.sleep", clock.sleep)
    monkeypatch.setattr("autopyverifier.llm._transport.monotonic", clock.now)
    return clock


@pytest.fixture
def waits(clock):
    """The seconds that the client would have slept."""
    clock.stop()
    return clock.waits
