"""Certifying: a frozen script meets rows that no earlier step has seen, and gets its thresholds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from autopyverifier.errors import InputError
from autopyverifier.export import Bound, Figures, Thresholds, with_thresholds
from autopyverifier.learning._confirm import run_script
from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool
from autopyverifier.trust import (
    CONFIDENCE,
    Limits,
    Scored,
    beats_guessing,
    certify,
    cross_cover,
    group_indices,
    measure,
)
from autopyverifier.verifier import Verdict
from autopyverifier_sandbox import Sandbox

UNCERTIFIED = Thresholds(sure_fail=None, sure_pass=None)


@dataclass(frozen=True)
class Certified:
    script: str
    """With its thresholds."""
    thresholds: Thresholds
    bound: Bound
    figures: Figures
    rows: Sequence[Row]
    verdicts: Sequence[Verdict]
    """The script's own, on those rows."""


def certify_script(
    script: str,
    rows: Sequence[Row],
    limits: Limits,
    labelled: int,
    fitting: Scored | None = None,
    sandbox: Sandbox | None = None,
) -> Certified:
    """`labelled` counts all the labels spent, for the advice on how many more it needs."""
    drafted = run_script(_with_thresholds(script, UNCERTIFIED), rows, sandbox)
    # The bound is about the rows that lack nothing but a threshold.
    eligible = np.array([verdict.doubt == "unsure" for verdict in drafted], dtype=bool)
    scored = Scored(
        np.array([verdict.score for verdict in drafted], dtype=float),
        np.array([verdict.passed for verdict in drafted], dtype=bool),
        np.array([row.label for row in rows], dtype=bool),
        group_indices(rows),
    ).only(eligible)
    thresholds, growth = certify(scored, limits, fitting)
    script = _with_thresholds(script, thresholds)
    verdicts = run_script(script, rows, sandbox)

    crossed = np.array([verdict.covered for verdict in drafted], dtype=bool)
    crossed[eligible] = cross_cover(scored, limits, fitting)
    figures = _figures(rows, verdicts, crossed.tolist())
    bound = Bound(
        max_error=max(limits.passes, limits.fails),
        max_pass_error=limits.passes,
        max_fail_error=limits.fails,
        confidence=CONFIDENCE,
        labels_needed=_roughly(growth * labelled) if growth and beats_guessing(figures) else None,
        **asdict(thresholds),
    )
    return Certified(script, thresholds, bound, figures, rows, verdicts)


def out_of_fold(pool: Pool, best: Candidate) -> Scored:
    """The fitting rows, each scored by a rule that was fitted without it."""
    passed = best.scores >= best.rule.pass_at
    return Scored(best.scores, passed, pool.labels == 1, group_indices(pool.rows))


def _with_thresholds(script: str, thresholds: Thresholds) -> str:
    changed = with_thresholds(script, thresholds)
    if changed is None:
        raise InputError(
            "The script does not set SURE_PASS and SURE_FAIL, each once at the start of a line, "
            "so it cannot hold thresholds. Restore them, or give its checks to `learn --checks`."
        )
    return changed


def _figures(rows: Sequence[Row], verdicts: Sequence[Verdict], crossed: Sequence[bool]) -> Figures:
    """The errors on covered rows are those under thresholds that each row had no part in."""
    figures = measure(rows, verdicts)
    pairs = zip(verdicts, crossed, strict=True)
    unbiased = measure(rows, [verdict._replace(covered=covered) for verdict, covered in pairs])
    for name in figures:
        if name.startswith("covered_") and figures[name]:
            figures[name] = unbiased[name]
    return figures


def _roughly(count: float) -> int:
    return int(float(f"{count:.2g}"))
