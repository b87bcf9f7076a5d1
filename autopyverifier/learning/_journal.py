"""The record of a search: every check and every candidate, with figures and errors."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from autopyverifier.rows import Row
from autopyverifier.search import Candidate, Pool
from autopyverifier.verifier import FORMAT

FITTED = "search/fitted.jsonl"
"""The problems that the rule was fitted on, which must never certify it."""


def problem_keys(row: Row) -> tuple[str, str]:
    """Short hashes of the row's query within its group, and of its query alone."""
    return _digest(row.group, row.query), _digest(row.query)


def fitted_file(rows: Sequence[Row]) -> bytes:
    """A query that only one group asks names its problem, even in a file without the groups."""
    pairs = set(map(problem_keys, rows))
    groups_asking = Counter(query for _, query in pairs)
    keys = {within_group for within_group, _ in pairs}
    keys.update(query for query, count in groups_asking.items() if count == 1)
    return json_lines([{"problems": sorted(keys)}])


def _digest(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:12]


def journal_files(pool: Pool, candidates: Sequence[Candidate]) -> dict[str, bytes]:
    return {
        "search/checks.jsonl": json_lines(_checks(pool)),
        FITTED: fitted_file(pool.rows),
        "search/candidates.jsonl": json_lines(_candidates(candidates)),
    }


def json_lines(records: Iterable[dict[str, Any]]) -> bytes:
    lines = (json.dumps({"format": FORMAT, **record}) + "\n" for record in records)
    return "".join(lines).encode()


def _checks(pool: Pool) -> Iterator[dict[str, Any]]:
    for entry in pool.entries:
        origin = {"proposal": entry.proposal.name, "origin": entry.proposal.origin}
        if entry.error:
            yield {**origin, "name": None, "dropped": entry.error}
        for column in entry.columns:
            errors = list(column.errors.items())[:3]
            yield {
                **origin,
                "name": column.check.name,
                "description": column.check.description,
                "size": round(column.size, 1),
                "dropped": column.dropped,
                "failures": len(column.errors),
                "errors": [{"row": pool.rows[row].id, "error": text} for row, text in errors],
            }


def _candidates(candidates: Sequence[Candidate]) -> Iterator[dict[str, Any]]:
    for number, candidate in enumerate(candidates):
        rule = candidate.rule
        smaller = [
            other
            for other, rival in enumerate(candidates)
            if set(rival.rule.checks) < set(rule.checks)
            and len(rival.rule.checks) == len(rule.checks) - 1
        ]
        yield {
            "id": number,
            "parents": smaller,
            "chosen": number == 0,
            "kind": rule.kind,
            "checks": [check.name for check in rule.checks],
            "macro_f1": round(candidate.macro_f1, 4),
            "size": round(candidate.size, 1),
            "objective": round(candidate.objective, 4),
        }
