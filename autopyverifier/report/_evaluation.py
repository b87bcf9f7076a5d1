"""Compare verdicts with labels: overall, by slice, and mistake by mistake."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.report._slices import measure_by
from autopyverifier.rows import Row
from autopyverifier.trust import measure
from autopyverifier.verifier import Verdict

MAX_SLICES = 200


def evaluate(
    rows: Sequence[Row], verdicts: Sequence[Verdict], slices: Sequence[str] = (), mistakes: int = 5
) -> dict[str, Any]:
    """What `eval --json` prints."""
    pairs = zip(rows, verdicts, strict=True)
    wrong = sorted(filter(_is_wrong, pairs), key=_gravity, reverse=True)
    errors = Counter(verdict.error for verdict in verdicts if verdict.error)
    return {
        **measure(rows, verdicts),
        "slices": {column: measure_by(rows, verdicts, _keys(rows, column)) for column in slices},
        "mistakes": [
            {
                "id": row.id,
                "where": row.where,
                "label": row.label,
                **verdict._asdict(),
                "query": row.query,
                "output": row.output,
            }
            for row, verdict in wrong[:mistakes]
        ],
        "errors": [{"error": text, "rows": count} for text, count in errors.most_common(10)],
    }


def _is_wrong(pair: tuple[Row, Verdict]) -> bool:
    row, verdict = pair
    return verdict.error is None and verdict.passed != (row.label == 1)


def _gravity(pair: tuple[Row, Verdict]) -> tuple[bool, float]:
    row, verdict = pair
    return verdict.covered, abs((verdict.score or 0) - (row.label or 0))


def _keys(rows: Sequence[Row], column: str) -> list[str]:
    known = dict.fromkeys(name for row in rows for name in (*row.record, *row.context))
    if column not in known:
        raise InputError(
            f"There is no column {column!r} to slice by. There are: {', '.join(known)}."
        )
    values = [row.record.get(column, row.context.get(column)) for row in rows]
    keys = [value if isinstance(value, str) else json.dumps(value, default=str) for value in values]
    if (count := len(set(keys))) > MAX_SLICES:
        raise InputError(
            f"{column!r} has {count:,} values: slice by a column with at most {MAX_SLICES}."
        )
    return keys
