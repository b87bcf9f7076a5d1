"""The page of an adaptive hybrid's run."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Any

from autopyverifier.report._charts import Chart
from autopyverifier.report._pages import render

Record = Mapping[str, Any]


def render_run(
    run: Record,
    history: Sequence[Record],
    events: Sequence[Record],
    latest_mistakes: Sequence[Record],
    versions: Collection[int] = (),
) -> bytes:
    """`history` ends with the figures as they are now. `versions` are those still on disk."""
    history = list(map(_with_evidence, history))

    def chart(name: str) -> Chart:
        """A line with a gap wherever there is no figure."""
        points = [(point["rows"], point[name]) for point in history]
        stretches = groupby(points, lambda point: point[1] is not None)
        lines = [list(stretch) for is_known, stretch in stretches if is_known]
        return Chart(lines, (0, run.get(name, 0)), (max(run["rows"], 4), 1))

    def latest(*kinds: str) -> Record | None:
        return next((event for event in reversed(events) if event["event"] in kinds), None)

    slip, version = latest("slipped"), latest("version")
    return render(
        "report/templates/run.html",
        run=run,
        history=history,
        chart=chart,
        events=events,
        slip=slip,
        mend=version if slip and version and version["version"] > slip["version"] else None,
        fooled=latest("fooled"),
        outage=latest("suspended", "resumed"),
        versions=versions,
        latest_mistakes=latest_mistakes,
    )


def _with_evidence(point: Record) -> Record:
    """Precision and recall are against the judge, so there are none without its verdicts."""
    for name in ("precision", "recall"):
        if point["suspended"] or math.isnan(point[name] or 0):
            point = {**point, name: None}
    return point
