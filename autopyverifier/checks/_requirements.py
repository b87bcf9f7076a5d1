"""Learn what each kind of requirement in the context asks of the output.

Where rows carry items such as {"kind": "length", "max_words": 50}, every rule of a small grammar
is tried on each kind. Those that bad outputs break, and good ones keep, become one table.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from autopyverifier.checks._survey import Field, Survey, group_of, share, thinned
from autopyverifier.checks._tree import CONTEXT, REPLY, Blueprint, Mined, call
from autopyverifier.rows import Row
from autopyverifier.toolkit._requirements import COUNTABLE, Rule, broken_rules, satisfies, tally

_MAX_ROWS = 2_000
_MAX_OUTPUT = 5_000
_MAX_ITEMS = 8
_MAX_KEYS = 6
_MAX_RULES = 40
_MAX_KINDS = 60
_MAX_NAME = 55
_FALSE_ALARM = 1.5
"""What failing a good output costs, where catching a bad one earns 1."""
_LOOKUPS = ("uses of", "words from", "starts with", "ends with")
_FIXED_BOUNDS = (("==", 0), (">=", 1), ("==", 1), ("==", 2))
_RELATIONS = ("==", ">=", "<", "<=", ">")

_When = tuple[tuple[str, str], ...]


class _Rule(NamedTuple):
    when: _When
    what: str
    relation: str
    bound: int | str

    @property
    def price(self) -> float:
        """Rules that ignore the item fit by chance more often. Ties go to the likelier meaning."""
        reads_item = isinstance(self.bound, str) + (self.what not in COUNTABLE)
        is_anchored = self.what.startswith(("starts with", "ends with"))
        unusual = _RELATIONS.index(self.relation) - len(_RELATIONS) * is_anchored
        return (2.5, 1.4, 1.3)[reads_item] + 0.01 * unusual


def requirements(survey: Survey) -> Iterator[Blueprint]:
    """One check, whose table holds the rules that the rows support."""
    miner = _Miner(survey)
    if miner.kind is not None:
        field = miner.field
        yield Blueprint(
            f"breaks_{field.name if field else 'context'}",
            f"The number of broken requirements in {field.label if field else 'the context'}.",
            call(
                broken_rules, REPLY, field.expr if field else CONTEXT, Mined("RULES", miner.rules)
            ),
        )


class _Miner:
    """Mines the first field whose items have a kind, or else the context as one such item."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.field: Field | None = None
        self.kind: str | None = None
        self._seen: dict[int, tuple[Row, list[_Rule]]] = {}
        self._rules: dict[_Rule, _Rule] = {}
        if survey.views[0].size > _MAX_OUTPUT:
            return
        for self.field in [*(field for field in survey.fields if len(field.path) == 1), None]:
            if choices := _choice_keys([item for row in survey.rows for item in self._items(row)]):
                self.kind, *self._modes = choices
                break

    def rules(self, rows: Sequence[Row]) -> list[Rule]:
        rules = sorted(self._choose(thinned(rows, _MAX_ROWS)), key=lambda rule: rule.when)
        return [(dict(rule.when), rule.what, rule.relation, rule.bound) for rule in rules]

    def _items(self, row: Row) -> list[dict[str, Any]]:
        value = self._survey.value(self.field.expr, row) if self.field else row.context
        items = value if isinstance(value, list) else [value]
        return [item for item in items[:_MAX_ITEMS] if isinstance(item, dict)]

    def _choose(self, rows: Sequence[Row]) -> list[_Rule]:
        """Greedy cover of the bad rows. A rule must catch bad rows of more than one group."""
        breakers: dict[_Rule, list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            for rule in self._broken(row):
                breakers[rule].append(place)
        left = {place for place, row in enumerate(rows) if not row.label}
        costs = {
            rule: rule.price + _FALSE_ALARM * sum(place not in left for place in places)
            for rule, places in breakers.items()
        }
        chosen: list[_Rule] = []
        while len(chosen) < _MAX_RULES:
            caught = {rule: left.intersection(breakers[rule]) for rule in costs}
            costs = {
                rule: cost
                for rule, cost in costs.items()
                if len(caught[rule]) > cost and len({group_of(rows[i]) for i in caught[rule]}) > 1
            }
            if not costs:
                break
            chosen.append(max(costs, key=lambda rule: len(caught[rule]) - costs[rule]))
            left -= caught[chosen[-1]]
        return chosen

    def _broken(self, row: Row) -> list[_Rule]:
        """Every rule of the grammar that the row breaks. It needs no label, so folds share it."""
        if id(row) not in self._seen:
            text = self._survey.reply(row)
            counts = {what: tally(text, what) for what in COUNTABLE}
            found = (rule for item in self._items(row) for rule in self._fails(text, counts, item))
            shared = [self._rules.setdefault(rule, rule) for rule in dict.fromkeys(found)]
            self._seen[id(row)] = row, shared
        return self._seen[id(row)][1]

    def _fails(self, text: str, counts: dict[str, int], item: dict[str, Any]) -> Iterator[_Rule]:
        if self.kind is None or not _is_name(item.get(self.kind)):
            return
        kind = ((self.kind, item[self.kind]),)
        # A setting such as "at least" may turn a comparison round, so each gets its own rule.
        modes = [key for key in self._modes if _is_name(item.get(key))][:2]
        whens: list[_When] = [(*kind, (key, item[key])) for key in modes] or [kind]
        keys = sorted(key for key in item if _is_name(key) and key != self.kind)
        phrases = [key for key in keys if isinstance(item[key], (str, list))][:_MAX_KEYS]
        numbers = [key for key in keys if type(item[key]) in (int, float)][:_MAX_KEYS]
        lookups = [f"{lookup} {key}" for key in phrases for lookup in _LOOKUPS]
        for what, count in (counts | {what: tally(text, what, item) for what in lookups}).items():
            for relation, bound in _FIXED_BOUNDS:
                if not satisfies(count, relation, bound):
                    yield _Rule(kind, what, relation, bound)
            for key in numbers:
                for relation in _RELATIONS:
                    if not satisfies(count, relation, item[key]):
                        yield from (_Rule(when, what, relation, key) for when in whens)


def _is_name(value: object, longest: int = _MAX_NAME) -> bool:
    return isinstance(value, str) and len(repr(value)) <= longest


def _choice_keys(items: Sequence[dict[str, Any]]) -> list[str]:
    """The key that gives each item's kind, then keys with a few values, such as a relation."""
    values: dict[str, list[str]] = defaultdict(list)
    for item in items:
        for key, value in item.items():
            if _is_name(key, 30) and _is_name(value):
                values[key].append(value)
    distinct = {key: len(set(values[key])) for key in sorted(values)}
    repeated = [key for key, count in distinct.items() if 2 <= count <= len(values[key]) / 3]
    kinds = [
        key
        for key in repeated
        if distinct[key] <= _MAX_KINDS and share(key in item for item in items) >= 0.9
    ]
    if not kinds:
        return []
    kind = max(kinds, key=distinct.__getitem__)
    return [kind, *(key for key in repeated if key != kind and distinct[key] <= 4)]
