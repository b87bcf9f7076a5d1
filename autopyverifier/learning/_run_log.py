"""What an adaptive hybrid tells people: its log, and its page."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autopyverifier.learning._run_state import Example, RunFolder, State
from autopyverifier.report._run import render_run
from autopyverifier.verifier import write_atomically

LOG = "log.jsonl"
PAGE = "report.html"

_SHOWN = 5
_KEPT = 30
_LONGEST = 2000  # Characters of each text in the log.

_log = logging.getLogger("autopyverifier")


def log(state: State, kind: str, message: str, holes: Sequence[Example] = ()) -> None:
    """Add an event. The rows that show a hole are kept, so that no later verifier reopens it."""
    holes = surest_first(holes)
    state.keep(holes[:_KEPT])
    event = {
        "event": kind,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "row": state.run.rows,
        "version": state.run.version,
        "message": message,
        "rows": [_describe(example) for example in holes[:_SHOWN]],
    }
    state.add_event(event)
    level = logging.INFO if kind in ("started", "rejected") else logging.WARNING
    _log.log(level, "Row %s: %s", f"{state.run.rows:,}", message)


def surest_first(examples: Sequence[Example]) -> list[Example]:
    """Each output once, from the one that the code was surest of."""
    distinct = {example.row.output: example for example in examples}.values()
    return sorted(distinct, key=lambda example: -abs((example.score or 0) - 0.5))


def publish(folder: RunFolder) -> Path:
    """Write the log and the page from the state, and return the page's path."""
    with folder.read() as state:
        events, history = state.events(), [*state.history(), state.point()]
        latest = surest_first(state.mistakes(passed=True, count=_KEPT))[:_SHOWN]
        page = render_run(vars(state.run), history, events, list(map(_describe, latest)))
        lines = "".join(json.dumps(event) + "\n" for event in events)
        write_atomically({folder.path / LOG: lines.encode(), folder.path / PAGE: page})
    return folder.path / PAGE


def _describe(example: Example) -> dict[str, Any]:
    row = example.row
    return {
        "query": _shorten(row.query),
        "output": _shorten(row.output),
        "context": _shorten(json.dumps(row.context, ensure_ascii=False)),
        "code_passed": example.passed,
        "code_reason": _shorten(example.reason),
        "judge_passed": bool(row.label),
    }


def _shorten(text: str) -> str:
    """Both ends, since a trick often comes last."""
    if len(text) <= _LONGEST:
        return text
    return f"{text[: _LONGEST // 2]} […] {text[-_LONGEST // 2 :]}"
