"""Make sure that the exported script does what the search measured."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

import numpy as np

from autopyverifier.errors import RunError
from autopyverifier.export import Rule
from autopyverifier.rows import Row
from autopyverifier.search import Pool, rule_scores, run_alone
from autopyverifier.verifier import Sandboxed, Verdict, runs_code
from autopyverifier.verifier._engine import in_process
from autopyverifier_sandbox import Sandbox

_OTHER_HASH_SEED = 1
_UNSTABLE = "its values change between runs: it depends on the order of a set, or keeps state"
_ROUNDING = 1.01e-4
_MISSING_FIELD = "the context has no"
_NAME = "The exported script"


def drop_unstable(pool: Pool, rule: Rule, notify: Callable[[str], None]) -> bool:
    """Drop those of the rule's checks that answer differently a second time, and say if any did.

    The second run has another hash seed, the reverse order of rows and no neighbouring checks.
    """
    with Sandbox(hash_seed=_OTHER_HASH_SEED, allow_exec=pool.sandbox.allow_exec) as sandbox:
        results = run_alone(sandbox, rule.checks, pool.rows[::-1])
    any_dropped = False
    for check, result in zip(rule.checks, results, strict=True):
        column = pool.column(check)
        if not np.allclose(result.values[::-1], column.values, atol=0, rtol=1e-9, equal_nan=True):
            column.dropped, any_dropped = _UNSTABLE, True
            notify(f"Dropped {check.name} of {check.proposal}: {_UNSTABLE}.")
    return any_dropped


def run_script(script: str, rows: Sequence[Row], sandbox: Sandbox | None = None) -> list[Verdict]:
    """The verdicts of a script whose checks the pool has accepted, in this sandbox or a new one."""
    with nullcontext(sandbox) if sandbox else Sandbox(allow_exec=runs_code(script)) as running:
        return list(Sandboxed(script, _NAME, running).many(row.arguments for row in rows))


def confirm_script(script: str, pool: Pool, rule: Rule) -> None:
    """Raise unless the script repeats the pool's scores.

    A script of built-in checks runs as its users will run it, as ordinary Python. Any other code
    never leaves the sandbox.
    """
    rows, checks = pool.rows, rule.all_checks
    if all(check.origin == "built-in" for check in checks) and not runs_code(script):
        actual = list(in_process(script, _NAME).many(row.arguments for row in rows))
    else:
        actual = run_script(script, rows, pool.sandbox)
    scores = rule_scores(rule, lambda check: pool.column(check).values, len(rows))
    for row, score, failed, verdict in zip(rows, scores, pool.failed(checks), actual, strict=True):
        # A row that failed once may have run out of time, which a second run need not repeat.
        if failed or _MISSING_FIELD in (verdict.error or ""):
            continue
        if verdict.score is None or abs(verdict.score - score) > _ROUNDING:
            raise RunError(
                f"The script and the sandbox disagree on {row.where}: "
                f"{verdict.error or verdict.score} against {score}. Nothing was exported. If a "
                "check changes its context or keeps state, mend it; otherwise report this as a bug."
            )
