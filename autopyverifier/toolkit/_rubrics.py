"""Rubrics: their criteria, the kind of each, and how verdicts on them add up."""

import json
import math
import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

__all__ = ["kind_of", "read_criterion"]

Item = dict[str, Any]

QUOTED = r"""(?x) "[^"]*" | “[^”]*” | „[^“”]*[“”] | «[^»]*» | 「[^」]*」 | 『[^』]*』 | `[^`]*`
    | (?<![a-zA-Z0-9]) ['‘] .*? ['’] (?![a-zA-Z0-9])"""
COUNT = r"\d+(?:[,. \xa0]\d{3}(?!\d))*(?:[.,]\d+)?"


def kind_of(criterion: str) -> str:
    """A criterion with N for each number, and "…" for each quoted term or list of them."""
    kind = re.sub(QUOTED, '"…"', criterion)
    kind = re.sub(r'"…"(?:\s*[,、，]\s*"…")+', '"…"', kind)
    return " ".join(re.sub(COUNT, "N", kind).split())


def read_criterion(criterion: str) -> Item:
    """Its "kind", its quoted "terms", and each of its numbers as "number 1", "number 2" and on."""
    terms = [quoted[1:-1].strip() for quoted in re.findall(QUOTED, criterion)]
    item: Item = {"kind": kind_of(criterion), "terms": terms or None}
    for place, count in enumerate(re.findall(COUNT, re.sub(QUOTED, " ", criterion)), 1):
        digits = re.sub(r"(?<!^0)\D(?=\d{3}(?!\d))|\s", "", count)
        item[f"number {place}"] = float(digits.replace(",", "."))
    return item


def read_rubric(rubric: Any) -> list[Item]:
    """Each item with its "criterion" and "weight", from our layout, HealthBench's or RaR's."""
    if isinstance(rubric, str) and rubric.lstrip().startswith("["):
        rubric = json.loads(rubric)
    if not rubric or not isinstance(rubric, (list, tuple)):
        raise ValueError('there is no rubric: give a list of {"criterion": ..., "weight": ...}')
    criteria = []
    for entry in rubric:
        given = entry if isinstance(entry, dict) else {"criterion": entry}
        item = {key: value for key, value in given.items() if value is not None}
        text = item.get("criterion", item.get("description"))
        weight = item.get("weight", item.get("points", 1))
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"the rubric holds {entry!r:.60}: give each item a 'criterion'")
        if not isinstance(weight, (int, float)) or not math.isfinite(weight):
            raise ValueError(f"the rubric holds the weight {weight!r:.60}: give a number")
        if item.get("required", False) not in (True, False):
            raise ValueError(f"the rubric holds {entry!r:.60}: make 'required' true or false")
        criteria.append({**item, "criterion": text, "weight": weight})
    return criteria


def weigh(criteria: list[Item], met: Sequence[bool], pass_mark: float) -> tuple[bool, float]:
    """Whether the row passes, and the weighted share met. A negative weight names a fault."""
    points = sum(item["weight"] for item in compress(criteria, met))
    # A rubric of faults alone starts from a full score.
    start = all(item["weight"] <= 0 for item in criteria)
    score = round(max(start + points / full_marks(criteria), 0.0), 6)
    lacks_required = any(item.get("required") for item in shortfalls(criteria, met))
    return score >= pass_mark and not lacks_required, score


def full_marks(criteria: list[Item]) -> float:
    """The sum of the positive weights, or of the faults if there are no others."""
    weights: list[float] = [item["weight"] for item in criteria]
    return sum(weight for weight in weights if weight > 0) or -sum(weights) or 1


def shortfalls(criteria: list[Item], met: Sequence[bool]) -> list[Any]:
    """The criteria that are not met, and the faults that are."""
    return [item for place, item in enumerate(criteria) if met[place] == (item["weight"] < 0)]


def whole_verdict(criteria: list[Item], parts: Sequence[Any], pass_mark: float) -> dict[str, Any]:
    """The fields of a row's verdict, from those on its criteria."""
    source = "judge" if any(part.source == "judge" for part in parts) else "code"
    whole = {"source": source, "parts": tuple(parts), "covered": False}
    for part in parts:
        if part.error:
            return dict(whole, passed=None, score=None, reason=part.reason, error=part.error)
    met = [part.passed for part in parts]
    passed, score = weigh(criteria, met, pass_mark)
    failed = tuple(
        ("Fault: " if item["weight"] < 0 else "Not met: ") + item["criterion"]
        for item in shortfalls(criteria, met)
    )
    return dict(
        whole,
        passed=passed,
        score=score,
        covered=all(part.covered for part in parts),
        reason=" ".join(failed) or "The whole rubric is met.",
        error=None,
        doubt=next((part.doubt for part in parts if part.doubt), None),
        failed=failed,
    )
