"""What an adaptive hybrid tells people: its log, and its page."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from autopyverifier.adaptive._state import RunFolder, State
from autopyverifier.hybrid import Case
from autopyverifier.report import cut, render_run
from autopyverifier.trust import PASSES
from autopyverifier.verifier import write_atomically

LOG = "log.jsonl"
PAGE = "report.html"

_SHOWN = 5
_KEPT = 30
_LONGEST = 4000  # Characters of each text in the log.

_log = logging.getLogger("autopyverifier")


def log(state: State, kind: str, message: str, holes: Sequence[Case] = (), **more: int) -> None:
    """Add an event. The rows that show a hole are kept, so that no later verifier reopens it."""
    holes = _surest_first(holes)
    state.keep(holes[:_KEPT])
    event = {
        "event": kind,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "row": state.run.rows,
        "version": state.run.version,
        "message": message,
        "rows": list(map(_describe, holes[:_SHOWN])),
    }
    state.add_event(event | more)
    level = logging.INFO if kind in ("started", "rejected") else logging.WARNING
    _log.log(level, "Row %s: %s", f"{state.run.rows:,}", message)


def log_slip(state: State, side: int) -> None:
    """A slip began where the errors most outrun their usual rate from then on."""
    run = state.run
    judged = [case for case in state.examples() if case.code.passed == side]
    errors = np.array([case.verdict.passed != side for case in judged])
    if not errors.any():
        return
    weights = np.array([1 / case.chance for case in judged])
    excess = weights * (errors - np.average(errors, weights=weights))
    excess_from_here = excess[::-1].cumsum()[::-1]
    start = int(excess_from_here.round(6).argmax())
    mistakes = [case for case in judged[start:] if case.verdict.passed != side]
    fault = "passes outputs that the judge fails"
    if side != PASSES:
        fault = "fails outputs that the judge passes"
    message = (
        f"Version {run.version} slipped: it {fault} more often than the promise allows. "
        "Such rows go to the judge, until spot checks show where it can be trusted."
    )
    began = mistakes[0].row.record.get("at", run.rows)
    uncaught = sum(1 / case.chance - 1 for case in mistakes)
    paid = round(uncaught) if side == PASSES else 0
    log(state, "slipped", message, mistakes[-_KEPT:], began=began, paid=paid)


def publish(folder: RunFolder) -> Path:
    """Write the log and the page from the state, and return the page's path."""
    with folder.read() as state:
        run, events, history = state.run, state.events(), [*state.history(), state.point()]
        caught = [case for case in state.examples() if case.caught]
        latest = list(map(_describe, _surest_first(caught[-_KEPT:])[:_SHOWN]))
        versions = [number for number in range(run.version + 1) if folder.version(number).exists()]
        page = render_run(vars(run), history, events, latest, versions=versions)
        lines = "".join(json.dumps(event) + "\n" for event in events)
        write_atomically({folder.path / LOG: lines.encode(), folder.path / PAGE: page})
    return folder.path / PAGE


def _surest_first(cases: Sequence[Case]) -> list[Case]:
    """Each output once, from the one that the code was surest of."""
    distinct = {case.row.output: case for case in cases}.values()
    return sorted(distinct, key=lambda case: -abs((case.code.score or 0) - 0.5))


def _describe(case: Case) -> dict[str, Any]:
    row, code = case.row, case.code
    return {
        "query": cut(row.query, _LONGEST),
        "output": cut(row.output, _LONGEST),
        "context": {name: cut(value, _LONGEST) for name, value in row.context.items()},
        "code_passed": code.passed,
        "code_score": code.score,
        "code_reason": cut(code.reason, _LONGEST),
        "judge_passed": case.verdict.passed,
    }
