"""Split rows by a hash of their group, so that neither file order nor new rows move a row."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from autopyverifier.errors import InputError
from autopyverifier.rows._build import content, digest
from autopyverifier.rows._row import Row

_FEWEST_TO_FIT = 2
"""So many groups with each label are never held out."""


def split_rows(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """The rest, and about `share` of the groups held out. A larger share holds out a superset.

    A group's side depends on its name and the seed alone, unless that would leave nothing held
    out, or too little of a label to fit. Both parts come in an order set by their content.

    A label that was picked for its score never certifies. To remove its row would bias the rest
    just as much, so a held-out row keeps the label that a judge gave it. Without one, it is only
    fitted on, or is left out if its group is held out.
    """
    placed = [(_place(row, f"split {seed}"), row) for row in in_content_order(rows)]
    needed: set[float] = set()
    for label in {row.label for row in rows}:
        places = sorted({place for place, row in placed if row.label == label})
        needed.update(places[-_FEWEST_TO_FIT:])
    drawn = {place for place, row in placed if as_drawn(row)}
    if placed and not drawn:
        raise InputError(
            "Every row was picked for its score, so none can certify. Label some random rows too."
        )
    spare = sorted(drawn - needed)
    held = {place for place in spare if place < share} or set(spare[:1])
    rest = [row for place, row in placed if place not in held]
    held_out = [as_drawn(row) for place, row in placed if place in held]
    return rest, [row for row in held_out if row]


def as_drawn(row: Row) -> Row | None:
    """The row as it would be if nobody had looked at its score."""
    if not row.picked:
        return row
    return None if row.judge_label is None else replace(row, label=row.judge_label)


def assign_folds(rows: Sequence[Row], folds: int, seed: int) -> list[int]:
    """Each row's fold, from 0. With fewer groups than folds, the last folds are empty."""
    places = tuple(_place(row, f"folds {seed}") for row in rows)
    return list(_stratify(places, tuple(row.label or 0 for row in rows), folds))


def in_content_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (digest(group_of(row)), content(row), row.label or 0))


def group_of(row: Row) -> str:
    return row.group or row.query or content(row)


def _place(row: Row, salt: str) -> float:
    """A number from 0 to 1 that the rows of a group share."""
    return int(digest(f"{salt} {group_of(row)}"), 16) / 2**64


@lru_cache(maxsize=16)  # The search asks for the same folds each time that it composes.
def _stratify(places: tuple[float, ...], labels: tuple[int, ...], folds: int) -> list[int]:
    from sklearn.model_selection import StratifiedGroupKFold

    commonest = max(labels.count(0), labels.count(1))
    folds = min(folds, len(set(places)), commonest)
    assigned = [0] * len(labels)
    if folds < 2:
        return assigned
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A rare label.
        parts = list(StratifiedGroupKFold(folds).split(labels, labels, places))
    for fold, (_, inside) in enumerate(parts):
        for index in inside:
            assigned[index] = fold
    return assigned
