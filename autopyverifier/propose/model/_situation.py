"""Everything that a prompt may say, before it is cut to fit a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from autopyverifier.rows import Row


@dataclass(frozen=True)
class Example:
    """A labelled row that the model may see."""

    number: int
    row: Row
    verdict: str = ""
    """What the verifier under review made of it, such as "wrongly passed"."""
    values: str = ""
    """What each check returned on it."""


@dataclass(frozen=True)
class Broken:
    """A file that was refused, or whose checks failed."""

    name: str
    source: str
    fault: str


@dataclass(frozen=True)
class Situation:
    """The state of a search, in words."""

    task: str
    good: int
    bad: int
    max_checks: int
    fields: Sequence[str]
    """What the context holds, a line for each field or kind of item."""
    examples: Sequence[Example]
    """The most useful first: a small context takes only the start."""
    is_review: bool = False
    """The examples are a verifier's errors, rather than a first sample."""
    standing: str = ""
    """The best verifier so far, and the one under review."""
    code: str = ""
    attempts: Sequence[str] = ()
    """How each earlier file did, oldest first."""
    broken: Sequence[Broken] = ()
    holes: Sequence[str] = ()
    """Cheap tricks that the verifier under review lets through."""
