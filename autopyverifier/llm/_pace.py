"""When calls may start: a limit on how many at once, which a server's rate limit tightens."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic, sleep

LONGEST_LIMIT = 600.0
"""A rate limit that lasts longer is a spent quota, which waiting will not mend."""
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 16.0


class Deadline:
    """The moment by which one call must be over."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = monotonic() + seconds

    @property
    def left(self) -> float:
        return min(max(self._end - monotonic(), 0.0), threading.TIMEOUT_MAX)

    def sleep(self, seconds: float) -> None:
        sleep(min(seconds, self.left))


def backoff(failures: int) -> float:
    """The wait after so many earlier failures in a row, when the server names none."""
    return min(_FIRST_WAIT * 2.0 ** min(failures, 32), _LONGEST_WAIT)


class Pace:
    """Shared by all of a client's calls, so that one refusal holds back every one of them.

    A rate limit pauses the client and halves the requests in flight. Each success adds one back.
    """

    def __init__(self, concurrency: int) -> None:
        self._changed = threading.Condition()
        self._most = self._allowed = concurrency
        self._in_flight = 0
        self._resume = 0.0
        self._pauses = 0
        self._paused_for = 0.0

    @property
    def exhausted(self) -> bool:
        """Whether the client has waited longer than is of use, with no success since."""
        return self._paused_for > LONGEST_LIMIT

    @contextmanager
    def turn(self, deadline: Deadline) -> Iterator[None]:
        """Wait until a request may be sent. Raises TimeoutError if the deadline comes first."""
        while not self._enter(deadline):
            if not deadline.left:
                raise TimeoutError
            if (pause := self._resume - monotonic()) > 0:
                deadline.sleep(pause)
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def slow_down(self, asked: float | None) -> None:
        """Requests that were refused together make one pause: the longest that was asked for."""
        with self._changed:
            now = monotonic()
            wait = asked or backoff(self._pauses)
            if now >= self._resume:
                self._pauses += 1
                self._paused_for += wait
                self._allowed = max(self._allowed // 2, 1)
                self._resume = now + wait
            elif asked:
                self._resume = max(self._resume, now + asked)

    def speed_up(self) -> None:
        with self._changed:
            self._pauses, self._paused_for = 0, 0.0
            self._allowed = min(self._allowed + 1, self._most)

    def _enter(self, deadline: Deadline) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight < self._allowed, deadline.left)
            if not deadline.left or monotonic() < self._resume:
                return False
            self._in_flight += 1
            return True
