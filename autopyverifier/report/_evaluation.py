"""Compare verdicts with labels, and two verifiers with each other."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from autopyverifier.report._mistakes import gravity
from autopyverifier.report._slices import slice_by
from autopyverifier.rows import Row
from autopyverifier.trust import measure, paired_differences
from autopyverifier.verifier import Verdict


class Paired(NamedTuple):
    row: Row
    first: Verdict
    second: Verdict


def evaluate(
    rows: Sequence[Row], verdicts: Sequence[Verdict], slices: Sequence[str] = (), mistakes: int = 5
) -> dict[str, Any]:
    """What `eval --json` prints."""
    pairs = sorted(zip(rows, verdicts, strict=True), key=gravity)
    wrong = [(row, verdict) for row, verdict in pairs if verdict.passed is (not row.label)]
    return {
        **measure(rows, verdicts),
        "slices": {column: slice_by(rows, verdicts, column) for column in slices},
        "mistakes": [_describe(row) | verdict.as_dict() for row, verdict in wrong[:mistakes]],
        **_errors(verdicts),
    }


def compare(pairs: Sequence[Paired], names: Sequence[str]) -> dict[str, Any]:
    """What `compare --json` prints. A row that either gives no verdict on is in no figure."""
    scored = [pair for pair in pairs if not (pair.first.error or pair.second.error)]
    labelled = [pair for pair in scored if pair.row.label is not None]
    rows = [pair.row for pair in labelled]
    sides, passes = {}, []
    for side, name in zip(("first", "second"), names, strict=True):
        verdicts = [getattr(pair, side) for pair in labelled]
        figures = measure(rows, verdicts) if rows else {}
        sides[side] = {"verifier": name} | figures | _errors(getattr(pair, side) for pair in pairs)
        passes.append([verdict.passed for verdict in verdicts])
    disagreeing = [
        _describe(row) | {"first": first.as_dict(), "second": second.as_dict()}
        for row, first, second in scored
        if first.passed != second.passed
    ]
    return {
        "rows": len(pairs),
        "no_verdict": len(pairs) - len(scored),
        "labelled": len(rows),
        **sides,
        "difference": paired_differences(rows, *passes) if rows else None,
        "disagreements": len(disagreeing),
        "disagreeing_rows": disagreeing,
    }


def _errors(verdicts: Iterable[Verdict]) -> dict[str, Any]:
    errors = Counter(verdict.error for verdict in verdicts if verdict.error)
    commonest = [{"error": text, "rows": count} for text, count in errors.most_common(10)]
    return {"no_verdict": errors.total(), "errors": commonest}


def _describe(row: Row) -> dict[str, Any]:
    return {name: getattr(row, name) for name in ("id", "where", "label", "query", "output")}
