"""Choose the few rows that teach a model most."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence

from autopyverifier.rows import Row

_LENGTH_BANDS = 4
_MOST_NAMES = 40  # A field with more values than this holds data, not the name of a sort.


def spread(
    rows: Sequence[Row],
    among: Iterable[int],
    kind: Callable[[int], Hashable],
    seen: Collection[int],
    count: int,
) -> list[int]:
    """Up to `count` rows: unseen ones first, the labels in turn, then new groups and kinds.

    Among those, a row leads if its context holds sorts of item that no row so far has shown.
    """
    kinds = {index: kind(index) for index in among}
    sorts = _sorts(rows, [*kinds, *seen])
    shown = set[Hashable]().union(*(sorts[index] for index in seen))
    sizes = Counter(kinds.values())
    taken: Counter[Hashable] = Counter()

    def traits(index: int) -> list[Hashable]:
        row = rows[index]
        return [("label", row.label), ("group", row.group), ("kind", row.label, kinds[index])]

    def staleness(index: int) -> tuple[int, ...]:
        label, group, alike = (taken[trait] for trait in traits(index))
        new_sorts = len(sorts[index] - shown)
        return index in seen, label, group, -new_sorts, alike, -sizes[kinds[index]]

    chosen: list[int] = []
    while kinds and len(chosen) < count:
        chosen.append(min(kinds, key=staleness))
        taken.update(traits(chosen[-1]))
        shown |= sorts[chosen[-1]]
        del kinds[chosen[-1]]
    return chosen


def _sorts(rows: Sequence[Row], among: Iterable[int]) -> dict[int, set[Hashable]]:
    """For each row, the places in its context that are filled, and the categories named there.

    Each comes with the row's label, since a rule shows best in a row on either side of it.
    """
    found = {index: set(_places(rows[index].context, ())) for index in among}
    uses = {(rows[index].group, *place) for index in found for place in found[index]}
    used = Counter(path for _, path, _ in uses)
    names = Counter(path for path, _ in {(path, name) for _, path, name in uses})
    repeating = [path for path in names if names[path] <= max(used[path] / 2, 1)]
    sorting = {path for path in repeating if names[path] <= _MOST_NAMES}
    return {
        index: {(rows[index].label, *place) for place in places if place[0] in sorting}
        for index, places in found.items()
    }


def _places(value: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else (("", v) for v in value):
            yield from _places(item, (*path, key))
    elif value is not None:
        yield (*path, "is filled"), ""
        if isinstance(value, str):
            yield path, value


def varied(
    rows: Sequence[Row], among: Iterable[int], seen: Collection[int], count: int
) -> list[int]:
    """Rows of both labels, from different groups, with short and long outputs."""
    among = list(among)
    by_length = sorted(among, key=lambda index: len(rows[index].output))
    band = {index: rank * _LENGTH_BANDS // len(among) for rank, index in enumerate(by_length)}
    return spread(rows, among, band.__getitem__, seen, count)
