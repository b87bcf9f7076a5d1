"""Learn what each kind of requirement in the context asks of the reply.

Where rows carry items such as {"kind": "length", "max_words": 50}, every count, relation and bound
is tried on each kind. A rule earns its place in two ways: bad replies break it, and good replies
keep it where replies to other requirements would not.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import cycle, repeat
from typing import Any, NamedTuple

from autopyverifier.checks._measures import measures
from autopyverifier.checks._survey import Survey, group_of, share, thinned
from autopyverifier.checks._tree import CONTEXT, REPLY, Blueprint, Expr, Mined, call
from autopyverifier.rows import Row
from autopyverifier.toolkit import broken_requirements, tally
from autopyverifier.toolkit._requirements import Rule, satisfies

_MAX_ROWS = 2_000
_MAX_REPLY = 5_000
_MAX_ITEMS = 8
_MAX_KEYS = 6
_MAX_RULES = 80
_MAX_KINDS = 60
_MAX_NAME = 55
_OTHER_REPLIES = 40
_FALSE_ALARM = 1.5
"""What failing a good reply costs, where catching a bad one earns 1."""
_PER_NAT = 0.4
_MAX_SURPRISE = 3.0
"""The most that a kind's first rule earns for being kept against the odds."""
_KINSHIP = 1.0
"""What a rule earns for counting as its kind does elsewhere, or reading a setting as others do."""
_LOOKUPS = ("starts with", "ends with", "uses of", "words from")
_FIXED_BOUNDS = (("==", 0), (">=", 1), ("==", 1), ("==", 2))
_RELATIONS = (">=", "<", "<=", ">", "==")

_Item = dict[str, Any]
_When = tuple[tuple[str, str], ...]


class _Rule(NamedTuple):
    when: _When
    what: str
    relation: str
    bound: int | str


@dataclass
class _Record:
    """How a rule fares, whatever the labels are."""

    price: float
    rows: list[int]
    """The rows that it applies to."""
    breakers: set[int] = field(default_factory=set)
    surprise: float = 0.0
    """How unlikely a reply to another requirement is to keep it, in nats."""


def share_kept(broken: int | None, items: Any) -> float:
    asked = len(items) if isinstance(items, list) else 1
    return 1 - (broken or 0) / max(asked, 1)


def requirements(survey: Survey) -> Iterator[Blueprint]:
    """One check, on the first field whose items have a kind or else on the context as one item."""
    places = [(f.name, f.label, f.value) for f in survey.fields if len(f.path) == 1]
    for name, label, items in [*places, ("context", "the context", CONTEXT)]:
        keys = _choice_keys([item for value in survey.values(items) for item in _items(value)])
        if keys and survey.views[0].size <= _MAX_REPLY:
            rules = Mined("RULES", _Miner(survey, items, keys).rules)
            broken = call(broken_requirements, REPLY, items, rules)
            summary = f"The number of broken requirements in {label}."
            yield Blueprint(f"breaks_{name}", summary, broken)
            summary = f"The share of the requirements in {label} that are not broken."
            kept = call(share_kept, broken, items)
            yield Blueprint(f"share_of_parts_in_{name}", summary, kept, stand_in=True)
            return


class _Miner:
    """Tries every rule once on the first rows that it is given. Folds of them share that work."""

    def __init__(self, survey: Survey, items: Expr[Any], keys: Sequence[str]) -> None:
        self._survey, self._items = survey, items
        self._kind, *self._modes = keys
        self._count = cache(tally)
        self._seen: dict[int, Row] = {}
        self._rows: Sequence[Row] = ()
        self._records: dict[_Rule, _Record] = {}

    def rules(self, rows: Sequence[Row]) -> list[Rule]:
        given = set(map(id, rows))
        if not given <= self._seen.keys():
            self._seen = {id(row): row for row in rows}
            self._rows, self._records = thinned(rows, _MAX_ROWS), {}
            self._try_rules()
        known = {place: row for place, row in enumerate(self._rows) if id(row) in given}
        chosen = sorted(_choose(self._records, known), key=lambda rule: rule.when)
        return [(dict(rule.when), rule.what, rule.relation, rule.bound) for rule in chosen]

    def _try_rules(self) -> None:
        replies = list(map(self._survey.reply, self._rows))
        by_kind: dict[str, list[tuple[int, _Item]]] = defaultdict(list)
        for place, row in enumerate(self._rows):
            for item in _items(self._survey.value(self._items, row)):
                if _is_name(item.get(self._kind)):
                    by_kind[item[self._kind]].append((place, item))
        spread = range(0, len(replies), max(1, len(replies) // _OTHER_REPLIES))
        for kind, asked in by_kind.items():
            places = dict.fromkeys(place for place, _ in asked)
            others = [replies[n] for n in spread if n not in places] or [""]
            counted = list(measures([replies[place] for place in places], others))
            self._try_kind(((self._kind, kind),), asked, counted, replies, others)

    def _try_kind(
        self,
        kind: _When,
        asked: Sequence[tuple[int, _Item]],
        counted: Sequence[str],
        replies: Sequence[str],
        others: Sequence[str],
    ) -> None:
        items = [item for _, item in asked]
        lookups = [f"{lookup} {key}" for key in self._keys(items, str, list) for lookup in _LOOKUPS]
        bounds = list(self._bounds(kind, items))
        has_parameters = bool(self._keys(items, str, list, int, float))
        for rank, what in enumerate(dict.fromkeys([*lookups, *counted])):
            reads_item = what in lookups
            count = tally if reads_item else lambda text, what, _: self._count(text, what)
            ours = [count(replies[place], what, item) for place, item in asked]
            theirs = list(map(count, cycle(others), repeat(what), items))
            is_yes_or_no = what.startswith(("starts", "ends", "wrappers", "JSON"))
            for order, (when, relation, bound, limits) in enumerate(bounds):
                if is_yes_or_no and isinstance(bound, str):
                    continue
                price = _price(what, bound, has_parameters) + 1e-3 * rank + 1e-5 * order
                record = _Record(price, [asked[n][0] for n in limits])
                for n, limit in limits.items():
                    if not satisfies(ours[n], relation, limit):
                        record.breakers.add(asked[n][0])
                kept = sum(satisfies(theirs[n], relation, limit) for n, limit in limits.items())
                record.surprise = math.log((len(limits) + 1) / (kept + 1))
                self._records[_Rule(when, what, relation, bound)] = record

    def _keys(self, items: Sequence[_Item], *types: type) -> list[str]:
        """The keys, other than the kind, that hold values of these types."""
        keys = {key for item in items for key, value in item.items() if type(value) in types}
        return sorted(filter(_is_name, keys - {self._kind}))[:_MAX_KEYS]

    def _bounds(
        self, kind: _When, items: Sequence[_Item]
    ) -> Iterator[tuple[_When, str, int | str, dict[int, float]]]:
        """Each rule but for what it counts, with its limit on each item that it applies to."""
        for relation, number in _FIXED_BOUNDS:
            yield kind, relation, number, dict.fromkeys(range(len(items)), number)
        for key in self._keys(items, int, float):
            limits: dict[_When, dict[int, float]] = defaultdict(dict)
            for place, item in enumerate(items):
                # A setting such as "at least" may turn a comparison round, so each gets its rule.
                modes = [(mode, item[mode]) for mode in self._modes if _is_name(item.get(mode))]
                for when in [(*kind, mode) for mode in modes[:2]] or [kind]:
                    if type(item.get(key)) in (int, float):
                        limits[when][place] = item[key]
            for when, by_item in limits.items():
                yield from ((when, relation, key, by_item) for relation in _RELATIONS)


def _price(what: str, bound: int | str, has_parameters: bool) -> float:
    """What a rule must earn. The less of its item it reads, the likelier it fits by chance."""
    if what.startswith(_LOOKUPS):
        return 1.3
    if isinstance(bound, str):
        return 3.0 if what.startswith(("marks", "any")) else 1.4
    return 4.0 if has_parameters else 2.5


def _choose(records: dict[_Rule, _Record], rows: dict[int, Row]) -> list[_Rule]:
    """Greedily, the rules that are worth their price on these labelled rows."""
    good = {place for place, row in rows.items() if row.label}
    left = set(rows) - good
    costs: dict[_Rule, float] = {}
    bonuses: dict[_Rule, float] = {}
    for rule, record in records.items():
        cost = record.price + _FALSE_ALARM * len(record.breakers & good)
        if cost < len(record.breakers & left) + _MAX_SURPRISE:
            keepers = good.intersection(record.rows) - record.breakers
            groups = {group_of(rows[place]) for place in keepers}
            costs[rule] = cost
            bonuses[rule] = min(_MAX_SURPRISE, _PER_NAT * record.surprise * len(groups))

    chosen: list[_Rule] = []
    ties: set[tuple[object, ...]] = set()
    settled: set[_When] = set()

    def gain(rule: _Rule) -> float:
        caught = records[rule].breakers & left
        if rule.when not in settled:
            kinship = _KINSHIP * len(ties.intersection(_ties(rule)))
            return len(caught) + bonuses[rule] + kinship - costs[rule]
        # One query's replies fail alike, so a further rule must catch those of several.
        groups = {group_of(rows[place]) for place in caught}
        return len(caught) - costs[rule] if len(groups) > 1 else 0

    while costs and len(chosen) < _MAX_RULES:
        best = max(costs, key=gain)
        if gain(best) <= 0:
            break
        chosen.append(best)
        settled.add(best.when)
        ties.update(_ties(best))
        left -= records[best].breakers
        costs = {rule: costs[rule] for rule in costs if rule.when not in settled or gain(rule) > 0}
    return chosen


def _ties(rule: _Rule) -> list[tuple[object, ...]]:
    """What a rule for one setting shares with its kind's other rules, and with other kinds'."""
    if len(rule.when) == 1:
        return []
    kind, (_, setting) = rule.when
    return [(kind, rule.what, rule.bound), (setting, rule.relation)]


def _items(value: Any) -> list[_Item]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items[:_MAX_ITEMS] if isinstance(item, dict)]


def _is_name(value: object, longest: int = _MAX_NAME) -> bool:
    return isinstance(value, str) and len(repr(value)) <= longest


def _choice_keys(items: Sequence[_Item]) -> list[str]:
    """The key that gives each item's kind, then keys with a few values, such as a relation."""
    values: dict[str, list[str]] = defaultdict(list)
    for item in items:
        for key, value in item.items():
            if _is_name(key, 30) and _is_name(value):
                values[key].append(value)
    distinct = {key: len(set(values[key])) for key in sorted(values)}
    repeated = [key for key in distinct if 2 <= distinct[key] <= len(values[key]) / 3]
    usual = [key for key in repeated if share(key in item for item in items) >= 0.9]
    kinds = [key for key in usual if distinct[key] <= _MAX_KINDS]
    if not kinds:
        return []
    kind = max(kinds, key=distinct.__getitem__)
    return [kind, *(key for key in repeated if key != kind and distinct[key] <= 4)]
