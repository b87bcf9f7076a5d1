"""The geometry of the charts. The templates draw it, so every text in them is escaped."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

Chart = dict[str, Any]
Scored = Sequence[tuple[Row, Verdict]]

LEFT, RIGHT, TOP, BOTTOM = 44, 404, 26, 206
_QUARTERS = (0, 0.25, 0.5, 0.75, 1)
_BINS = 20
_MAX_POINTS = 200
_MAX_NODES = 150
_COLUMN, _LINE = 86, 46


def _x(share: float) -> float:
    return round(LEFT + share * (RIGHT - LEFT), 1)


def _y(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)


def _ceiling(value: float, steps: Sequence[float]) -> float:
    return next((step for step in steps if step >= value), value)


def histogram(scored: Scored, thresholds: Mapping[str, float]) -> Chart:
    """Good outputs rise from the middle line and bad ones hang from it."""
    counts = Counter(
        (row.label == 1, min(int((verdict.score or 0) * _BINS), _BINS - 1))
        for row, verdict in scored
    )
    most, middle = max(counts.values()), _y(0.5)
    bars = []
    for (good, place), count in sorted(counts.items()):
        height = round(max(count / most * (middle - TOP - 4), 1.5), 1)
        kind = "good" if good else "bad"
        span = f"{place / _BINS:.2f} to {(place + 1) / _BINS:.2f}"
        bars.append(
            {
                "x": _x(place / _BINS) + 1,
                "y": round(middle - height * good, 1),
                "height": height,
                "kind": kind,
                "title": f"{count:,} labelled {kind}, scored {span}",
            }
        )
    return {
        "bars": bars,
        "marks": {name: _x(value) for name, value in thresholds.items()},
        "x_ticks": [(_x(n / 4), f"{n / 4:g}") for n in range(5)],
        "y_ticks": [(TOP + 4, f"{most:,}"), (middle, "0"), (BOTTOM - 4, f"{most:,}")],
    }


def error_curve(scored: Scored, total: int) -> list[tuple[float, float]]:
    """Coverage and error as rows are taken from the surest down. Equal scores enter together."""

    def sureness(pair: tuple[Row, Verdict]) -> float:
        score = pair[1].score or 0
        return round(score if pair[1].passed else 1 - score, 6)

    points, taken, wrong = [], 0, 0
    for _, group in groupby(sorted(scored, key=sureness, reverse=True), sureness):
        for row, verdict in group:
            taken, wrong = taken + 1, wrong + (verdict.passed != (row.label == 1))
        points.append((taken / total, wrong / taken))
    return points


def tradeoff(scored: Scored, figures: Mapping[str, Any], limit: float | None) -> Chart:
    points = error_curve(scored, figures["rows"])
    points = points[:: -(len(points) // _MAX_POINTS + 1)][::-1]
    error = figures["covered_error"]
    errors = [y for _, y in points]
    if error:
        errors.append(error["value"])
    worst = max(*errors, (limit or 0) * 1.2)
    top = _ceiling(worst, (0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8, 1))
    return {
        "points": [(_x(x), _y(y / top)) for x, y in points],
        "limit": limit and _y(limit / top),
        "here": error and (_x(figures["coverage"]["value"]), _y(error["value"] / top)),
        "x_ticks": [(_x(n / 4), f"{n / 4:.0%}") for n in range(5)],
        "y_ticks": [(_y(n / 4), f"{top * n / 4:.0%}") for n in range(5)],
    }


def calls(routing: Mapping[str, Any]) -> Chart:
    """Accuracy as more rows go to the judge, least certain first and at random."""
    curve = [point for point in routing["curve"] if point["accuracy"] is not None]
    lines = {name: [point[name] for point in curve] for name in ("accuracy", "random_accuracy")}
    lowest = min((value for line in lines.values() for value in line if value), default=0)
    floor = _floor(lowest)
    most = max([1, *(point["judged"] for point in curve)])
    places = [_x(point["judged"] / most) for point in curve]

    def points(line: Sequence[float | None]) -> list[tuple[float, float]]:
        pairs = zip(places, line, strict=True)
        return [(x, _y_above(floor, value)) for x, value in pairs if value is not None]

    return {
        "points": points(lines["accuracy"]),
        "random": points(lines["random_accuracy"]),
        "x_ticks": [(_x(share), f"{most * share:,.0f}") for share in _QUARTERS],
        "y_ticks": _ticks_above(floor),
    }


def _floor(lowest: float) -> float:
    """Where an axis that ends at 1 starts."""
    return 1 - _ceiling(1 - lowest, (0.04, 0.2, 0.4, 0.6, 0.8, 1))


def _y_above(floor: float, value: float) -> float:
    return _y((value - floor) / (1 - floor))


def _ticks_above(floor: float) -> list[tuple[float, str]]:
    values = [floor + (1 - floor) * share for share in _QUARTERS]
    return [(_y_above(floor, value), f"{value:.2f}") for value in values]


def searches(files: Mapping[str, bytes]) -> list[Chart]:
    """A graph for a model's search, and one for the choice of rule. Damaged files give none."""
    graphs = []
    for name, by_step in (("search/graph.jsonl", True), ("search/candidates.jsonl", False)):
        try:
            if nodes := [json.loads(line) for line in files.get(name, b"").splitlines()]:
                graphs.append(_search(nodes, by_step))
        except (KeyError, TypeError, ValueError):
            continue
    return graphs


def _search(nodes: list[dict[str, Any]], by_step: bool) -> Chart:
    for node in nodes:
        node["stage"] = node["step"] if by_step else len(node["checks"])
    ranked = sorted(nodes, key=lambda node: (not node.get("chosen"), -node["objective"]))
    stages = sorted({node["stage"] for node in ranked[:_MAX_NODES]})
    placed: dict[Any, dict[str, Any]] = {}
    depth: Counter[int] = Counter()
    for node in ranked[:_MAX_NODES]:
        place = {
            "x": stages.index(node["stage"]) * _COLUMN + 2,
            "y": depth[node["stage"]] * _LINE + 26,
            "figure": f"{node['macro_f1']:.3f}",
            "best": node is ranked[0],
        }
        placed[node["id"]] = node | place
        depth[node["stage"]] += 1
    return {
        "by_step": by_step,
        "count": len(nodes),
        "nodes": list(placed.values()),
        "edges": [(placed[p], n) for n in placed.values() for p in n["parents"] if p in placed],
        "stages": [(index * _COLUMN + 2, stage) for index, stage in enumerate(stages)],
        "width": len(stages) * _COLUMN - 16,
        "height": max(depth.values()) * _LINE + 20,
        "progress": _progress(ranked),
    }


def _progress(ranked: Sequence[Mapping[str, Any]]) -> Chart:
    """At each stage, the macro-F1 of the verifier that would have been chosen by then."""
    stages = sorted({node["stage"] for node in ranked})

    def leader(stage: int) -> float:
        return float(next(node["macro_f1"] for node in ranked if node["stage"] <= stage))

    leaders = list(map(leader, stages))
    floor = _floor(min(leaders))
    last = max(stages[-1], 1)
    return {
        "points": [
            (_x(stage / last), _y_above(floor, f1))
            for stage, f1 in zip(stages, leaders, strict=True)
        ],
        "x_ticks": [(_x(stage / last), str(stage)) for stage in range(0, last + 1, last // 8 + 1)],
        "y_ticks": _ticks_above(floor),
    }
