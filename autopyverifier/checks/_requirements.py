"""Learn what each kind of requirement in the context asks of the reply.

Rows carry items such as {"kind": "length", "max_words": 50}. They are sorted into cases, by kind
and by a setting such as "at least", and each case gets its own rules.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from autopyverifier.checks._rules import Asked, Chooser, Trial, When, try_rules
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
_MAX_SETTINGS = 4
_FEWEST_ROWS = 3
_OTHER_REPLIES = 40

_Item = dict[str, Any]


def share_kept(broken: float | None, items: Any) -> float:
    asked = len(items) if isinstance(items, list) else 1
    return 1 - (broken or 0) / max(asked, 1)


def requirements(survey: Survey) -> Iterator[Blueprint]:
    """One check: on a criterion, the first field whose items have a kind, or the context."""
    fields = [field for field in survey.fields if len(field.path) == 1]
    for field in fields:
        if field.path == ("criterion",) and all(type(one) is str for one in field.present):
            text: Expr[str] = field.value
            item = named(call(read_criterion, text), "item")
            summary = "The number of breaches of the criterion."
            yield Blueprint(BREAKS_CRITERION, summary, _broken(survey, item, ["kind"]))
            return
    places = [(field.name, field.label, field.value) for field in fields]
    for name, label, items in [*places, ("context", "the context", CONTEXT)]:
        listed = [item for value in survey.values(items) for item in items_in(value)]
        if (kind := kind_key(listed)) and survey.views[0].size <= _MAX_REPLY:
            few = [key for key, n in _choices(listed).items() if n <= _MAX_SETTINGS and key != kind]
            broken = _broken(survey, items, [kind, *few])
            summary = f"The number of broken requirements in {label}."
            yield Blueprint(f"breaks_{name}", summary, broken)
            summary = f"The share of the requirements in {label} that are not broken."
            kept = call(share_kept, broken, items)
            yield Blueprint(f"share_of_parts_in_{name}", summary, kept, stand_in=True)
            return


def _broken(survey: Survey, items: Expr[Any], keys: Sequence[str]) -> Expr[float | None]:
    rules = Mined("RULES", _Miner(survey, items, keys).rules)
    return call(broken_requirements, REPLY, items, rules)


class _Miner:
    """Tries every rule once on the first rows that it is given. Folds of them share that work."""

    def __init__(self, survey: Survey, items: Expr[Any], keys: Sequence[str]) -> None:
        self._survey, self._items = survey, items
        self._kind, *self._settings = keys
        self._seen: dict[int, Row] = {}
        self._rows: Sequence[Row] = ()
        self._trials: list[list[Trial]] = []

    def rules(self, rows: Sequence[Row]) -> list[Rule]:
        """The table that the labels of these rows, and of no others, support."""
        given = {id(row): row for row in rows}
        if not given.keys() <= self._seen.keys():
            self._seen, self._rows = given, thinned(rows, _MAX_ROWS)
            self._trials = list(self._try_cases())
        known = {place: row for place, row in enumerate(self._rows) if id(row) in given}
        chooser = Chooser(known)
        chosen = sorted(chooser.choose(self._trials), key=lambda rule: rule.when)
        return [
            (dict(rule.when), rule.what, rule.relation, rule.bound, *chooser.doubts(rule, chosen))
            for rule in chosen
        ]

    def _try_cases(self) -> Iterator[list[Trial]]:
        replies = list(map(self._survey.reply, self._rows))
        kinds: dict[str, list[Asked]] = defaultdict(list)
        for place, row in enumerate(self._rows):
            for item in items_in(self._survey.value(self._items, row)):
                if isinstance(item.get(self._kind), str):
                    kinds[item[self._kind]].append(Asked(place, item, replies[place]))
        spread = range(0, len(replies), max(1, len(replies) // _OTHER_REPLIES))
        count = cache(tally)
        for kind, asked in kinds.items():
            if len(asked) < _FEWEST_ROWS:
                continue
            own = {one.row for one in asked}
            others = [replies[place] for place in spread if place not in own] or [""]
            for when, case in self._cases(kind, asked).items():
                yield list(try_rules(when, case, others, count))

    def _cases(self, kind: str, asked: Sequence[Asked]) -> dict[When, list[Asked]]:
        """A kind's requirements, by its setting if it has one."""
        settings = [key for key in self._settings if _is_setting(key, asked)][:1]
        cases: dict[When, list[Asked]] = defaultdict(list)
        for one in asked:
            chosen = [(key, one.item[key]) for key in settings]
            cases[(self._kind, kind), *chosen].append(one)
        return cases


def _is_setting(key: str, asked: Sequence[Asked]) -> bool:
    """Whether a key names a way to compare. One whose value is in the replies is a word to use."""
    if not all(_is_name(one.item.get(key)) for one in asked):
        return False
    return share(one.item[key].lower() in one.reply.lower() for one in asked) < 0.25


def items_in(value: Any) -> list[_Item]:
    """The objects that a value is, or lists."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items[:_MAX_ITEMS] if isinstance(item, dict)]


def kind_key(items: Sequence[_Item]) -> str | None:
    """The key that gives each item's kind: next to all have it, and its values recur."""
    choices = _choices(items)
    keys = [key for key in choices if share(_is_name(item.get(key)) for item in items) >= 0.9]
    return max(keys, key=choices.__getitem__, default=None)


def _choices(items: Sequence[_Item]) -> dict[str, int]:
    """The keys whose values are a few recurring names, each with how many."""
    values: dict[str, list[str]] = defaultdict(list)
    for item in items:
        for key, value in item.items():
            if _is_name(key) and _is_name(value):
                values[key].append(value)
    counts = {key: len(set(values[key])) for key in sorted(values)}
    return {key: n for key, n in counts.items() if 2 <= n <= min(len(values[key]) / 3, _MAX_KINDS)}


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _MAX_NAME
