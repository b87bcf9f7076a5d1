"""Everything that a prompt may say, before it is cut to fit a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from autopyverifier.rows import Row


@dataclass(frozen=True)
class Example:
    """A labelled row that the model may see."""

    number: int
    row: Row
    note: str = ""
    """What the verifiers so far made of it."""


@dataclass(frozen=True)
class Broken:
    """A file that was refused, or whose checks failed or were slow."""

    name: str
    source: str
    fault: str


@dataclass(frozen=True)
class Background:
    """What stays the same throughout a search."""

    task: str
    rows: Sequence[Row]
    """All the fitting rows. A prompt counts their labels and outlines their fields."""
    max_checks: int
    has_rubric: bool = False
    try_command: str = ""
    """How an author who can run commands tries a draft."""


@dataclass(frozen=True)
class Situation:
    """The state of a search, in words."""

    background: Background
    examples: Sequence[Example] = ()
    """The most useful first: a small context takes only the start."""
    is_review: bool = False
    """The examples are a verifier's errors, rather than a first sample."""
    standing: str = ""
    """The verifier under review."""
    code: str = ""
    kinds: str = ""
    """The commonest kinds of a rubric's criteria that it does not decide."""
    attempts: Sequence[str] = ()
    """How each earlier file did, oldest first."""
    broken: Sequence[Broken] = ()
    holes: Sequence[str] = ()
    """Counterexamples that the verifier under review passes."""
