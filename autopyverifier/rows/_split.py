"""Split rows by group, with the labels in balance, whatever their order in the file."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from autopyverifier.errors import InputError
from autopyverifier.rows._build import digest
from autopyverifier.rows._labelled import content
from autopyverifier.rows._row import Row


def split_rows(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """The rest, and about `share` of the rows held out.

    Both come in an order set by their content, so later steps do not depend on file order either.
    """
    if not 0 < share < 1:
        raise InputError(f"The share to hold out must be above 0 and below 1, not {share}.")
    parts = _deal(rows, [1 - share, share], f"split {seed}")
    ordered = sorted(
        zip(rows, parts, strict=True),
        key=lambda pair: (digest(_group(pair[0])), content(pair[0]), pair[0].label or 0),
    )
    return [row for row, part in ordered if not part], [row for row, part in ordered if part]


def assign_folds(rows: Sequence[Row], folds: int, seed: int) -> list[int]:
    """Each row's fold, from 0. With fewer groups than folds, the last folds are empty."""
    if folds < 1:
        raise InputError(f"The number of folds must be at least 1, not {folds}.")
    return _deal(rows, [1 / folds] * folds, f"folds {seed}")


def _group(row: Row) -> str:
    return row.group or row.query or content(row)


def _deal(rows: Sequence[Row], shares: Sequence[float], salt: str) -> list[int]:
    """Give each group, largest first, to the part that is shortest of that group's labels."""
    names = [_group(row) for row in rows]
    groups: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for name, row in zip(names, rows, strict=True):
        groups[name][row.label or 0] += 1
    totals = Counter(row.label or 0 for row in rows)
    held: list[Counter[int]] = [Counter() for _ in shares]

    def fullness(part: int, group: Counter[int]) -> tuple[float, float]:
        load = sum(group[k] * (held[part][k] + group[k] / 2) / totals[k] for k in sorted(group))
        return load / shares[part], held[part].total() / shares[part]

    order = sorted(groups, key=lambda name: (-groups[name].total(), digest(f"{salt} {name}")))
    parts = {}
    for dealt, name in enumerate(order):
        empty = [part for part, counts in enumerate(held) if not counts]
        choices = empty if len(empty) >= len(order) - dealt else range(len(shares))
        _, parts[name] = min((fullness(part, groups[name]), part) for part in choices)
        held[parts[name]] += groups[name]
    return [parts[name] for name in names]
