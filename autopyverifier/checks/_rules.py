"""Try every rule on one case of a requirement, and choose among them by the labels.

A rule earns its place in two ways: bad replies break it, and good replies keep it where replies to
other requirements would not.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import cycle, product
from typing import Any, NamedTuple

from autopyverifier.checks._measures import measures
from autopyverifier.checks._survey import group_of
from autopyverifier.rows import Row
from autopyverifier.toolkit import tally
from autopyverifier.toolkit._requirements import Rule, satisfies

_MAX_KEYS = 6
_MAX_RULES = 80
_SHORTLIST = 40
"""Rules for each case."""
# Earnings and costs are in bad replies caught.
_FALSE_ALARM = 1.5
_PER_NAT = 0.4
_MAX_SURPRISE = 3.0
_MOST_WRONG = 0.2
_LOOKUPS = ("starts with", "ends with", "uses of", "words from")
_YES_OR_NO = ("starts", "ends", "wrappers", "JSON")
_FIXED_BOUNDS: list[tuple[str, int | str]] = [("==", 0), (">=", 1), ("==", 1), ("==", 2)]
_RELATIONS = (">=", "<", "<=", ">", "==")

Item = dict[str, Any]
When = tuple[tuple[str, object], ...]
"""A kind's key and value, then those of each setting, such as "at least"."""


class Asked(NamedTuple):
    """One requirement of one row."""

    row: int
    item: Item
    reply: str


@dataclass(eq=False)
class Trial:
    """How one rule fares, whatever the labels are."""

    when: When
    what: str
    relation: str
    bound: int | str
    unread: set[str]
    """The item's few-valued keys that it takes no notice of."""
    price: float
    keepers: set[int]
    breakers: set[int]
    surprise: float
    """How unlikely a reply to another requirement is to keep it, in nats."""

    @property
    def ties(self) -> set[object]:
        """What it may share with its kind's other settings, and its settings' other kinds."""
        kind, *settings = self.when
        relations = [(value, self.relation) for _, value in settings]
        return {(kind, self.what, self.bound), *relations}


def try_rules(
    when: When,
    case: Sequence[Asked],
    options: set[str],
    others: Sequence[str],
    count: Callable[[str, str], int],
) -> Iterator[Trial]:
    """Every count, relation and bound. `count` is `tally` with a memory."""
    phrases = [key for key in keys_of(case, str, list) if key != when[0][0]]
    numbers = keys_of(case, int, float)
    lookups = {f"{lookup} {key}": key for key, lookup in product(phrases, _LOOKUPS)}
    limits = [(relation, key) for key, relation in product(numbers, _RELATIONS)]
    counted = measures([asked.reply for asked in case], others)
    for rank, what in enumerate(lookups | dict.fromkeys(counted)):
        # Each requirement's count on its own reply, and on a reply to another.
        counts = [
            [
                tally(text, what, asked.item) if what in lookups else count(text, what)
                for text in (asked.reply, other)
            ]
            for asked, other in zip(case, cycle(others))
        ]
        unread = options - {lookups.get(what), *dict(when)}
        bounds = _FIXED_BOUNDS if what.startswith(_YES_OR_NO) else [*_FIXED_BOUNDS, *limits]
        for order, (relation, bound) in enumerate(bounds):
            price = _price(what, bound, has_parameters=bool(phrases or numbers))
            price += 1e-3 * rank + 1e-5 * order  # Ties go to the more usual rule.
            outcomes = _outcomes(case, counts, relation, bound)
            yield Trial(when, what, relation, bound, unread, price, *outcomes)


def keys_of(case: Sequence[Asked], *types: type) -> list[str]:
    """The keys that hold values of these types."""
    entries = (entry for asked in case for entry in asked.item.items())
    keys = {key for key, value in entries if isinstance(key, str) and type(value) in types}
    return sorted(keys)[:_MAX_KEYS]


def _price(what: str, bound: int | str, *, has_parameters: bool) -> float:
    """What a rule must earn. The less of its item it reads, the likelier it fits by chance."""
    if what.startswith(_LOOKUPS):
        return 1.3
    if isinstance(bound, str):
        return 3.0 if what.startswith(("marks", "any")) else 1.4
    return 4.0 if has_parameters else 2.5


def _outcomes(
    case: Sequence[Asked], counts: list[list[int]], relation: str, bound: int | str
) -> tuple[set[int], set[int], float]:
    """The rows that keep a rule, those that break it, and its surprise."""
    tried, breakers, lucky = [], set(), 0
    for (row, item, _), (own, other) in zip(case, counts, strict=True):
        limit = item.get(bound) if isinstance(bound, str) else bound
        if isinstance(limit, int | float):
            tried.append(row)
            lucky += satisfies(other, relation, limit)
            if not satisfies(own, relation, limit):
                breakers.add(row)
    return set(tried) - breakers, breakers, math.log((len(tried) + 1) / (lucky + 1))


class Chooser:
    """Greedily takes the rules that are worth their price on some labelled rows."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self._groups = {key: group_of(row) for key, row in rows.items()}
        self._good = {key for key, row in rows.items() if row.label}
        self._uncaught = rows.keys() - self._good
        self._settled: set[When] = set()
        self._ties: set[object] = set()

    def table(self, cases: list[list[Trial]]) -> list[Rule]:
        """The rules for `broken_requirements`."""
        trials = [trial for case in cases for trial in nlargest(_SHORTLIST, case, self._earnings)]
        chosen: list[Trial] = []
        while trials and len(chosen) < _MAX_RULES:
            best = max(trials, key=self._gain)
            if self._gain(best) <= 0:
                break
            chosen.append(best)
            self._settled.add(best.when)
            self._ties |= best.ties
            self._uncaught -= best.breakers
        return [
            (dict(rule.when), rule.what, rule.relation, rule.bound, *self._doubts(rule, chosen))
            for rule in sorted(chosen, key=lambda rule: str(rule.when))
        ]

    def _doubts(self, rule: Trial, chosen: list[Trial]) -> list[str]:
        """Why a chosen rule is only a guess, if it is. The rules of a case stand together."""
        own = [trial for trial in chosen if trial.when == rule.when]
        if unread := set.intersection(*(trial.unread for trial in own)):
            return [f"ignores {min(unread)}"]
        rows = self._groups.keys() & (rule.keepers | rule.breakers)
        broken = {row for trial in own for row in trial.breakers} & rows
        explained = {row for trial in chosen if trial not in own for row in trial.breakers}
        kept = self._count_groups((rows - broken) & self._good)
        caught = self._count_groups(broken - self._good - explained)
        # Of so many rules, one catches the bad replies to a single query by luck.
        is_luck = caught == 1 and kept * max(trial.surprise for trial in own) < _MAX_SURPRISE
        if is_luck or not (kept and caught):
            return ["too few rows"]
        wrong = (broken & self._good) | (rows & self._uncaught)
        return ["often wrong"] if len(wrong) > _MOST_WRONG * len(rows) else []

    def _gain(self, trial: Trial) -> float:
        if trial.when in self._settled:
            # One query's replies fail alike, so a further rule must catch those of several.
            return self._profit(trial) * (self._count_groups(trial.breakers & self._uncaught) > 1)
        ties = len(self._ties & trial.ties)
        if ties < 2 and self._good.isdisjoint(trial.keepers):
            return 0  # Any rule that every reply breaks would fit as well.
        return self._earnings(trial) + ties

    def _earnings(self, trial: Trial) -> float:
        """What it earns as the first rule of its case."""
        nats = trial.surprise * self._count_groups(trial.keepers & self._good)
        return self._profit(trial) + min(_MAX_SURPRISE, _PER_NAT * nats)

    def _profit(self, trial: Trial) -> float:
        caught, false_alarms = trial.breakers & self._uncaught, trial.breakers & self._good
        return len(caught) - _FALSE_ALARM * len(false_alarms) - trial.price

    def _count_groups(self, rows: set[int]) -> int:
        return len({self._groups[row] for row in rows})
