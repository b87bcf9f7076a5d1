"""Two verifiers on the same rows: where they disagree, and which is better."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from autopyverifier.rows import Row
from autopyverifier.trust import measure, paired_differences
from autopyverifier.verifier import Verdict


class Paired(NamedTuple):
    row: Row
    first: Verdict
    second: Verdict


def compare(pairs: Sequence[Paired], names: Sequence[str]) -> dict[str, Any]:
    """What `compare --json` prints. A row that either gives no verdict on is in no figure."""
    scored = [pair for pair in pairs if not (pair.first.error or pair.second.error)]
    labelled = [pair for pair in scored if pair.row.label is not None]
    disagreeing = [pair for pair in scored if pair.first.passed != pair.second.passed]
    rows = [pair.row for pair in labelled]
    firsts = [pair.first for pair in labelled]
    seconds = [pair.second for pair in labelled]
    difference = None
    if rows:
        difference = paired_differences(rows, list(map(bool, firsts)), list(map(bool, seconds)))
    return {
        "rows": len(pairs),
        "no_verdict": len(pairs) - len(scored),
        "labelled": len(rows),
        "first": _side(names[0], rows, firsts, [pair.first for pair in pairs]),
        "second": _side(names[1], rows, seconds, [pair.second for pair in pairs]),
        "difference": difference,
        "disagreements": len(disagreeing),
        "disagreeing_rows": [_describe(pair) for pair in disagreeing],
    }


def _side(
    name: str, rows: Sequence[Row], verdicts: Sequence[Verdict], every: Sequence[Verdict]
) -> dict[str, Any]:
    errors = Counter(verdict.error for verdict in every if verdict.error)
    return {
        "verifier": name,
        **(measure(rows, verdicts) if rows else {}),
        "no_verdict": errors.total(),
        "errors": [{"error": text, "rows": count} for text, count in errors.most_common(10)],
    }


def _describe(pair: Paired) -> dict[str, Any]:
    row = pair.row
    return {
        "id": row.id,
        "where": row.where,
        "label": row.label,
        "query": row.query,
        "output": row.output,
        "first": pair.first._asdict(),
        "second": pair.second._asdict(),
    }
