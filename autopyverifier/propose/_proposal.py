"""What a proposer hands to the pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autopyverifier.rows import Row


@dataclass(frozen=True)
class Proposal:
    """The source of one check file. It may import helpers from `autopyverifier.toolkit`."""

    name: str
    source: str
    origin: str
    """`built-in`, `file` or `model`."""
    refit: Callable[[Sequence[Row]], str] | None = None
    """For source that was fitted to labels: write it again, with the same check names, from
    other rows. The pool uses it so that no row is scored by a check that saw its label."""
    stand_ins: frozenset[str] = frozenset()
    """The names of the checks that only go with the label, such as `check_count_words`."""
