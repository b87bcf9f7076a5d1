"""Refuse a labelled set that nothing can be learned from, and warn of one that is too easy."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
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
    sizes = Counter(row.label for row in rows)
    # Each label weighs a half in all, so that sums of weights are balanced accuracies.
    weights = [(0.5 if row.label else -0.5) / sizes[row.label] for row in rows]

    def totals(keys: Iterable[Any]) -> dict[Any, float]:
        found: dict[Any, float] = defaultdict(float)
        for key, weight in zip(keys, weights, strict=True):
            found[key] += weight
        return found

    def by_lookup(values: list[Any]) -> float:
        """Predict each row from those with its value in other groups: a unique one is no help."""
        keys = [(value, row.group) for value, row in zip(values, rows, strict=True)]
        overall, own = totals(values), totals(keys)
        votes = [overall[key[0]] - own[key] for key in keys]
        pairs = zip(votes, weights, strict=True)
        return sum(abs(weight) for vote, weight in pairs if vote * weight > 1e-15)

    def by_threshold(values: list[Any]) -> float:
        found = totals(value if isinstance(value, int | float) else None for value in values)
        found.pop(None, None)
        return 0.5 + max(map(abs, accumulate((found[key] for key in sorted(found)), initial=0.0)))

    for field, count in Counter(chain(*flat)).items():
        if count >= min(sizes.values()) / 2:
            values = [fields.get(field) for fields in flat]
            blanks = [value in (None, "", []) for value in values]
            best = max(by_lookup(list(map(repr, values))), by_lookup(blanks), by_threshold(values))
            if best >= GIVEAWAY:
                yield field, best


def _flatten(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
