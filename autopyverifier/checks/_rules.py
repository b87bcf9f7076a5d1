"""Try every rule on one case of a requirement, and choose among them by the labels.

A rule earns its place in two ways: bad replies break it, and good replies keep it where replies to
other requirements would not.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

from autopyverifier.checks._measures import measures
from autopyverifier.checks._survey import group_of
from autopyverifier.rows import Row
from autopyverifier.toolkit import tally
from autopyverifier.toolkit._requirements import satisfies

_MAX_KEYS = 6
_MAX_RULES = 80
_SHORTLIST = 40
"""Rules for each case."""
# Earnings and costs are in bad replies caught.
_FALSE_ALARM = 1.5
_PER_NAT = 0.4
_MAX_SURPRISE = 3.0
_KINSHIP = 1.0
_MOST_WRONG = 0.2
_LOOKUPS = ("starts with", "ends with", "uses of", "words from")
_YES_OR_NO = ("starts", "ends", "wrappers", "JSON")
_FIXED_BOUNDS = (("==", 0), (">=", 1), ("==", 1), ("==", 2))
_RELATIONS = (">=", "<", "<=", ">", "==")

When = tuple[tuple[str, str], ...]
"""A kind's key and value, then perhaps those of a setting, such as "at least"."""


class Asked(NamedTuple):
    """One requirement of one row."""

    row: int
    item: dict[str, Any]
    reply: str


@dataclass(frozen=True, eq=False)
class Trial:
    """How one rule fares, whatever the labels are."""

    when: When
    what: str
    relation: str
    bound: int | str
    price: float
    keepers: frozenset[int]
    breakers: frozenset[int]
    surprise: float
    """How unlikely a reply to another requirement is to keep it, in nats."""

    @property
    def ties(self) -> set[tuple[object, ...]]:
        """What it may share with its kind's other settings, and its setting's other kinds."""
        if len(self.when) == 1:
            return set()
        kind, (_, setting) = self.when
        return {(kind, self.what, self.bound), (setting, self.relation)}


def try_rules(
    when: When, case: Sequence[Asked], others: Sequence[str], count: Callable[[str, str], int]
) -> Iterator[Trial]:
    """Every count, relation and bound. `count` is `tally` with a memory."""
    phrases = [key for key in _keys(case, str, list) if key != when[0][0]]
    numbers = _keys(case, int, float)
    lookups = [f"{lookup} {key}" for key in phrases for lookup in _LOOKUPS]
    counted = measures([asked.reply for asked in case], others)
    strangers = [asked._replace(reply=reply) for asked, reply in zip(case, cycle(others))]
    for rank, what in enumerate(dict.fromkeys([*lookups, *counted])):
        if what in lookups:
            counts = [tally(asked.reply, what, asked.item) for asked in (*case, *strangers)]
        else:
            counts = [count(asked.reply, what) for asked in (*case, *strangers)]
        for order, (relation, bound) in enumerate(_bounds(what, numbers)):
            price = _price(what, bound, has_parameters=bool(phrases or numbers))
            price += 1e-3 * rank + 1e-5 * order  # Ties go to the more usual rule.
            outcomes = _outcomes(case, counts, relation, bound)
            yield Trial(when, what, relation, bound, price, *outcomes)


def _keys(case: Sequence[Asked], *types: type) -> list[str]:
    """The keys that hold values of these types."""
    entries = (entry for asked in case for entry in asked.item.items())
    keys = {key for key, value in entries if isinstance(key, str) and type(value) in types}
    return sorted(keys)[:_MAX_KEYS]


def _bounds(what: str, numbers: Sequence[str]) -> Iterator[tuple[str, int | str]]:
    yield from _FIXED_BOUNDS
    if not what.startswith(_YES_OR_NO):
        yield from ((relation, key) for key in numbers for relation in _RELATIONS)


def _price(what: str, bound: int | str, *, has_parameters: bool) -> float:
    """What a rule must earn. The less of its item it reads, the likelier it fits by chance."""
    if what.startswith(_LOOKUPS):
        return 1.3
    if isinstance(bound, str):
        return 3.0 if what.startswith(("marks", "any")) else 1.4
    return 4.0 if has_parameters else 2.5


def _outcomes(
    case: Sequence[Asked], counts: Sequence[int], relation: str, bound: int | str
) -> tuple[frozenset[int], frozenset[int], float]:
    """The rows that keep a rule, those that break it, and its surprise.

    `counts` are of the case's own replies, and then of as many others.
    """
    keepers, breakers, tried, lucky = set(), set(), 0, 0
    for place, (row, item, _) in enumerate(case):
        limit = item.get(bound) if isinstance(bound, str) else bound
        if isinstance(limit, int | float):
            if satisfies(counts[place], relation, limit):
                keepers.add(row)
            else:
                breakers.add(row)
            tried += 1
            lucky += satisfies(counts[len(case) + place], relation, limit)
    surprise = math.log((tried + 1) / (lucky + 1))
    return frozenset(keepers - breakers), frozenset(breakers), surprise


class Chooser:
    """Greedily takes the rules that are worth their price on some labelled rows."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self._groups = {place: group_of(row) for place, row in rows.items()}
        self._good = {place for place, row in rows.items() if row.label}
        self._uncaught = set(rows) - self._good
        self._settled: set[When] = set()
        self._ties: set[tuple[object, ...]] = set()

    def choose(self, cases: Sequence[Sequence[Trial]]) -> list[Trial]:
        trials = [trial for case in cases for trial in self._shortlist(case)]
        chosen: list[Trial] = []
        while trials and len(chosen) < _MAX_RULES:
            best = max(trials, key=self._gain)
            if self._gain(best) <= 0:
                break
            chosen.append(best)
            self._settled.add(best.when)
            self._ties |= best.ties
            self._uncaught -= best.breakers
        return chosen

    def doubts(self, rule: Trial, chosen: Sequence[Trial]) -> list[str]:
        """Why a chosen rule is only a guess, if it is. The rules of a case stand together."""
        own = [trial for trial in chosen if trial.when == rule.when]
        rows = self._groups.keys() & (rule.keepers | rule.breakers)
        broken = {row for trial in own for row in trial.breakers} & rows
        explained = {row for trial in chosen if trial not in own for row in trial.breakers}
        kept, caught = (rows - broken) & self._good, broken - self._good - explained
        # Of so many rules, one catches the bad replies to a single query by luck.
        nats = max(trial.surprise for trial in own) * self._count_groups(kept)
        if not (kept and caught) or (self._count_groups(caught) == 1 and nats < _MAX_SURPRISE):
            return ["too few rows"]
        wrong = (broken & self._good) | (rows & self._uncaught)
        return ["often wrong"] if len(wrong) > _MOST_WRONG * len(rows) else []

    def _shortlist(self, trials: Sequence[Trial]) -> list[Trial]:
        return sorted(trials, key=self._earnings, reverse=True)[:_SHORTLIST]

    def _gain(self, trial: Trial) -> float:
        if trial.when in self._settled:
            # One query's replies fail alike, so a further rule must catch those of several.
            caught = trial.breakers & self._uncaught
            return len(caught) - self._cost(trial) if self._count_groups(caught) > 1 else 0
        ties = len(self._ties & trial.ties)
        if ties < 2 and self._good.isdisjoint(trial.keepers):
            return 0  # Any rule that every reply breaks would fit as well.
        return self._earnings(trial) + _KINSHIP * ties

    def _earnings(self, trial: Trial) -> float:
        """What it earns as the first rule of its case."""
        nats = trial.surprise * self._count_groups(trial.keepers & self._good)
        caught = trial.breakers & self._uncaught
        return len(caught) + min(_MAX_SURPRISE, _PER_NAT * nats) - self._cost(trial)

    def _cost(self, trial: Trial) -> float:
        return trial.price + _FALSE_ALARM * len(trial.breakers & self._good)

    def _count_groups(self, rows: Iterable[int]) -> int:
        return len({self._groups[row] for row in rows})
