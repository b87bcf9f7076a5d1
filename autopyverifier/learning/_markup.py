"""Choose how a script recognises a wrapper that the labelled rows never had.

No list can name every wrapper. So each pattern finds a kind of markup, the script keeps what
the fitting rows showed, and anything else of that kind makes a row unfamiliar.
"""

from collections import Counter
from collections.abc import Sequence

from autopyverifier.toolkit._unfamiliar import MARKUP, markup_in

_COVERAGE_SPENT = 0.008
"""The share of rows like the fitting ones that may be expected to be called unfamiliar."""
_MOST_OF_A_KIND = 30


def choose_markup(texts: Sequence[str], groups: Sequence[str]) -> tuple[list[str], list[str]]:
    """The kinds that vary too freely in these texts, and all that they have of the others."""
    found = {kind: [markup_in(text, MARKUP.keys() - {kind}) for text in texts] for kind in MARKUP}
    seen = {kind: set().union(*marks) for kind, marks in found.items()}
    few = [kind for kind in MARKUP if len(seen[kind]) <= _MOST_OF_A_KIND]
    novel = {kind: _novel_rows(found[kind], groups) for kind in few}
    while len(set().union(*novel.values())) > _COVERAGE_SPENT * len(texts):
        del novel[max(novel, key=lambda kind: len(novel[kind]))]
    known = set().union(*(seen[kind] for kind in novel))
    return [kind for kind in MARKUP if kind not in novel], sorted(known)


def _novel_rows(marks: Sequence[set[str]], groups: Sequence[str]) -> set[int]:
    """The rows with a mark that at most one other group has.

    New rows have an unseen mark about as often as these have one that no other group has, but that
    count is too noisy to go by alone.
    """
    counts = group_counts(marks, groups)
    return {row for row, own in enumerate(marks) if any(counts[mark] <= 2 for mark in own)}


def group_counts(marks: Sequence[set[str]], groups: Sequence[str]) -> Counter[str]:
    """How many groups have each mark."""
    pairs = {(mark, group) for own, group in zip(marks, groups, strict=True) for mark in own}
    return Counter(mark for mark, _ in pairs)
