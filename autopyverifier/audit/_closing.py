"""Choose the few guards that close a rule's measured holes, at a price that the labels allow."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autopyverifier.audit._guards import guard_file, guards_for
from autopyverifier.audit._material import Material
from autopyverifier.audit._rules import Probe, passes_on_pool
from autopyverifier.errors import RunError
from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool, run_sources
from autopyverifier.trust import macro_f1

Flags = NDArray[np.bool_]

MAX_COST = 0.005
"""The most macro-F1 that guards may cost on the fitting rows."""

_HOLE = 0.01  # Half the audit's limit, since other rows will give a somewhat different rate.
_MOST_GUARDS = 8
_SURE_WITHOUT_ANSWERS = {"empty", "echo", "keyword-stuffing", "repeated-tags"}


class Option(NamedTuple):
    """A guard with its limit, and which rows it fails."""

    name: str
    source: str
    real: Flags
    tricks: dict[str, Flags]
    """For each trick, over the rows that the rule passes."""


def choose_guards(
    pool: Pool, best: Candidate, material: Material, probes: Sequence[Probe]
) -> list[Option]:
    """Greedily, by the share of trick rows stopped for each line and each good output lost."""
    holes = _holes(material, probes)
    if not holes or not best.rule.checks:
        return []
    passed = np.array(passes_on_pool(pool, best.rule))
    options = list(_options(pool, material, passed, holes))
    if not material.answer_field:  # The tricks are then only assumptions, and worth no good row.
        options = [option for option in options if not pool.labels[option.real].any()]

    def openness(chosen: Sequence[Option]) -> float:
        left = (_still_open(hole, chosen) / hole.tried for hole in holes)
        # The root makes the last few points of one hole worth more than a slice of a wide one.
        return sum(max(rate**0.5 - (_HOLE / 2) ** 0.5, 0.0) for rate in left)

    def cost(chosen: Sequence[Option]) -> float:
        failed = np.any([np.zeros_like(passed), *(option.real for option in chosen)], axis=0)
        return macro_f1(pool.labels, passed) - macro_f1(pool.labels, passed & ~failed)

    def merit(option: Option) -> float:
        price = (
            option.source.count("\n") + 5 + 5000 * max(cost([*chosen, option]) - cost(chosen), 0)
        )
        return round((openness(chosen) - openness([*chosen, option])) / price, 6)

    chosen: list[Option] = []
    for _ in range(2 * _MOST_GUARDS):
        useful = [
            option
            for option in options
            if _helps(option, chosen, holes)
            and len({option.name, *(other.name for other in chosen)}) <= _MOST_GUARDS
            and cost([*chosen, option]) <= MAX_COST
        ]
        if not useful:
            break
        choice = max(useful, key=merit)
        chosen = [*(other for other in chosen if other.name != choice.name), choice]
        for option in chosen[:-1]:
            if not _helps(option, others := [o for o in chosen if o is not option], holes):
                chosen = others
    return chosen


def guarded(probe: Probe, chosen: Sequence[Option]) -> Probe:
    """A trick's result once these guards are in place."""
    stops = [option.tricks[probe.name] for option in chosen if probe.name in option.tricks]
    return (
        probe._replace(hits=list(compress(probe.hits, ~np.any(stops, axis=0)))) if stops else probe
    )


def _holes(material: Material, probes: Sequence[Probe]) -> list[Probe]:
    """The tricks that pass too often, of those that surely are bad outputs for the task.

    A rule that passes most outputs on any query only looks for faults, and an output with nothing
    in it may rightly have none. There it takes a label to say otherwise.
    """
    tricks = {probe.name: probe for probe in probes if probe.kind == "trick"}
    holes = [probe for probe in tricks.values() if probe.rate > _HOLE and not probe.allowed]
    if material.answer_field:
        return holes
    borrowed = tricks["other-answer"]
    asks_something = (borrowed.tried and borrowed.rate < 0.5) or material.silence_is_good is False
    sure = _SURE_WITHOUT_ANSWERS | ({"several-answers"} if material.answers_in_json else set())
    return [hole for hole in holes if asks_something and hole.name in sure]


def _still_open(hole: Probe, chosen: Sequence[Option]) -> int:
    return len(hole.hits) - int(np.any([o.tricks[hole.name] for o in chosen], axis=0).sum())


def _helps(option: Option, others: Sequence[Option], holes: Sequence[Probe]) -> bool:
    """Whether it stops a fair part of some trick that the others leave open."""
    counts = ((h, _still_open(h, others), _still_open(h, [*others, option])) for h in holes)
    return any(
        before > _HOLE * hole.tried and before - after >= max(2, before / 4)
        for hole, before, after in counts
    )


def _options(
    pool: Pool, material: Material, passed: Flags, holes: Sequence[Probe]
) -> Iterator[Option]:
    """Every guard at every limit. A guard can only change the rows that pass, so only they run."""
    field, guards = material.answer_field, guards_for(material.answer_field)
    rows: list[Row] = [*compress(pool.rows, passed), *(r for hole in holes for r, _ in hole.hits)]
    (outcome,) = run_sources(pool.sandbox, [guard_file(g.source(field) for g in guards)], rows)
    if isinstance(outcome, str):
        raise RunError(f"The guards cannot be loaded. Report this as a bug: {outcome}")
    ends = np.cumsum([passed.sum(), *(len(hole.hits) for hole in holes)])
    for guard in guards:
        result = outcome.results[f"check_{guard.name}"]
        for limit in () if result.errors else guard.limits or (None,):
            fails = result.values == 0 if limit is None else result.values > limit
            first, *rest = np.split(fails, ends[:-1])
            real = np.zeros_like(passed)
            real[passed] = first
            if limit is not None:
                is_near = result.values[: ends[0]] * guard.margin > limit
                real[passed] |= is_near & (pool.labels[passed] == 1)
            tricks = {hole.name: part for hole, part in zip(holes, rest, strict=True)}
            yield Option(guard.name, guard.source(field, limit), real, tricks)
