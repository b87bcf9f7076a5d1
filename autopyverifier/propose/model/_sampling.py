"""Choose the few rows that teach a model most."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence

from autopyverifier.rows import Row


def spread(
    rows: Sequence[Row],
    traits: Mapping[int, Collection[Hashable]],
    seen: Collection[int],
    count: int,
) -> list[int]:
    """Up to `count` of the rows in `traits`: unseen ones first, and the labels in turn.

    Among those, new groups lead, and then the rows with most traits that are new for their label.
    """
    left = {index: {(rows[index].label, trait) for trait in traits[index]} for index in traits}
    taken: Counter[Hashable] = Counter()

    def staleness(index: int) -> tuple[float, ...]:
        novelty = sum(1 / (1 + taken[trait]) for trait in left[index])
        return index in seen, taken[rows[index].label], taken[rows[index].group], -round(novelty, 6)

    chosen: list[int] = []
    while left and len(chosen) < count:
        best = min(left, key=staleness)
        taken.update([rows[best].label, rows[best].group, *left.pop(best)])
        chosen.append(best)
    return chosen
