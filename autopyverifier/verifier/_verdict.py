"""What every verifier returns."""

from typing import NamedTuple


class Verdict(NamedTuple):
    """The decision on one output. A failure is never a score: see `error`."""

    passed: bool | None
    """The best guess, whether or not the row is covered."""
    score: float | None
    """The estimated probability that the output is good."""
    covered: bool
    """Whether the error bound applies to this row."""
    reason: str
    source: str = "code"
    """`code` or `judge`."""
    error: str | None = None
    """What went wrong. When it is set, `passed` and `score` are `None`."""

    def __bool__(self) -> bool:
        """True only for a pass. As a plain tuple, `if verdict:` would accept every output."""
        return bool(self.passed)


def no_verdict(error: str, source: str = "code") -> Verdict:
    """The verdict on a row that could not be scored."""
    return Verdict(None, None, False, "No verdict.", source, error)
