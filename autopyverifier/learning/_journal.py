"""The record of a search: every check and every candidate, with figures and errors."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from autopyverifier.export import FORMAT
from autopyverifier.search import Candidate, Pool
from autopyverifier.verifier import FITTED, fitted_file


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
    sets = [set(candidate.rule.checks) for candidate in candidates]
    for number, candidate in enumerate(candidates):
        rule, own = candidate.rule, sets[number]
        smaller = [i for i, other in enumerate(sets) if other < own and len(own - other) == 1]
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
