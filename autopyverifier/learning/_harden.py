"""Probe the best rule on the fitting rows, before it is frozen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from autopyverifier.audit import (
    LONG,
    MAX_RATE,
    Finding,
    Material,
    choose_guards,
    guard_file,
    guarded,
    is_past,
    probe_rule,
    slow_checks,
)
from autopyverifier.export import Check, Rule
from autopyverifier.learning._confirm import drop_unstable
from autopyverifier.propose import Proposal
from autopyverifier.search import Candidate, Pool
from autopyverifier.trust import macro_f1

Notify = Callable[[str], None]

_WORTH_A_TIMEOUT = 0.01


class Hardened(list[Candidate]):
    """The candidates, best first. The best one has its guards."""

    def __init__(self, candidates: Iterable[Candidate], findings: Sequence[Finding] = ()) -> None:
        super().__init__(candidates)
        self.findings = list(findings)
        """What each probe finds in the guarded rule, as JSON values. `unguarded_rate` is its
        rate before the guards."""


def harden(pool: Pool, recompose: Callable[[], list[Candidate]], notify: Notify) -> Hardened:
    """Compose until no check has to be dropped, then guard the best rule against tricks."""
    best, *others = _without_faulty_checks(pool, recompose, notify)
    material = Material(pool.rows)
    probes = probe_rule(pool, best.rule, material)
    chosen = choose_guards(pool, best, material, probes)
    if chosen:
        best = _with_guards(pool, best, guard_file(option.source for option in chosen))
    findings = []
    for probe in probes:
        found = guarded(probe, chosen).finding()
        before = probe.finding()["rate"]
        findings.append({**found, "unguarded_rate": before, "failed": is_past(found, MAX_RATE)})
    # Without answers in the context, what counts as a trick is too unsure to warn about.
    left = [f for f in findings if f["failed"] and f["kind"] == "trick" and material.answer_field]
    if left and best.rule.checks:
        rates = ", ".join(f"{found['name']} ({found['rate']:.0%})" for found in left)
        notify(
            f"Warning: some tricks still earn a pass: {rates}. Before you train against this "
            "verifier, see them with `autopyverifier audit`."
        )
    return Hardened([best, *others], findings)


def holes(pool: Pool, rule: Rule) -> list[str]:
    """What a policy could exploit in a rule, a sentence each, for a model that will mend it."""
    findings = (probe.finding() for probe in probe_rule(pool, rule, Material(pool.rows)))
    slow = slow_checks(pool, rule.checks, LONG)
    return [
        *(_describe(found) for found in findings if is_past(found, MAX_RATE)),
        *(f"{check.name} is too slow: {why}." for check, why in slow.items()),
    ]


def _describe(found: Finding) -> str:
    effect = {"trick": "passes", "harmless": "flips the verdict", "robustness": "happens"}
    example = found["example"]
    return (
        f"{found['description']}: this {effect[found['kind']]} on {found['hits']} of "
        f"{found['tried']} tries. For the query {example['query']!r}, the output "
        f"{example['output']!r} gave {example['reason']}."
    )


def _without_faulty_checks(
    pool: Pool, recompose: Callable[[], list[Candidate]], notify: Notify
) -> list[Candidate]:
    candidates = recompose()
    tested: set[Check] = set()
    while True:
        rule = candidates[0].rule
        if drop_unstable(pool, rule, notify):
            candidates = recompose()
            continue
        slow = slow_checks(pool, [check for check in rule.checks if check not in tested], LONG)
        tested.update(rule.checks)
        if not slow:
            return candidates
        candidates = _without_slow(pool, slow, candidates, recompose, notify)


def _without_slow(
    pool: Pool,
    slow: dict[Check, str],
    candidates: list[Candidate],
    recompose: Callable[[], list[Candidate]],
    notify: Notify,
) -> list[Candidate]:
    """Drop slow checks, unless nothing can replace them and only very long outputs stall them.

    A timeout costs one row its verdict and is bounded. That is better than a much worse verifier.
    """
    for check, why in slow.items():
        pool.column(check).dropped = f"it is too slow: {why}"
    replaced = recompose()
    is_needed = candidates[0].objective - replaced[0].objective > _WORTH_A_TIMEOUT
    hopeless = slow_checks(pool, list(slow), LONG // 10) if is_needed else slow
    for check, why in slow.items():
        if check in hopeless:
            notify(f"Dropped {check.name} of {check.proposal}: {pool.column(check).dropped}.")
        else:
            pool.column(check).dropped = None
            notify(f"Warning: {check.name} of {check.proposal} is needed, but slow: {why}.")
    if len(hopeless) == len(slow):
        return replaced
    return recompose() if hopeless else candidates


def _with_guards(pool: Pool, best: Candidate, source: str) -> Candidate:
    (entry,) = pool.add([Proposal("guards", source, "built-in")])
    for column in entry.columns:
        column.dropped = "it is a guard, which stands outside the rule"
    rule = replace(best.rule, guards=tuple(column.check for column in entry.columns))
    scores = np.where(np.any([c.values == 0 for c in entry.columns], axis=0), 0.0, best.scores)
    before, after = (macro_f1(pool.labels, s >= rule.pass_at) for s in (best.scores, scores))
    return replace(
        best,
        rule=rule,
        scores=scores,
        macro_f1=best.macro_f1 + after - before,
        objective=best.objective + after - before,
        size=pool.size((*rule.checks, *rule.guards)),
    )
