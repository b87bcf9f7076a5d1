"""Compare verdicts with labels: overall, by slice, and mistake by mistake."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows import Row
from autopyverifier.trust import measure
from autopyverifier.verifier import Verdict

MAX_SLICES = 200


def evaluate(
    rows: Sequence[Row], verdicts: Sequence[Verdict], slices: Sequence[str] = (), mistakes: int = 5
) -> dict[str, Any]:
    """What `eval --json` prints."""
    pairs = list(zip(rows, verdicts, strict=True))
    wrong = [(row, v) for row, v in pairs if v.error is None and v.passed != (row.label == 1)]
    wrong.sort(
        key=lambda pair: (not pair[1].covered, -abs((pair[1].score or 0) - (pair[0].label or 0)))
    )
    errors = Counter(verdict.error for verdict in verdicts if verdict.error)
    return {
        **measure(rows, verdicts),
        "slices": {column: _slice(pairs, column) for column in slices},
        "mistakes": [
            {
                "id": row.id,
                "label": row.label,
                **v._asdict(),
                "query": row.query,
                "output": row.output,
            }
            for row, v in wrong[:mistakes]
        ],
        "errors": [{"error": text, "rows": count} for text, count in errors.most_common(10)],
    }


def _slice(pairs: Sequence[tuple[Row, Verdict]], column: str) -> dict[str, Any]:
    members: dict[str, list[tuple[Row, Verdict]]] = {}
    for row, verdict in pairs:
        value = row.record.get(column, row.context.get(column))
        name = value if isinstance(value, str) else json.dumps(value, default=str)
        members.setdefault(name, []).append((row, verdict))
    known = dict.fromkeys(name for row, _ in pairs for name in (*row.record, *row.context))
    if column not in known:
        raise InputError(
            f"There is no column {column!r} to slice by. There are: {', '.join(known)}."
        )
    if len(members) > MAX_SLICES:
        raise InputError(
            f"{column!r} has {len(members):,} values: slice by a column with at most {MAX_SLICES}."
        )
    return {
        name: measure([row for row, _ in group], [verdict for _, verdict in group])
        for name, group in sorted(members.items())
    }
