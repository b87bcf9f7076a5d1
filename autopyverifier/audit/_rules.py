"""Attack a rule on the rows of its pool, while `learn` can still change it."""

from collections.abc import Sequence

import numpy as np

from autopyverifier._arrays import Flags, Floats
from autopyverifier.audit._findings import Probe
from autopyverifier.audit._material import Forms, Material
from autopyverifier.audit._probes import Prober
from autopyverifier.audit._slowness import common_strains, is_exhausted, own_strains
from autopyverifier.audit._subjects import rule_verifier
from autopyverifier.audit._tricks import TRICKS
from autopyverifier.export import Check, Rule, reach
from autopyverifier.search import Pool, rule_scores, run_checks
from autopyverifier.trust import macro_f1
from autopyverifier.verifier import runs_code

_TRIES = {Forms.FITTING: 48, Forms.UNSEEN: 80}
_TRIES_THAT_RUN_CODE = 16  # Each starts a process.
_CHARACTERS = 40_000
_NOTICED = 0.25


def passes_on_pool(pool: Pool, rule: Rule) -> Flags:
    """Whether the rule passes each of the pool's rows."""
    scores = rule_scores(rule, lambda check: pool.column(check).honest, len(pool.rows))
    passes: Flags = (scores >= rule.pass_at) & ~pool.failed(rule.all_checks)
    return passes


def label_gap(pool: Pool, check: Check) -> float:
    """A check's mean on good rows, less its mean on bad ones."""
    values = np.nan_to_num(pool.column(check).honest)
    good = pool.labels == 1
    return float(values[good].mean() - values[~good].mean())


def rule_prober(pool: Pool, rule: Rule, material: Material, forms: Forms) -> Prober:
    """The command's probes, on fewer rows and without the search for a simplest example."""
    code = reach(check.symbol for check in rule.checks)
    count = _TRIES_THAT_RUN_CODE if any(runs_code(part.text) for part in code) else _TRIES[forms]
    agreement = 0.0
    if not all(check.stand_in for check in rule.checks):
        agreement = macro_f1(pool.labels, passes_on_pool(pool, Rule(rule.join, rule.pass_at)))
    verify = rule_verifier(pool.sandbox, rule)
    return Prober(verify, material, count, pool.seed, forms, agreement, characters=_CHARACTERS)


def stand_ins(pool: Pool, rule: Rule, probes: Sequence[Probe]) -> frozenset[Check]:
    """The checks that were proposed as stand-ins, and those that no change of meaning moves."""
    declared = frozenset(check for check in rule.checks if check.stand_in)
    suspects = {check for check in rule.checks if check.origin != "built-in"} - declared
    edits = {trick.name for trick in TRICKS if trick.keeps_surface} - {"padded"}
    counted = [p for p in probes if p.name in edits and p.tries and not p.overruled]
    if not suspects or not counted:
        return declared
    tries = [each for probe in counted for each in probe.tries]
    names = np.array([probe.name for probe in counted for _ in probe.tries])
    rows = [each.source for each in tries] + [each.row for each in tries]
    for check, result in run_checks(pool.sandbox, list(suspects), rows).items():
        moved = _moved(pool, check, *np.split(result.values, 2))
        if any(moved[names == probe.name].mean() >= _NOTICED for probe in counted):
            suspects.remove(check)
    return declared | suspects


def _moved(pool: Pool, check: Check, before: Floats, after: Floats) -> Flags:
    """Where a value went at least halfway from what good rows get to what bad ones get."""
    gap = label_gap(pool, check)
    moved: Flags = (before - after) * np.sign(gap) >= abs(gap) / 2
    return moved | (np.isnan(after) & ~np.isnan(before))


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
            strains += common_strains(good_first[0], length) + own_strains(own, good_first, length)
        for check, result in run_checks(pool.sandbox, group, [s.row for s in strains]).items():
            for row, error in result.errors.items():
                if is_exhausted(error):
                    slow.setdefault(
                        check, f"on an output of {strains[row].description}, it {error}"
                    )
    return slow
