"""Learn what each kind of requirement in the context asks of the reply.

Rows carry items such as {"kind": "length", "max_words": 50}. They are sorted into cases, by kind
and by each setting such as "at least". Each case gets its own rules, from its own rows alone.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from autopyverifier.checks._rules import Asked, Chooser, Item, Trial, When, keys_of, try_rules
from autopyverifier.checks._survey import Survey, share, thinned
from autopyverifier.checks._tree import CONTEXT, REPLY, Blueprint, Expr, Mined, call, named
from autopyverifier.rows import Row
from autopyverifier.toolkit import broken_requirements, tally
from autopyverifier.toolkit._requirements import Rule
from autopyverifier.toolkit._rubrics import read_criterion

BREAKS_CRITERION = "breaks_criterion"

_MAX_ROWS = 2_000
_MAX_REPLY = 5_000
_MAX_ITEMS = 8
_MAX_KINDS = 60
_MAX_NAME = 55
_MAX_SETTINGS = 6
_FEWEST_ROWS = 3
_OTHER_REPLIES = 40


def share_kept(broken: float | None, items: Any) -> float:
    asked = len(items) if isinstance(items, list) else 1
    return 1 - (broken or 0) / max(asked, 1)


def requirements(survey: Survey) -> Iterator[Blueprint]:
    """One check: on a criterion, the first field whose items have a kind, or the context."""
    fields = [field for field in survey.fields if len(field.path) == 1]
    for field in fields:
        if field.path == ("criterion",) and set(map(type, field.present)) <= {str}:
            text: Expr[str] = field.value
            broken = _broken(survey, named(call(read_criterion, text), "item"), "kind")
            yield Blueprint(BREAKS_CRITERION, "The number of breaches of the criterion.", broken)
            return
    places = [(field.name, field.label, field.value) for field in fields]
    for name, label, items in [*places, ("context", "the context", CONTEXT)]:
        kind = kind_key([item for value in survey.values(items) for item in items_in(value)])
        if kind and survey.views[0].size <= _MAX_REPLY:
            broken = _broken(survey, items, kind)
            summary = f"The number of broken requirements in {label}."
            yield Blueprint(f"breaks_{name}", summary, broken)
            summary = f"The share of the requirements in {label} that are not broken."
            kept = call(share_kept, broken, items)
            yield Blueprint(f"share_of_parts_in_{name}", summary, kept, stand_in=True)
            return


def _broken(survey: Survey, items: Expr[Any], kind: str) -> Expr[float | None]:
    """Every rule is tried once on the first rows that are given. Folds of them share that work."""
    seen: dict[int, Row] = {}
    trials: list[list[Trial]] = []

    def mine(rows: Sequence[Row]) -> list[Rule]:
        """The table that the labels of these rows, and of no others, support."""
        given = {id(row): row for row in rows}
        if not given.keys() <= seen.keys():
            seen.clear()
            seen.update(given)
            trials[:] = _try_cases(survey, items, kind, thinned(rows, _MAX_ROWS))
        return Chooser(given).table(trials)

    return call(broken_requirements, REPLY, items, Mined("RULES", mine))


def _try_cases(
    survey: Survey, items: Expr[Any], kind: str, rows: Sequence[Row]
) -> Iterator[list[Trial]]:
    replies = {id(row): survey.reply(row) for row in rows}
    kinds = defaultdict(list)
    for row in rows:
        for item in items_in(survey.value(items, row)):
            if isinstance(item.get(kind), str):
                kinds[item[kind]].append(Asked(id(row), item, replies[id(row)]))
    spread = list(replies)[:: len(replies) // _OTHER_REPLIES or 1]
    count = cache(tally)
    for asked in kinds.values():
        if len(asked) < _FEWEST_ROWS:
            continue
        own = {one.row for one in asked}
        others = [replies[row] for row in spread if row not in own] or [""]
        options = [key for key in keys_of(asked, str, bool) if key != kind and _is_few(key, asked)]
        settings = [key for key in options if not _is_in_replies(key, asked)]
        cases: dict[When, list[Asked]] = defaultdict(list)
        for one in asked:
            cases[tuple((key, one.item.get(key)) for key in [kind, *settings])].append(one)
        for when, case in cases.items():
            yield list(try_rules(when, case, set(options), others, count))


def _is_few(key: str, asked: Sequence[Asked]) -> bool:
    """Whether a key holds a few names or flags. One is few, as a later row may bring another."""
    values = [one.item.get(key) for one in asked]
    are_names = all(_is_name(value) or value in (None, True, False) for value in values)
    return are_names and len(set(values)) <= _MAX_SETTINGS


def _is_in_replies(key: str, asked: Sequence[Asked]) -> bool:
    """Then its value is a word to use, and no way to compare."""
    return share(tally(one.reply, f"uses of {key}", one.item) for one in asked) >= 0.25


def items_in(value: Any) -> list[Item]:
    """The objects that a value is, or lists."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items[:_MAX_ITEMS] if isinstance(item, dict)]


def kind_key(items: Sequence[Item]) -> str | None:
    """The key that gives each item's kind: next to all have it, and its many values recur."""
    counts = {}
    for key in sorted({key for item in items for key in item if _is_name(key)}):
        names = [item[key] for item in items if _is_name(item.get(key))]
        count = len(set(names))
        if len(names) >= 0.9 * len(items) and 2 <= count <= min(len(names) / 3, _MAX_KINDS):
            counts[key] = count
    return max(counts, key=counts.__getitem__, default=None)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _MAX_NAME
