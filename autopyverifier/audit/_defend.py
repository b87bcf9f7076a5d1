"""Choose the few defences that stop a rule's counterexamples, at a price that the labels allow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Flags, Floats, roundest
from autopyverifier.audit._findings import MAX_RATE, Probe
from autopyverifier.audit._rules import label_gap, passes_on_pool
from autopyverifier.export import Check, Defence, Rule, Step
from autopyverifier.rows import Row
from autopyverifier.search import Pool, holds, run_checks
from autopyverifier.trust import CONFIDENCE, error_bound, macro_f1

MAX_COST = 0.004
"""The most macro-F1 that defences may cost on the fitting rows."""

_MOST_DEFENCES = 5
_GOOD_ROWS_EACH = 15
"""A defence that spares n good rows still fails about one in n new ones, so few rows allow few."""
_HONEST_LOST = 0.04
_EXTREMES = 12
# Prices, in units of one trick that goes from always passing to never passing.
_PER_DEFENCE = 0.15
_PER_LINE = 0.002
_PER_F1 = 200


class Defended(NamedTuple):
    """A rule with its defences, and each trick's counterexamples that still pass."""

    rule: Rule
    left: list[Probe]


class _Option(NamedTuple):
    step: Step
    stops_real: Flags
    stops_hits: Flags


def openness(rates: Sequence[float] | Floats) -> float:
    """About how many tricks work. A trick's last few passes count for more than its first."""
    excess = np.sqrt(rates) - np.sqrt(MAX_RATE / 2)
    return float(excess.clip(min=0).sum())


def defend(
    pool: Pool, rule: Rule, checks: Sequence[Check], probes: Sequence[Probe], honest: Sequence[Row]
) -> Defended:
    """Greedily add the threshold on one of `checks` that closes most for its price.

    `honest` rows are made-up right ones, of which a threshold may stop hardly any.
    """
    chooser = _Chooser(pool, rule, probes)
    options = list(chooser.options(checks, honest))
    chosen: list[_Option] = []
    most = min(_MOST_DEFENCES, math.ceil(pool.labels.sum() / _GOOD_ROWS_EACH))
    while len(chosen) < most:
        # A check's new threshold takes the place of its old one.
        trials = [[*_others(chosen, option), option] for option in options]
        best = max([chosen, *trials], key=chooser.merit)
        if best is chosen:
            break
        chosen = max([best, *(_others(best, option) for option in best)], key=chooser.merit)
    defences = [Defence(option.step, chooser.is_confirmed(option)) for option in chosen]
    defences.sort(key=lambda defence: not defence.confirmed)
    return Defended(replace(rule, defences=tuple(defences)), chooser.left(chosen))


def _others(chosen: Sequence[_Option], option: _Option) -> list[_Option]:
    return [other for other in chosen if other.step.check is not option.step.check]


class _Chooser:
    """Weighs sets of thresholds against the labelled rows and the counterexamples that pass."""

    def __init__(self, pool: Pool, rule: Rule, probes: Sequence[Probe]) -> None:
        self._pool, self._rule, self._probes = pool, rule, probes
        self._passed = passes_on_pool(pool, rule)
        self._good = pool.labels == 1
        self._trick = np.repeat(np.arange(len(probes)), [len(probe.hits) for probe in probes])
        self._tries = np.array([len(probe.tries) for probe in probes])

    def options(self, checks: Sequence[Check], honest: Sequence[Row]) -> Iterator[_Option]:
        """Each check at each threshold that cuts counterexamples off from the good rows."""
        hits = [hit.row for probe in self._probes for hit in probe.hits]
        for check, result in run_checks(self._pool.sandbox, checks, [*hits, *honest]).items():
            column = self._pool.column(check)
            if result.errors or column.errors:
                continue
            on_hits, on_honest = np.split(result.values, [len(hits)])
            on_good = np.append(column.honest[self._passed & self._good], on_honest)
            for step in _steps(check, self._bad_end(check), on_good, on_hits):
                if holds(step, on_honest).sum() <= _HONEST_LOST * len(honest):
                    stops_real = holds(step, column.honest) & self._passed
                    yield _Option(step, stops_real, holds(step, on_hits))

    def merit(self, chosen: Sequence[_Option]) -> float:
        failed = _any([option.stops_real for option in chosen], len(self._passed))
        # Bad rows that a threshold stops may be luck, and each good one stands for unseen others.
        cost = self._loss(failed & self._good)
        if (cost + self._loss(failed)) / 2 > MAX_COST:
            return -np.inf
        stopped = _any([option.stops_hits for option in chosen], len(self._trick))
        rates = np.bincount(self._trick, ~stopped) / self._tries
        size = self._pool.size([*self._rule.checks, *(option.step.check for option in chosen)])
        price = _PER_DEFENCE * len(chosen) + _PER_LINE * size + _PER_F1 * cost
        return round(-openness(rates) - price, 6)

    def is_confirmed(self, option: _Option) -> bool:
        """Whether the labelled rows that it turns into fails are surely bad, nearly all of them."""
        labels = self._pool.labels[option.stops_real]
        worst = error_bound(float(labels.mean()), len(labels), CONFIDENCE) if len(labels) else 1
        return worst <= self._pool.limits.fails

    def left(self, chosen: Sequence[_Option]) -> list[Probe]:
        stopped = iter(_any([option.stops_hits for option in chosen], len(self._trick)))
        return [replace(p, hits=[hit for hit in p.hits if not next(stopped)]) for p in self._probes]

    def _bad_end(self, check: Check) -> int:
        """1 if its high values are the bad ones, and -1 if its low ones are."""
        if check in self._rule.checks:
            return -1 if label_gap(self._pool, check) > 0 else 1
        return -1 if check.is_boolean else 1

    def _loss(self, stopped: Flags) -> float:
        """The macro-F1 that is lost by failing these rows."""
        labels, passed = self._pool.labels, self._passed
        return macro_f1(labels, passed) - macro_f1(labels, passed & ~stopped)


def _steps(check: Check, bad_end: int, good: Floats, bad: Floats) -> Iterator[Step]:
    """Thresholds just past each of the most extreme good rows, halfway to the counterexamples."""
    good, bad = bad_end * good[~np.isnan(good)], bad_end * bad
    for last_kept in np.unique(np.sort(good)[-_EXTREMES:]).tolist():
        beyond = bad[bad > last_kept]
        if len(beyond) > 1:
            first_stopped = float(np.quantile(beyond, 0.03, method="lower"))
            low, high = sorted([bad_end * last_kept, bad_end * first_stopped])
            yield Step(check, bad_end < 0, roundest(low, high), if_none=False, score=0.0)


def _any(flags: Sequence[Flags], size: int) -> Flags:
    return np.array(np.any([np.zeros(size, dtype=bool), *flags], axis=0))
