"""How a verifier fares on each kind of criterion."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from autopyverifier.rows import Row
from autopyverifier.toolkit._rubrics import kind_of
from autopyverifier.verifier import Verdict

_FEWEST_ROWS = 3
_OTHER = "(rarer kinds)"


def by_kind(
    rows: Sequence[Row], verdicts: Sequence[Verdict], exact: Mapping[str, str] | None = None
) -> list[dict[str, Any]]:
    """Figures for rows of single criteria, commonest kind first.

    `exact` names the user's check for each kind that has one. Labels that contradict it are listed.
    """
    exact = exact or {}
    kinds = defaultdict(list)
    for row, verdict in zip(rows, verdicts, strict=True):
        kinds[kind_of(row.context["criterion"])].append((row, verdict))
    for kind in [kind for kind in kinds if len(kinds[kind]) < _FEWEST_ROWS and kind not in exact]:
        kinds[_OTHER] += kinds.pop(kind)
    figures = []
    for kind, pairs in sorted(kinds.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        wrong = [(row, verdict) for row, verdict in pairs if verdict.passed != row.label]
        contradicted = [row.where for row, verdict in wrong if verdict.covered and kind in exact]
        figures.append(
            {
                "kind": kind,
                "rows": len(pairs),
                "accuracy": round(1 - len(wrong) / len(pairs), 4),
                "coverage": round(sum(verdict.covered for _, verdict in pairs) / len(pairs), 4),
                "exact": exact.get(kind),
                "contradicted": contradicted,
            }
        )
    return figures
