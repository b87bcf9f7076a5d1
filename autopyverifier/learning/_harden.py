"""Probe the best rule on the fitting rows, before it is frozen."""

from collections.abc import Callable

from autopyverifier.learning._confirm import drop_unstable
from autopyverifier.search import Candidate, Pool


def harden(
    pool: Pool, recompose: Callable[[], list[Candidate]], notify: Callable[[str], None]
) -> list[Candidate]:
    """Compose until the best candidate holds no check that has to be dropped."""
    candidates = recompose()
    while drop_unstable(pool, candidates[0].rule, notify):
        candidates = recompose()
    return candidates
