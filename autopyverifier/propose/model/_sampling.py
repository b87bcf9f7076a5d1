"""Choose the few rows that teach a model most."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from autopyverifier.rows import Row

_LENGTH_BANDS = 4


def spread(
    rows: Sequence[Row],
    among: Iterable[int],
    kind: Callable[[int], Hashable],
    seen: Collection[int],
    count: int,
) -> list[int]:
    """Up to `count` rows: unseen ones first, the labels in turn, then new groups and kinds."""
    kinds = {index: kind(index) for index in among}
    sizes = Counter(kinds.values())
    taken: Counter[Hashable] = Counter()

    def traits(index: int) -> list[Hashable]:
        row = rows[index]
        return [("label", row.label), ("group", row.group), ("kind", row.label, kinds[index])]

    def staleness(index: int) -> tuple[int, ...]:
        return index in seen, *(taken[trait] for trait in traits(index)), -sizes[kinds[index]]

    chosen: list[int] = []
    while kinds and len(chosen) < count:
        chosen.append(min(kinds, key=staleness))
        taken.update(traits(chosen[-1]))
        del kinds[chosen[-1]]
    return chosen


def varied(
    rows: Sequence[Row], among: Iterable[int], seen: Collection[int], count: int
) -> list[int]:
    """Rows of both labels, from different groups, with short and long outputs."""
    among = list(among)
    by_length = sorted(among, key=lambda index: len(rows[index].output))
    band = {index: rank * _LENGTH_BANDS // len(among) for rank, index in enumerate(by_length)}
    return spread(rows, among, band.__getitem__, seen, count)
