"""The page that charts an adaptive hybrid's run."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from autopyverifier.report._charts import Chart, _x, _y
from autopyverifier.report._html import _template

Point = Mapping[str, float]

_QUARTERS = (0, 0.25, 0.5, 0.75, 1)


def render_run(
    run: Mapping[str, Any],
    history: Sequence[Point],
    events: Sequence[Mapping[str, Any]],
    latest_mistakes: Sequence[Mapping[str, Any]],
) -> bytes:
    """`history` ends with the figures as they are now."""
    total = max(run["rows"], 1)
    versions = [event for event in events if event["event"] == "version"]
    slips = [event for event in events if event["event"] == "slipped"]
    outages = [(start, end) for start, end in pairwise(history) if end["suspended"]]
    page = _template().environment.get_template("run.html")
    text = page.render(
        run=run,
        now=history[-1],
        charts={
            "precision": _chart(history, "precision", run["precision"]),
            "recall": _chart(history, "recall", run["recall"]),
            "judge_share": _chart(history, "judge_share"),
            "pass_rate": _chart(history, "pass_rate"),
        },
        versions=[(_x(event["row"] / total), event["version"]) for event in versions],
        slips=[_x(event["row"] / total) for event in slips],
        outages=[(_x(start["rows"] / total), _x(end["rows"] / total)) for start, end in outages],
        events=events,
        latest_mistakes=latest_mistakes,
    )
    return text.encode(errors="backslashreplace")  # Data can hold lone surrogates.


def _chart(history: Sequence[Point], figure: str, target: float | None = None) -> Chart:
    """A figure with a target is drawn from a round number below it, and any other from 0."""
    total = max(history[-1]["rows"], 1)
    span = 1.0
    if target is not None:
        lowest = min(target - 0.02, *(point[figure] for point in history))
        span = min(math.ceil((1 - lowest) / 0.04) * 0.04, 1)

    def height(value: float) -> float:
        return _y(1 - (1 - value) / span)

    return {
        "points": [(_x(point["rows"] / total), height(point[figure])) for point in history],
        "target": None if target is None else height(target),
        "x_ticks": [(_x(share), _in_short(share * total)) for share in _QUARTERS],
        "y_ticks": [(_y(share), f"{1 - span + share * span:.0%}") for share in _QUARTERS],
    }


def _in_short(count: float) -> str:
    for unit, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= unit:
            return f"{count / unit:.3g}{letter}"
    return f"{count:.0f}"
