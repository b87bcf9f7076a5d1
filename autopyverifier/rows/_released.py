"""How format 1 dealt rows. A search or a card in that format is only true of this split."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from autopyverifier.rows._build import digest
from autopyverifier.rows._row import Row
from autopyverifier.rows._split import group_of, in_content_order


def split_as_released(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """The rest, and about `share` of each label held out. Format 1 held out a third."""
    ordered = in_content_order(rows)
    parts = _deal(ordered, [1 - share, share], f"split {seed}")
    dealt = list(zip(ordered, parts, strict=True))
    rest = [row for row, part in dealt if part == 0]
    return rest, [row for row, part in dealt if part == 1]


def folds_as_released(rows: Sequence[Row], folds: int, seed: int) -> list[int]:
    """Each row's fold, from 0. A search hid the first of two folds from the model."""
    return _deal(rows, [1 / folds] * folds, f"folds {seed}")


def _deal(rows: Sequence[Row], shares: Sequence[float], salt: str) -> list[int]:
    """Give each group, largest first, to the part that is shortest of that group's labels."""
    groups: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for row in rows:
        groups[group_of(row)][row.label or 0] += 1
    totals = Counter(row.label or 0 for row in rows)
    held: list[Counter[int]] = [Counter() for _ in shares]

    def fullness(part: int, group: Counter[int]) -> tuple[float, float]:
        loads = []
        for label, count in sorted(group.items()):
            halfway = held[part][label] + count / 2
            loads.append(count * halfway / totals[label])
        return sum(loads) / shares[part], held[part].total() / shares[part]

    shuffled = sorted(groups, key=lambda name: digest(f"{salt} {name}"))
    order = sorted(shuffled, key=lambda name: -groups[name].total())
    parts = {}
    for dealt, name in enumerate(order):
        empty = [part for part, counts in enumerate(held) if not counts]
        choices = empty if len(empty) >= len(order) - dealt else range(len(shares))
        _, parts[name] = min((fullness(part, groups[name]), part) for part in choices)
        held[parts[name]] += groups[name]
    return [parts[group_of(row)] for row in rows]
