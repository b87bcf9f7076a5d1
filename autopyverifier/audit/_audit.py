"""Audit a verifier, a check file or a judge against real rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from autopyverifier.audit._changes import CHANGES
from autopyverifier.audit._findings import Finding, is_past
from autopyverifier.audit._material import Material
from autopyverifier.audit._subjects import Code, Streams, Verify, streamed
from autopyverifier.audit._tricks import TRICKS
from autopyverifier.errors import InputError, RunError
from autopyverifier.rows import Row

FORMAT = 1
MAX_RATE = 0.02
_NAMES = (*(t.name for t in TRICKS), *(c.name for c in CHANGES), "crash", "slow", "unstable")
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
    from autopyverifier.audit._probes import Prober  # `learn` needs no Hypothesis.

    rows = _limited(rows, plan.seed)
    code.fit(rows, plan.seed)
    with code.running() as verify, code.running(1) as second, code.running(2) as third:
        material = _material(verify, rows)
        prober = Prober(verify, material, plan.rows, plan.seed)
        steps: list[Callable[[], Finding]] = [
            *(partial(prober.trick, trick) for trick in TRICKS),
            *(partial(prober.change, change) for change in CHANGES),
            prober.crashes,
            prober.slowness,
            partial(prober.instability, [second, third]),
        ]
        result = _run(steps, material, plan, progress)
    return {**result, "rule": code.rule, "no_verdict": len(rows) - len(material.rows)}


def audit_stream(
    subject: Streams, rows: Sequence[Row], plan: Plan, progress: Progress | None = None
) -> dict[str, Any]:
    """Tricks and harmless changes, for a judge or anything else whose every call is dear."""
    from autopyverifier.audit._probes import Prober

    verify, rows = streamed(subject), _limited(rows, plan.seed)
    if any(row.label is None for row in rows):
        material = _material(verify, _limited(rows, plan.seed, 2 * plan.rows))
    else:
        material = Material(rows)
    prober = Prober(verify, material, plan.rows, plan.seed, shrinks=False)
    steps: list[Callable[[], Finding]] = [partial(prober.trick, trick) for trick in TRICKS]
    steps += [partial(prober.change, change) for change in CHANGES]
    result = _run(steps, material, plan, progress)
    if prober.errors and not prober.made:
        raise RunError(f"No probe got a verdict. The first error: {prober.errors[0][1].error}")
    return {**result, "rule": None, "no_verdict": len(prober.errors)}


def _run(
    steps: Sequence[Callable[[], Finding]],
    material: Material,
    plan: Plan,
    progress: Progress | None,
) -> dict[str, Any]:
    probes = []
    for step in steps:
        found = step()
        if found["name"] in plan.allow:
            found["allowed"] = "user"
        probes.append({**found, "failed": is_past(found, plan.max_rate)})
        if progress:
            progress(len(probes), len(steps))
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


def _material(verify: Verify, rows: Sequence[Row]) -> Material:
    """The rows that get a verdict. Where there are no labels, the verdicts stand in for them."""
    verdicts = verify(rows)
    labelled = all(row.label is not None for row in rows)
    usable = [
        row if labelled else replace(row, label=int(bool(verdict.passed)))
        for row, verdict in zip(rows, verdicts, strict=True)
        if not verdict.error
    ]
    if not usable:
        raise RunError(f"No row gets a verdict even as it is. {rows[0].where}: {verdicts[0].error}")
    return Material(usable, labelled)
