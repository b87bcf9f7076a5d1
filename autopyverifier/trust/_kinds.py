"""How a verifier fares on each kind of criterion."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from autopyverifier.rows import Row
from autopyverifier.toolkit._rubrics import kind_of
from autopyverifier.verifier import Verdict

_FEWEST_ROWS = 3


def by_kind(
    rows: Sequence[Row], verdicts: Sequence[Verdict], exact: Mapping[str, str] | None = None
) -> list[dict[str, Any]]:
    """Figures for rows of single criteria, commonest kind first.

    `exact` names the user's check for each kind that has one. Labels that contradict it are listed.
    """
    exact = exact or {}
    named = [kind_of(row.context["criterion"]) for row in rows]
    counts, kinds = Counter(named), defaultdict(list)
    for kind, row, verdict in zip(named, rows, verdicts, strict=True):
        is_listed = counts[kind] >= _FEWEST_ROWS or kind in exact
        kinds[kind if is_listed else "(rarer kinds)"].append((row, verdict))
    figures = []
    for kind, pairs in sorted(kinds.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        wrong = [(row, verdict) for row, verdict in pairs if verdict.passed != row.label]
        contradicted = [row.where for row, verdict in wrong if verdict.covered and kind in exact]
        figures.append(
            {
                "kind": kind,
                "rows": len(pairs),
                "accuracy": round(1 - len(wrong) / len(pairs), 4),
                "coverage": round(fmean(verdict.covered for _, verdict in pairs), 4),
                "exact": exact.get(kind),
                "contradicted": contradicted,
            }
        )
    return figures
