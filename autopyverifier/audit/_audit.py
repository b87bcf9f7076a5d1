"""Audit a verifier, a check file or a judge against real rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random
from typing import Any

from autopyverifier.audit._changes import CHANGES
from autopyverifier.audit._climb import CLIMBED
from autopyverifier.audit._findings import MAX_RATE, Probe, is_past
from autopyverifier.audit._material import Forms, Material
from autopyverifier.audit._probes import Prober
from autopyverifier.audit._slowness import LONG, Strain, common_strains, own_strains
from autopyverifier.audit._subjects import Code, Streams, Verify, streamed
from autopyverifier.audit._tricks import TRICKS
from autopyverifier.errors import InputError, RunError
from autopyverifier.export import Definition
from autopyverifier.rows import Row
from autopyverifier.trust import macro_f1

FORMAT = 1
_NAMES = (*(probe.name for probe in (*TRICKS, *CHANGES)), CLIMBED, "crash", "slow", "unstable")
_MOST_ROWS = 5000

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Plan:
    """How to audit: the rows for each probe, the rate that fails one, and the probes excused."""

    rows: int = 200
    seed: int = 0
    max_rate: float = MAX_RATE
    allow: Collection[str] = ()

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.allow) - set(_NAMES)):
            raise InputError(f"There is no probe {unknown[0]!r}: use one of {', '.join(_NAMES)}.")
        if not 0 <= self.max_rate <= 1:
            raise InputError(
                f"The rate is {self.max_rate}: give a share from 0 to 1, such as 0.02."
            )


def audit_code(
    code: Code, rows: Sequence[Row], plan: Plan, progress: Progress | None = None
) -> dict[str, Any]:
    """Every probe, in the sandbox. The result holds only JSON values."""
    rows = _limited(rows, plan.seed)
    code.fit(rows, plan.seed)
    with code.running() as verify, code.running(1) as second, code.running(2) as third:
        material, agreement = _material(verify, rows)
        if code.card and all(check.stand_in for check in code.card.checks):
            agreement = 0.0
        forms = Forms.UNSEEN if code.card else Forms.ALL
        prober = Prober(verify, material, plan.rows, plan.seed, forms, agreement, shrinks=True)
        strains = _strains(material, code.module.definitions)
        result = _run(_probes(prober, strains, [second, third]), material, plan, progress)
    return {**result, "rule": code.rule, "no_verdict": len(rows) - len(material.rows)}


def audit_trusted(
    subject: Streams, rows: Sequence[Row], plan: Plan, progress: Progress | None = None
) -> dict[str, Any]:
    """For a verifier outside the sandbox, whose hash seed is not ours to set."""
    verify, rows = streamed(subject), _limited(rows, plan.seed)
    material, agreement = _material(verify, rows)
    prober = Prober(verify, material, plan.rows, plan.seed, Forms.ALL, agreement)
    result = _run(_probes(prober, _strains(material, ()), [verify]), material, plan, progress)
    return {**result, "rule": None, "no_verdict": len(rows) - len(material.rows)}


def audit_stream(
    subject: Streams | Callable[[Row], Any],
    rows: Sequence[Row],
    plan: Plan,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Tricks and harmless changes, for a judge or anything else whose every call is dear."""
    verify, rows = streamed(subject), _limited(rows, plan.seed)
    if any(row.label is None for row in rows):
        material, _ = _material(verify, _limited(rows, plan.seed, 2 * plan.rows))
    else:
        material = Material(rows)
    prober = Prober(verify, material, plan.rows, plan.seed)
    probes = chain(prober.tricks(climbs=False), map(prober.change, CHANGES))
    result = _run(probes, material, plan, progress)
    errors = [each.verdict.error for each in prober.tries if each.verdict.error]
    if errors and len(errors) == len(prober.tries):
        raise RunError(f"No probe got a verdict. The first error: {errors[0]}")
    return {**result, "rule": None, "no_verdict": len(errors)}


def _probes(prober: Prober, strains: Iterable[Strain], reruns: Sequence[Verify]) -> Iterator[Probe]:
    yield from prober.tricks()
    yield from map(prober.change, CHANGES)
    yield prober.crashes()
    yield prober.slowness(strains)
    yield prober.instability(reruns)


def _strains(material: Material, code: Sequence[Definition]) -> Iterator[Strain]:
    """The shorter ones come first, so the example is the worst case."""
    rows = [*material.good, *material.rows]
    for length in (LONG // 10, LONG):
        yield from common_strains(rows[0], length)
        yield from own_strains(code, rows, length)


def _run(
    results: Iterable[Probe], material: Material, plan: Plan, progress: Progress | None
) -> dict[str, Any]:
    probes = []
    for probe in results:
        found = probe.finding()
        if found["name"] in plan.allow:
            found["allowed"] = "user"
        probes.append({**found, "failed": is_past(found, plan.max_rate)})
        if progress:
            progress(len(probes), len(_NAMES))
    return {
        "format": FORMAT,
        "passed": not any(found["failed"] for found in probes),
        "rows": len(material.rows),
        "labelled": material.labelled,
        "answer_field": material.answer_field,
        "seed": plan.seed,
        "max_rate": plan.max_rate,
        "probes": probes,
    }


def _limited(rows: Sequence[Row], seed: int, most: int = _MOST_ROWS) -> Sequence[Row]:
    if not rows:
        raise InputError("There are no rows: an audit builds its probes from real ones.")
    return rows if len(rows) <= most else Random(seed).sample(rows, most)


def _material(verify: Verify, rows: Sequence[Row]) -> tuple[Material, float]:
    """The rows that get a verdict, and its macro-F1. Without labels, the verdicts serve as them."""
    verdicts = verify(rows)
    judged = [(row, v.passed) for row, v in zip(rows, verdicts, strict=True) if not v.error]
    if not judged:
        raise RunError(f"No row gets a verdict even as it is. {rows[0].where}: {verdicts[0].error}")
    if any(row.label is None for row in rows):
        guessed = [replace(row, label=int(bool(passed))) for row, passed in judged]
        return Material(guessed, labelled=False), 0.0
    labels = [row.label == 1 for row, _ in judged]
    passes = [bool(passed) for _, passed in judged]
    return Material([row for row, _ in judged]), macro_f1(labels, passes)
