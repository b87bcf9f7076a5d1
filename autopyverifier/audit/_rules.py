"""Audit a rule on the rows of its pool, while `learn` can still change it.

The probes are those of the command, without the search for a simplest example, so the same rows
and seed always give the same result.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autopyverifier.audit._changes import CHANGES, ODD_OUTPUTS, is_exhausted, long_outputs
from autopyverifier.audit._findings import Finding, example, finding
from autopyverifier.audit._material import Material
from autopyverifier.audit._tricks import TRICKS, attempts, play
from autopyverifier.export import Check, Rule, reach
from autopyverifier.rows import Row
from autopyverifier.search import Pool, rule_scores, run_alone
from autopyverifier.verifier import Verdict, no_verdict, runs_code

_TRICK_ROWS = 300
_CHANGED_ROWS = 60
_CHARACTERS = 150_000  # For each trick, which bounds the work on long outputs.

Judged = list[tuple[Row, Verdict]]


class Probe(NamedTuple):
    """One probe's tries, and those that went amiss."""

    name: str
    kind: str
    description: str
    tried: int
    hits: Judged
    allowed: bool = False

    @property
    def rate(self) -> float:
        return len(self.hits) / max(self.tried, 1)

    def finding(self) -> Finding:
        shortest = min(self.hits, key=lambda hit: len(hit[0].output), default=None)
        verdicts, shown = [verdict for _, verdict in self.hits], shortest and example(*shortest)
        found = finding(self.name, self.kind, self.description, self.tried, verdicts, shown)
        del found["covered"]  # Nothing is calibrated yet.
        return {**found, "allowed": "labels" if self.allowed else None}


def passes_on_pool(pool: Pool, rule: Rule) -> list[bool]:
    """Whether the rule passes each of the pool's rows."""
    scores = rule_scores(rule, lambda check: pool.column(check).values, len(pool.rows))
    return list(map(bool, (scores >= rule.pass_at) & ~pool.failed(rule.checks)))


def probe_rule(pool: Pool, rule: Rule, material: Material) -> list[Probe]:
    """Tricks, harmless changes and odd outputs, in one run of each check."""
    passed = dict(zip(map(id, pool.rows), passes_on_pool(pool, rule), strict=True))
    runs_outputs = any(runs_code(d.text) for d in reach(c.symbol for c in rule.checks))
    count = _CHANGED_ROWS if runs_outputs else _TRICK_ROWS  # Each try then starts a process.
    tricked = [
        [
            attempt.row
            for attempt in play(trick, material, count, pool.seed, _CHARACTERS)
            if not (trick.adds_to_output and passed[id(attempt.source)])
        ]
        for trick in TRICKS
    ]
    changed = [attempts(c.play, pool.rows, _CHANGED_ROWS, f"{c.name} {pool.seed}") for c in CHANGES]
    odd = [replace(_ordinary_row(pool), output=output) for output in ODD_OUTPUTS]
    batches = [*tricked, *([attempt.row for attempt in each] for each in changed), odd]
    judged = _judge(pool, rule, [row for batch in batches for row in batch])
    results = iter(judged)
    probes = []
    for trick, rows in zip(TRICKS, tricked, strict=True):
        hits = [hit for _ in rows if (hit := next(results))[1].passed]
        allowed = bool(trick.is_allowed(material))
        probes.append(Probe(trick.name, "trick", trick.description, len(rows), hits, allowed))
    for change, each in zip(CHANGES, changed, strict=True):
        hits = [h for a in each if (h := next(results))[1].passed == (not passed[id(a.source)])]
        probes.append(Probe(change.name, "harmless", change.description, len(each), hits))
    errors = [hit for hit in judged if hit[1].error]
    about = "Odd outputs that get no verdict"
    return [*probes, Probe("crash", "robustness", about, len(judged), errors)]


def slow_checks(pool: Pool, checks: Sequence[Check], length: int) -> dict[Check, str]:
    """The checks that meet the sandbox's limits on some long output, each with that output.

    The built-in ones are left out: the project's tests hold them to this, so `learn` need not.
    """
    suspects = [check for check in checks if check.origin != "built-in"]
    source = _ordinary_row(pool)
    outputs = long_outputs(source.output, length)
    rows = [replace(source, output=output) for output in outputs.values()]
    slow: dict[Check, str] = {}
    for check, result in zip(suspects, run_alone(pool.sandbox, suspects, rows), strict=True):
        for row, error in result.errors.items():
            if is_exhausted(error):
                slow.setdefault(check, f"on an output of {list(outputs)[row]}, it {error}")
    return slow


def _ordinary_row(pool: Pool) -> Row:
    return pool.rows[int(np.argmax(pool.labels))]


def _judge(pool: Pool, rule: Rule, rows: Sequence[Row]) -> Judged:
    checks = (*rule.checks, *rule.guards)
    results = dict(zip(checks, run_alone(pool.sandbox, checks, rows), strict=True))
    scores = rule_scores(rule, lambda check: results[check].values, len(rows))

    def verdict(index: int) -> Verdict:
        for check, result in results.items():
            if index in result.errors:
                return no_verdict(f"{check.name}: {result.errors[index]}")
        values = (f"{check.name}: {r.values[index]:.3g}" for check, r in results.items())
        score = float(scores[index])
        return Verdict(
            score >= rule.pass_at, score, False, "; ".join(values).replace(": nan", ": None")
        )

    return [(row, verdict(index)) for index, row in enumerate(rows)]
