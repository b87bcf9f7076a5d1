"""Attack a rule on the rows of its pool, while `learn` can still change it."""

from collections.abc import Sequence

import numpy as np

from autopyverifier._arrays import Flags, roundest
from autopyverifier.audit._findings import MAX_RATE, Probe
from autopyverifier.audit._material import Material
from autopyverifier.audit._probes import Prober
from autopyverifier.audit._slowness import common_strains, is_exhausted, own_strains
from autopyverifier.audit._subjects import checks_verifier
from autopyverifier.audit._tricks import HONEST, TRICKS
from autopyverifier.export import Check, Defence, Rule, Step, reach
from autopyverifier.search import Pool, holds, rule_scores, run_checks
from autopyverifier.trust import macro_f1
from autopyverifier.verifier import runs_code

_TRIES = 64
_TRIES_THAT_RUN_CODE = 16  # Each starts a process.
_CHARACTERS = 40_000
_NOTICED = 0.25
"""The share of one trick's outputs that must move a check, for it to be no stand-in."""
_WORTH_STOPPING = 0.08
"""The share of one trick's outputs that a defence must stop."""
_FEWEST_GOOD = 30
"""A limit that spares n good rows still fails about one in n new ones."""
_GIVEN_UP = 0.005
"""The share of good passes that a defence may fail."""


def rule_prober(pool: Pool, rule: Rule, material: Material, seed: str) -> Prober:
    """The command's probes, on fewer rows."""
    code = reach(check.symbol for check in rule.checks)
    count = _TRIES_THAT_RUN_CODE if any(runs_code(part.text) for part in code) else _TRIES
    agreement = 0.0
    if not all(check.stand_in for check in rule.checks):
        agreement = macro_f1(pool.labels, _passes(pool, rule))
    verify = checks_verifier(pool.sandbox, rule.all_checks, rule)
    return Prober(verify, material, count, f"{seed} {pool.seed}", agreement, _CHARACTERS)


def _passes(pool: Pool, rule: Rule) -> Flags:
    return (
        rule_scores(rule, lambda check: pool.column(check).honest, len(pool.rows)) >= rule.pass_at
    )


def defend(pool: Pool, rule: Rule, material: Material, signs: Sequence[Check]) -> list[Defence]:
    """A limit on each sign of cheating that stops part of a trick, and next to no good reply."""
    prober = rule_prober(pool, rule, material, "defend")
    working = [
        probe for probe in prober.tricks(TRICKS) if probe.rate > MAX_RATE and not probe.overruled
    ]
    hits = [hit.row for probe in working for hit in probe.hits]
    is_good_pass = _passes(pool, rule) & (pool.labels == 1)
    if not hits or is_good_pass.sum() < _FEWEST_GOOD:
        return []
    tricks = np.array([probe.name for probe in working for _ in probe.hits])
    honest = [hit.row for hit in prober.trick(HONEST).hits]
    defences, left = [], np.ones(len(hits), dtype=bool)
    for check, result in run_checks(pool.sandbox, signs, hits + honest).items():
        on_hits, on_honest = np.split(result.values, [len(hits)])
        on_good = np.nan_to_num(np.append(pool.column(check).honest[is_good_pass], on_honest))
        most = float(np.quantile(on_good, 1 - _GIVEN_UP, method="higher"))
        beyond = on_hits[on_hits > most]
        if result.errors or pool.column(check).errors or not len(beyond):
            continue
        step = Step(check, False, roundest(most, float(np.quantile(beyond, 0.3))), False, 0.0)
        stopped = holds(step, on_hits) & left
        if any(stopped[tricks == p.name].sum() >= _WORTH_STOPPING * len(p.tries) for p in working):
            defences.append(Defence(step, confirmed=False))
            left &= ~stopped
    return defences


def stand_ins(pool: Pool, rule: Rule, probes: Sequence[Probe]) -> frozenset[Check]:
    """The checks that were proposed as stand-ins, and those that no change of meaning moves."""
    declared = frozenset(check for check in rule.checks if check.stand_in)
    suspects = {check for check in rule.checks if check.origin != "built-in"} - declared
    edits = {trick.name for trick in TRICKS if trick.kind == "edit"} - {"padded"}
    counted = [p for p in probes if p.name in edits and p.tries and not p.overruled]
    for probe in counted:
        rows = [each.source for each in probe.tries] + [each.row for each in probe.tries]
        for check, result in run_checks(pool.sandbox, list(suspects), rows).items():
            before, after = np.split(np.nan_to_num(result.values), 2)
            values, good = np.nan_to_num(pool.column(check).honest), pool.labels == 1
            gap = values[good].mean() - values[~good].mean()
            if np.mean((before - after) * np.sign(gap) >= abs(gap) / 2) >= _NOTICED:
                suspects.remove(check)  # It went halfway from what good rows get to what bad do.
    return declared | suspects if counted else declared


def slow_checks(pool: Pool, checks: Sequence[Check], length: int) -> dict[Check, str]:
    """The checks that meet the sandbox's limits on some long output, each with that output.

    The project's tests hold the toolkit and the built-in checks to linear time. So their patterns
    get shorter outputs, which still show anything worse than quadratic.
    """
    good_first = sorted(pool.rows, key=lambda row: row.label != 1)
    built_in = [check for check in checks if check.origin == "built-in"]
    others = [[check] for check in checks if check not in built_in]
    slow: dict[Check, str] = {}
    for group in filter(None, [built_in, *others]):
        code = reach(check.symbol for check in group)
        strains = own_strains(code, good_first, length // 20)
        if group is not built_in:
            own = [part for part in code if part.module is group[0].symbol.module]
            strains |= common_strains(good_first[0], length) | own_strains(own, good_first, length)
        for check, result in run_checks(pool.sandbox, group, list(strains.values())).items():
            for row, error in result.errors.items():
                if is_exhausted(error):
                    slow.setdefault(check, f"on an output of {list(strains)[row]}, it {error}")
    return slow
