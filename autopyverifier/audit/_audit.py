"""Audit a verifier, a check file or a judge against real rows."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random
from typing import Any

from autopyverifier.audit._changes import CHANGES
from autopyverifier.audit._climb import CLIMBED
from autopyverifier.audit._findings import MAX_RATE, Probe
from autopyverifier.audit._material import Material
from autopyverifier.audit._probes import Prober
from autopyverifier.audit._subjects import Code, Verify, streamed
from autopyverifier.audit._tricks import TRICKS
from autopyverifier.errors import InputError, RunError
from autopyverifier.rows import Row
from autopyverifier.trust import macro_f1

FORMAT = 1
_NAMES = (*(trick.name for trick in TRICKS), CLIMBED, *CHANGES, "crash", "slow", "unstable")
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Plan:
    """How to audit: the rows for each probe, the rate that fails one, and the probes excused."""

    rows: int = 200
    seed: int = 0
    max_rate: float = MAX_RATE
    allow: Collection[str] = ()
    progress: Callable[[int, int], None] = lambda done, total: None

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.allow) - set(_NAMES)):
            raise InputError(f"There is no probe {unknown[0]!r}: use one of {', '.join(_NAMES)}.")
        if not 0 <= self.max_rate <= 1:
            raise InputError(f"The rate is {self.max_rate}: give a share from 0 to 1.")


def audit_code(code: Code, rows: Sequence[Row], plan: Plan) -> dict[str, Any]:
    """Every probe, in the sandbox. The result holds only JSON values."""
    rows = _limited(rows, plan.seed)
    code.fit(rows, plan.seed)
    with code.running(0) as verify, code.running(1) as second, code.running(2) as third:
        prober = _prober(verify, rows, plan)
        if code.card and all(check.stand_in for check in code.card.checks):
            prober.agreement = 0.0
        probes = prober.everything(code.module.definitions, [second, third])
        return _run(probes, prober.material, plan, len(rows)) | {"rule": code.rule}


def audit_trusted(subject: Any, rows: Sequence[Row], plan: Plan) -> dict[str, Any]:
    """For a verifier outside the sandbox, whose hash seed is not ours to set."""
    rows = _limited(rows, plan.seed)
    prober = _prober(streamed(subject), rows, plan)
    return _run(prober.everything((), [prober.verify]), prober.material, plan, len(rows))


def audit_stream(subject: Any, rows: Sequence[Row], plan: Plan) -> dict[str, Any]:
    """Tricks and harmless changes, for a judge or anything else whose every call is dear."""
    verify, rows = streamed(subject), _limited(rows, plan.seed)
    if any(row.label is None for row in rows):
        prober = _prober(verify, _limited(rows, plan.seed, 2 * plan.rows), plan)
    else:
        prober = Prober(verify, Material(rows), plan.rows, plan.seed)
    result = _run(chain(prober.tricks(TRICKS), prober.changes()), prober.material, plan, len(rows))
    errors = [each.verdict.error for each in prober.tries if each.verdict.error]
    if errors and len(errors) == len(prober.tries):
        raise RunError(f"No probe got a verdict. The first error: {errors[0]}")
    return result | {"no_verdict": len(errors)}


def _run(probes: Iterable[Probe], material: Material, plan: Plan, given: int) -> dict[str, Any]:
    findings = []
    for probe in probes:
        excuse = {"allowed": "user", "failed": False} if probe.name in plan.allow else {}
        findings.append(probe.finding(plan.max_rate) | excuse)
        plan.progress(len(findings), len(_NAMES))
    return {
        "format": FORMAT,
        "passed": not any(found["failed"] for found in findings),
        "rows": len(material.rows),
        "labelled": material.labelled,
        "no_verdict": given - len(material.rows),
        "answer_field": material.answer_field,
        "rule": None,
        "seed": plan.seed,
        "max_rate": plan.max_rate,
        "probes": findings,
    }


def _limited(rows: Sequence[Row], seed: int, most: int = _MOST_ROWS) -> Sequence[Row]:
    if not rows:
        raise InputError("There are no rows: an audit builds its probes from real ones.")
    return rows if len(rows) <= most else Random(seed).sample(rows, most)


def _prober(verify: Verify, rows: Sequence[Row], plan: Plan) -> Prober:
    """On the rows that get a verdict. Without labels, the verdicts serve as them."""
    verdicts = verify(rows)
    judged = [(row, bool(v.passed)) for row, v in zip(rows, verdicts, strict=True) if not v.error]
    if not judged:
        raise RunError(f"No row gets a verdict even as it is. {rows[0].where}: {verdicts[0].error}")
    if any(row.label is None for row in rows):
        guessed = [replace(row, label=int(passed)) for row, passed in judged]
        return Prober(verify, Material(guessed, labelled=False), plan.rows, plan.seed)
    kept, passes = zip(*judged, strict=True)
    agreement = macro_f1([row.label == 1 for row in kept], passes)
    return Prober(verify, Material(kept), plan.rows, plan.seed, agreement)
