"""Share examples among dev, test and ood (other problems, answered by other models)."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from _public.example import Example

CAPACITY = {"dev": 1000, "test": 1500, "ood": 1000}
DEV_SHARE = 0.6


def split(examples: Iterable[Example], held_back: tuple[str, ...]) -> dict[str, list[Example]]:
    """Return the parts that are not empty, each in id order.

    A problem goes to dev whole or not at all. A model whose name contains one of `held_back`
    appears in ood alone. A group that would overfill test or ood is left out of it.
    """
    groups = _distinct_groups(examples)
    parts: dict[str, list[Example]] = {name: [] for name in CAPACITY}

    def place(name: str, members: list[Example]) -> bool:
        fits = len(parts[name]) + len(members) <= CAPACITY[name]
        if fits:
            parts[name].extend(members)
        return fits

    for rank, group in enumerate(groups):
        familiar: list[Example] = []
        foreign: list[Example] = []
        for example in group:
            is_foreign = any(name in example.model for name in held_back)
            (foreign if is_foreign else familiar).append(example)
        if not (rank < DEV_SHARE * len(groups) and place("dev", familiar)):
            place("test", familiar)
            place("ood", foreign)
    return {name: sorted(part, key=attrgetter("id")) for name, part in parts.items() if part}


def pool(examples: Iterable[Example], dev: Iterable[Example]) -> list[Example]:
    """Every example of the problems that dev lacks, in id order. Of repeats, the last counts."""
    learned = {example.group for example in dev}
    others = {example.id: example for example in examples if example.group not in learned}
    return sorted(others.values(), key=attrgetter("id"))


def _distinct_groups(examples: Iterable[Example]) -> list[list[Example]]:
    """Groups in the order of their hashes; of repeated examples, the first counts."""
    first: dict[str, Example] = {}
    for example in examples:
        first.setdefault(example.id, example)
    by_group = attrgetter("group")
    return [list(group) for _, group in groupby(sorted(first.values(), key=by_group), by_group)]
