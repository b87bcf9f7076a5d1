"""How many rows to send to a worker at once."""

from collections.abc import Iterable

MAX_BYTES = 4 << 20
_MAX_ROWS = 1024
# Long enough to hide a round trip; short enough to share work out and to repeat after a crash.
_TARGET_SECONDS = 0.1


class BatchSize:
    """Learns from the batches so far how many rows take about the target time."""

    def __init__(self) -> None:
        self.rows = 4

    def observe(self, rows: int, seconds: float) -> None:
        fitting = int(rows * _TARGET_SECONDS / max(seconds, 1e-6))
        self.rows = max(1, min(fitting, 4 * self.rows, _MAX_ROWS))

    def take(self, rows: Iterable[bytes]) -> list[bytes]:
        """The next batch, from the front of `rows`."""
        batch: list[bytes] = []
        size, limit = 0, self.rows
        for row in rows:
            batch.append(row)
            size += len(row)
            if len(batch) >= limit or size >= MAX_BYTES:
                break
        return batch
