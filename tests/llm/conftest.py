import threading
import time

import pytest


class Clock:
    """Real time, plus every sleep, which is skipped."""

    def __init__(self):
        self.waits, self._skipped, self._lock = [], 0.0, threading.Lock()
        self._read = threading.local()

    def now(self):
        self._read.last = time.monotonic() + self._skipped
        return self._read.last

    def sleep(self, seconds):
        """Threads that sleep side by side skip the time once."""
        with self._lock:
            self.waits.append(seconds)
            self._skipped = max(self._skipped, self._read.last + seconds - time.monotonic())


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("autopyverifier.llm._pace.sleep", clock.sleep)
    monkeypatch.setattr("autopyverifier.llm._pace.monotonic", clock.now)
    return clock


@pytest.fixture
def waits(clock):
    """The seconds that the client would have slept."""
    return clock.waits
