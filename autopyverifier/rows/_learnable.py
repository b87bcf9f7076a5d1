"""Refuse a labelled set that nothing can be learned from, and warn of one that is too easy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._columns import flag, unused
from autopyverifier.rows._labelled import Labelled
from autopyverifier.rows._row import Row
from autopyverifier.rows._table import Notify, counted, ignore, some

MIN_ROWS = 15
MIN_PER_LABEL = 4
MIN_GROUPS = 5
GIVEAWAY = 0.95
"""The balanced accuracy from which one context field is said to give the label away."""


def check_learnable(labelled: Labelled, notify: Notify = ignore) -> None:
    """Raise InputError unless there are enough rows, of both labels, in enough groups."""
    rows, name = labelled.rows, labelled.name
    good = sum(row.label == 1 for row in rows)
    fewest, rare, common = min((good, "good", "bad"), (len(rows) - good, "bad", "good"))
    if rows and not fewest:
        raise InputError(
            f"{name} has only one class: all {counted(len(rows), 'labelled row')} are {common}. "
            f"Add outputs that are labelled {rare}, or check --label-column and --positive."
        )
    independent = (
        "Rows with one query are one group. If they are independent, name a column of ids with "
        + flag("group")
    )
    for what, count, least, fix in (
        ("rows", len(rows), MIN_ROWS, "Label more outputs; a few hundred work well"),
        (f"{rare} outputs", fewest, MIN_PER_LABEL, "Label more of them"),
        ("groups", len({row.group for row in rows}), MIN_GROUPS, independent),
    ):
        if count < least:
            raise InputError(
                f"{name} has too few {what}: {count}, and learning needs at least {least}. {fix}."
            )
    others = unused(labelled.columns, rows[0].record)
    if others and not any(row.context for row in rows):
        notify(
            f"Checks see only the query and the output. If the right answer is in {some(others)}, "
            f"name that column with {flag('reference')}."
        )
    for field, accuracy in _giveaways(rows):
        notify(
            f"Warning: the context field {field!r} all but gives the label away: alone, it "
            f"predicts it with {accuracy:.0%} balanced accuracy. If new outputs will not come "
            "with it, remove it, or the figures will be too good."
        )


def _giveaways(rows: Sequence[Row]) -> Iterator[tuple[str, float]]:
    flat = [dict(_flatten(row.context)) for row in rows]
    good = sum(row.label == 1 for row in rows)
    # Each label weighs a half in all, so that sums of weights are balanced accuracies.
    weights = [0.5 / good if row.label else -0.5 / (len(rows) - good) for row in rows]
    presence = Counter(field for fields in flat for field in fields)
    for field, count in presence.items():
        if count < min(good, len(rows) - good) / 2:
            continue
        values = [fields.get(field) for fields in flat]
        accuracy = max(
            _by_lookup([repr(value) for value in values], rows, weights),
            _by_lookup([str(value in (None, "", [])) for value in values], rows, weights),
            _by_threshold(values, weights),
        )
        if accuracy >= GIVEAWAY:
            yield field, accuracy


def _flatten(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _by_lookup(values: Sequence[str], rows: Sequence[Row], weights: Sequence[float]) -> float:
    """Predict each row from those with its value in other groups: a unique value tells nothing."""
    overall: defaultdict[str, float] = defaultdict(float)
    own: defaultdict[tuple[str, str], float] = defaultdict(float)
    for value, row, weight in zip(values, rows, weights, strict=True):
        overall[value] += weight
        own[value, row.group] += weight
    return sum(
        abs(weight)
        for value, row, weight in zip(values, rows, weights, strict=True)
        if (overall[value] - own[value, row.group]) * weight > 1e-15
    )


def _by_threshold(values: Sequence[Any], weights: Sequence[float]) -> float:
    totals: defaultdict[float, float] = defaultdict(float)
    for value, weight in zip(values, weights, strict=True):
        if isinstance(value, int | float):
            totals[value] += weight
    below = accumulate(totals[value] for value in sorted(totals))
    return 0.5 + max(map(abs, below), default=0.0)
