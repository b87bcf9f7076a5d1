"""The data and axes of the charts. The templates draw them, so every text in them is escaped."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

Point = tuple[float, float]

_BINS = 20
_MOST_POINTS = 200


class Axis:
    """Round ticks that span some values, from one pixel to another."""

    def __init__(self, values: Sequence[float], start: int, end: int) -> None:
        low, high = min(values), max(values)
        quarter = (high - low or 1) / 4
        unit = 10 ** math.floor(math.log10(quarter))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= quarter)
        first = math.floor(round(low / step, 6))
        last = max(math.ceil(round(high / step, 6)), first + 1)
        self.ticks: list[float] = [step * place for place in range(first, last + 1)]
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


class Chart:
    """Lines, on axes that hold them and the points in `spanning`."""

    def __init__(self, lines: Sequence[Sequence[Point]], *spanning: Point) -> None:
        self.lines = lines
        xs, ys = zip(*spanning, *(point for line in lines for point in line), strict=True)
        self.x, self.y = Axis(xs, 48, 400), Axis(ys, 206, 26)


def histogram(scored: Sequence[tuple[Row, Verdict]]) -> tuple[Chart, Sequence[Point]]:
    """Each bar's lowest score and its count. Bad outputs count downwards."""
    counts = Counter(
        (min(int((verdict.score or 0) * _BINS), _BINS - 1) / _BINS, 1 if row.label else -1)
        for row, verdict in scored
    )
    bars = [(score, sign * count) for (score, sign), count in sorted(counts.items())]
    return Chart([], (0, -2), (1, 2), *bars), bars


def tradeoff(scored: Sequence[tuple[Row, Verdict]], total: int, limit: float) -> Chart:
    """Error against coverage, as rows are taken from the most trusted down."""
    errors: dict[float, float] = {}
    taken = wrong = 0
    for _, equals in groupby(sorted(scored, key=_trust, reverse=True), _trust):
        for row, verdict in equals:
            taken, wrong = taken + 1, wrong + (verdict.passed != row.label)
        errors.setdefault(0.0, wrong / taken)
        errors[round(taken / total, 2)] = wrong / taken
    return Chart([list(errors.items())], (0, 0), (1, limit * 1.2))


def _trust(pair: tuple[Row, Verdict]) -> tuple[bool, bool, float]:
    """A score of 0 is a veto, and no estimate. Nor is that of a row unlike the fitting rows."""
    verdict = pair[1]
    score = verdict.score or 0
    is_estimate = score > 0 and verdict.doubt not in ("unread", "unfamiliar")
    return verdict.covered, is_estimate, round(abs(score - 0.5), 6)


def calls(curve: Sequence[Mapping[str, Any]]) -> Chart:
    """Accuracy as more rows go to the judge: least certain first, and then at random."""
    known = [point for point in curve if None not in point.values()]
    names = ("accuracy", "random_accuracy")
    lines = [[(at["judged"], at[name]) for at in known] for name in names]
    return Chart(lines, (0, 1), (4, 1))


def searches(files: Mapping[str, bytes]) -> Iterator[tuple[bool, Chart, list[dict[str, Any]]]]:
    """A model's search by step, and the choice of rule by its number of checks.

    The nodes come best first, and the lines lead from their parents. A damaged file gives none.
    """
    for name, by_step in (("search/graph.jsonl", True), ("search/candidates.jsonl", False)):
        with suppress(KeyError, TypeError, ValueError):
            nodes = list(map(json.loads, files[name].splitlines()))
            nodes.sort(key=lambda node: (not node.get("chosen"), -node["objective"]))
            del nodes[_MOST_POINTS:]
            for node in nodes:
                node["at"] = node["step"] if by_step else len(node["checks"]), node["macro_f1"]
            places = {node["id"]: node["at"] for node in nodes}
            lines = [
                [places[parent], node["at"]]
                for node in nodes
                for parent in node["parents"]
                if parent in places
            ]
            if nodes:
                yield by_step, Chart(lines, (0, 1), (4, 1), *places.values()), nodes
