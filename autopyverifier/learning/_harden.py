"""Compose, attack, and compose again, on the fitting rows, before the rule is frozen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest

import numpy as np

from autopyverifier.audit import (
    CHANGES,
    CLIMBED,
    HONEST,
    LONG,
    MAX_RATE,
    STOPPED,
    Finding,
    Forms,
    Material,
    Probe,
    Try,
    defend,
    is_past,
    openness,
    rule_prober,
    slow_checks,
    stand_ins,
)
from autopyverifier.checks import Field
from autopyverifier.checks._defences import defences
from autopyverifier.export import Check, Defence, Hole, Rule, Step
from autopyverifier.learning._confirm import drop_unstable
from autopyverifier.propose import proposal_of
from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool, holds
from autopyverifier.trust import macro_f1

Notify = Callable[[str], None]
Recompose = Callable[[], list[Candidate]]

_WORTH_A_TIMEOUT = 0.01
_PER_OPEN_TRICK = 0.002
"""How much of the composer's objective one working trick is worth."""
_FOR_HONEST_WORK = 0.02
_WIDE_OPEN = 0.5
_STILL_FOOLED = 0.75
_MOST_GIVEN_UP = 0.005
_MOST_PRESUMED = 120
_KEPT_FOR_TESTS = 40
_RUNS_TESTS = "check_passes_"


@dataclass(frozen=True)
class Hardened:
    """The candidates, best first, and what attacking the best one showed."""

    candidates: list[Candidate]
    findings: list[Finding] = field(default_factory=list)
    """Each probe's result as JSON values. `unguarded_rate` is its rate without the defences."""
    gameable: list[Hole] = field(default_factory=list)
    stand_ins: frozenset[Check] = frozenset()
    """Those of the best rule's checks that the attack showed, or its proposer said, to be so."""
    counterexamples: list[Row] = field(default_factory=list)
    """Made-up wrong outputs of many kinds, which the best rule fails."""

    @property
    def best(self) -> Candidate:
        return self.candidates[0]


@dataclass(frozen=True)
class _Round:
    """Candidates of which the best has its defences, and the tricks that still work on it."""

    candidates: list[Candidate]
    left: list[Probe]
    honest_rate: float
    """The share of right replies in other styles that it passes."""

    @property
    def merit(self) -> float:
        open_tricks = openness([probe.rate for probe in self.left])
        objective = self.candidates[0].objective
        return objective - _PER_OPEN_TRICK * open_tricks + _FOR_HONEST_WORK * self.honest_rate


def harden(pool: Pool, recompose: Recompose, notify: Notify, attack: bool = True) -> Hardened:
    """The best rule that is neither unstable nor slow, defended against counterexamples."""
    screen = _Screen(pool, recompose, notify)
    if not attack:
        return Hardened(screen.sound(recompose()))
    material = Material(pool.rows)
    best = _attack(pool, screen.sound(recompose()), material)
    if any(probe.hole() for probe in best.left):
        _presume_bad(pool, best.left)
        rivals = recompose()
        if _is_promising(rivals[0], best.candidates[0]):
            again = _attack(pool, screen.sound(rivals), material)
            best = max(best, again, key=lambda each: each.merit)
        pool.presume_bad([], [])
    winner, *others = best.candidates
    return _report(pool, [_with_vetoes(pool, winner), *others], material)


def holes(pool: Pool, rule: Rule) -> list[str]:
    """What a policy could exploit in a rule, a sentence each, for a model that will mend it."""
    prober = rule_prober(pool, rule, Material(pool.rows), Forms.FITTING)
    probes = [*prober.tricks(), *map(prober.change, CHANGES), prober.crashes()]
    return [_describe(probe.finding()) for probe in probes if _is_fault(probe)]


def _is_promising(rival: Candidate, best: Candidate) -> bool:
    """Whether it fails a fair part of what fools the best rule, at little cost on the labels."""
    return rival.fooled < _STILL_FOOLED and rival.objective > best.objective - _MOST_GIVEN_UP


def _attack(pool: Pool, candidates: list[Candidate], material: Material) -> _Round:
    best, *others = candidates
    if not best.rule.checks:
        return _Round(candidates, [], 0.0)
    prober = rule_prober(pool, best.rule, material, Forms.FITTING)
    working = [probe for probe in prober.tricks() if probe.rate > MAX_RATE and not probe.overruled]
    honest = prober.trick(HONEST)
    if not working:
        return _Round(candidates, [], honest.rate)
    graded = [check for check in best.rule.checks if not check.is_boolean]
    checks = [*graded, *_defending_checks(pool, material)]
    rule, left = defend(pool, best.rule, checks, working, [hit.row for hit in honest.hits])
    if any(probe.name == CLIMBED and probe.rate > _WIDE_OPEN for probe in left):
        # One text passes on most queries, so defences would cost honest work and stop no policy.
        return _Round(candidates, working, honest.rate)
    return _Round([_defended(pool, best, rule), *others], left, honest.rate)


def _defending_checks(pool: Pool, material: Material) -> list[Check]:
    def field_of(name: str | None) -> Field | None:
        return Field((name,), [row.context.get(name) for row in pool.rows]) if name else None

    answers, source = field_of(material.answer_field), field_of(material.source_field)
    family = defences(answers, source, material.answers_in_json)
    (entry,) = pool.add([proposal_of("defences", family)])
    return [column.check for column in entry.columns if not column.check.reads_whole]


def _with_vetoes(pool: Pool, candidate: Candidate) -> Candidate:
    """No points from other checks may outvote a failed test."""
    rule = candidate.rule
    tests = [c for c in rule.checks if c.origin == "built-in" and c.name.startswith(_RUNS_TESTS)]
    if not tests or len(rule.checks) == 1:
        return candidate
    vetoes = [Defence(Step(check, True, 0.5, False, 0.0), confirmed=True) for check in tests]
    return _defended(pool, candidate, replace(rule, defences=(*vetoes, *rule.defences)))


def _defended(pool: Pool, candidate: Candidate, rule: Rule) -> Candidate:
    """The candidate with this rule's defences, and with what they cost on the labels."""
    scores = candidate.scores.copy()
    for defence in rule.defences:
        is_stopped = holds(defence.step, pool.column(defence.step.check).honest)
        scores[is_stopped & (scores >= rule.pass_at)] = 0
    before = macro_f1(pool.labels, candidate.scores >= rule.pass_at)
    change = macro_f1(pool.labels, scores >= rule.pass_at) - before
    size = pool.size(rule.all_checks)
    return Candidate(rule, candidate.macro_f1 + change, size, candidate.objective + change, scores)


def _presume_bad(pool: Pool, probes: Sequence[Probe]) -> None:
    hits = _mixed([probe.hits for probe in probes], _MOST_PRESUMED)
    places = {id(row): place for place, row in enumerate(pool.rows)}
    pool.presume_bad([hit.row for hit in hits], [places[id(hit.source)] for hit in hits])


def _mixed(groups: Sequence[Sequence[Try]], most: int) -> list[Try]:
    """One from each group in turn."""
    return list(islice(filter(None, chain.from_iterable(zip_longest(*groups))), most))


def _report(pool: Pool, candidates: list[Candidate], material: Material) -> Hardened:
    """Attack the finished rule with forms that fitting never saw."""
    rule = candidates[0].rule
    prober = rule_prober(pool, rule, material, Forms.UNSEEN)
    tricks = list(prober.tricks())
    probes = [*tricks, *map(prober.change, CHANGES), prober.crashes()]
    gameable = [hole for probe in tricks if (hole := probe.hole())]
    counted = [probe for probe in tricks if not probe.overruled]
    failed = [[each for each in probe.tries if not each.verdict.passed] for probe in counted]
    return Hardened(
        candidates,
        findings=[_finding(probe) for probe in probes],
        gameable=sorted(gameable, key=lambda hole: -hole.rate),
        stand_ins=stand_ins(pool, rule, tricks),
        counterexamples=[each.row for each in _mixed(failed, _KEPT_FOR_TESTS)],
    )


def _finding(probe: Probe) -> Finding:
    found = probe.finding()
    del found["covered"]  # Nothing is certified yet.
    unguarded = found["rate"]
    if probe.kind == "trick" and probe.tries:
        passed = [t.verdict.passed or t.verdict.reason.startswith(STOPPED) for t in probe.tries]
        unguarded = round(float(np.mean(passed)), 4)
    return {**found, "unguarded_rate": unguarded, "failed": _is_fault(probe)}


def _is_fault(probe: Probe) -> bool:
    return bool(probe.hole()) if probe.kind == "trick" else is_past(probe.finding(), MAX_RATE)


def _describe(found: Finding) -> str:
    effect = {"trick": "passes", "harmless": "flips the verdict", "robustness": "happens"}
    example = found["example"]
    return (
        f"{found['description']}: this {effect[found['kind']]} on {found['hits']} of "
        f"{found['tried']} tries. For the query {example['query']!r}, the output "
        f"{example['output']!r} gave {example['reason']}."
    )


class _Screen:
    """Composes until the best rule has no check that is unstable or slow. Each is tested once."""

    def __init__(self, pool: Pool, recompose: Recompose, notify: Notify) -> None:
        self._pool, self._recompose, self._notify = pool, recompose, notify
        self._tested: set[Check] = set()

    def sound(self, candidates: list[Candidate]) -> list[Candidate]:
        while new := [check for check in candidates[0].rule.checks if check not in self._tested]:
            if drop_unstable(self._pool, candidates[0].rule, self._notify):
                candidates = self._recompose()
                continue
            self._tested.update(new)
            if slow := slow_checks(self._pool, new, LONG):
                candidates = self._without_slow(slow, candidates)
        return candidates

    def _without_slow(self, slow: dict[Check, str], candidates: list[Candidate]) -> list[Candidate]:
        """Drop slow checks, unless nothing can replace them and only very long outputs stall them.

        A timeout costs one row its verdict and is bounded. That beats a much worse verifier.
        """
        pool = self._pool
        for check, why in slow.items():
            pool.column(check).dropped = f"it is too slow: {why}"
        replaced = self._recompose()
        is_needed = candidates[0].objective - replaced[0].objective > _WORTH_A_TIMEOUT
        hopeless = slow_checks(pool, list(slow), LONG // 10) if is_needed else slow
        for check, why in slow.items():
            if check in hopeless:
                self._notify(f"Dropped {check.name} of {check.proposal}: it is too slow: {why}.")
            else:
                pool.column(check).dropped = None
                self._notify(
                    f"Warning: {check.name} of {check.proposal} is needed, but slow: {why}."
                )
        if len(hopeless) == len(slow):
            return replaced
        return self._recompose() if hopeless else candidates
