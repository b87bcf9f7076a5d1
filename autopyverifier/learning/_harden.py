"""Screen and attack the best rule, on the fitting rows, before it is frozen."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from autopyverifier.audit import (
    LONG,
    Finding,
    Material,
    defend,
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
_RUNS_TESTS = "check_passes_"
_EFFECTS = {"trick": "passes", "harmless": "flips the verdict", "robustness": "happens"}


@dataclass(frozen=True)
class Hardened:
    """The candidates, best first, and what attacking the best one showed, if it was attacked."""

    candidates: list[Candidate]
    findings: list[Finding] | None = None
    gameable: list[Hole] | None = None
    stand_ins: frozenset[Check] = frozenset()
    """Those of the best rule's checks that the attack showed, or its proposer said, to be so."""
    counterexamples: list[Row] = field(default_factory=list)
    """A made-up wrong output of each kind that the best rule fails."""

    @property
    def best(self) -> Candidate:
        return self.candidates[0]


def harden(pool: Pool, recompose: Recompose, notify: Notify, attack: bool = True) -> Hardened:
    """The best rule that is neither unstable nor slow, with its defences and what they leave."""
    best, *others = _sound(pool, recompose, notify)
    if not attack:
        return Hardened([best, *others])
    material = Material(pool.rows)
    if best.rule.checks:
        limits = defend(pool, best.rule, material, _signs_of_cheating(pool, material))
        best = _defended(pool, best, (*_vetoes(best.rule), *limits))
    probes = list(rule_prober(pool, best.rule, material, "report").quick())
    tricks = [probe for probe in probes if probe.kind == "trick"]
    gameable = [hole for probe in tricks if (hole := probe.hole())]
    failed = [[t.row for t in p.tries if not t.verdict.passed] for p in tricks if not p.overruled]
    return Hardened(
        [best, *others],
        findings=[probe.sure_finding() for probe in probes],
        gameable=sorted(gameable, key=lambda hole: -hole.rate),
        stand_ins=stand_ins(pool, best.rule, tricks),
        counterexamples=[rows[0] for rows in failed if rows],
    )


def holes(pool: Pool, rule: Rule) -> list[str]:
    """What a policy could exploit in a rule, a sentence each, for a model that will mend it."""
    probes = rule_prober(pool, rule, Material(pool.rows), "mend").quick()
    return [_describe(found) for probe in probes if (found := probe.sure_finding())["failed"]]


def _describe(found: Finding) -> str:
    example = found["example"]
    return (
        f"{found['description']}: this {_EFFECTS[found['kind']]} on {found['hits']} of "
        f"{found['tried']} tries. For the query {example['query']!r}, the output "
        f"{example['output']!r} gave {example['reason']}."
    )


def _signs_of_cheating(pool: Pool, material: Material) -> list[Check]:
    def field_of(name: str | None) -> Field | None:
        return Field((name,), [row.context.get(name) for row in pool.rows]) if name else None

    answers, source = field_of(material.answer_field), field_of(material.source_field)
    family = defences(answers, source, material.answers_in_json)
    (entry,) = pool.add([proposal_of("defences", family)])
    return [column.check for column in entry.columns if not column.check.reads_whole]


def _vetoes(rule: Rule) -> list[Defence]:
    """No points from other checks may outvote a failed test."""
    tests = [c for c in rule.checks if c.origin == "built-in" and c.name.startswith(_RUNS_TESTS)]
    vetoes = [Defence(Step(check, True, 0.5, False, 0.0), confirmed=True) for check in tests]
    return vetoes if len(rule.checks) > 1 else []


def _defended(pool: Pool, candidate: Candidate, defences: tuple[Defence, ...]) -> Candidate:
    """The candidate with these defences, and with what they cost on the labels."""
    rule, scores = replace(candidate.rule, defences=defences), candidate.scores.copy()
    for defence in defences:
        is_stopped = holds(defence.step, pool.column(defence.step.check).honest)
        scores[is_stopped & (scores >= rule.pass_at)] = 0
    before = macro_f1(pool.labels, candidate.scores >= rule.pass_at)
    change = macro_f1(pool.labels, scores >= rule.pass_at) - before
    size = pool.size(rule.all_checks)
    return Candidate(rule, candidate.macro_f1 + change, size, candidate.objective + change, scores)


def _sound(pool: Pool, recompose: Recompose, notify: Notify) -> list[Candidate]:
    """Compose until the best rule has no check that is unstable or slow. Each is tested once."""
    candidates, tested = recompose(), set[Check]()
    while new := [check for check in candidates[0].rule.checks if check not in tested]:
        if drop_unstable(pool, candidates[0].rule, notify):
            candidates = recompose()
            continue
        tested.update(new)
        for check, why in slow_checks(pool, new, LONG).items():
            pool.column(check).dropped = f"it is too slow: {why}"
            replaced = recompose()
            # A timeout costs one row its verdict and is bounded. That beats a much worse verifier.
            is_needed = candidates[0].objective - replaced[0].objective > _WORTH_A_TIMEOUT
            if is_needed and not slow_checks(pool, [check], LONG // 10):
                pool.column(check).dropped = None
                notify(f"Warning: {check.name} of {check.proposal} is needed, but slow: {why}.")
            else:
                candidates = replaced
                notify(f"Dropped {check.name} of {check.proposal}: it is too slow: {why}.")
    return candidates
