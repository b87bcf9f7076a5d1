"""Is the judge worth its calls, and are they spent on the right rows?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autopyverifier.llm import Usage
from autopyverifier.rows import Row
from autopyverifier.trust import macro_f1, measure
from autopyverifier.verifier import Verdict

_DRAWS = 200
_STEPS = 10


class Routing:
    """The figures for any choice of rows to judge.

    `combined` holds each row's verdict if it is judged, and `code` its verdict if not.
    """

    def __init__(
        self, rows: Sequence[Row], code: Sequence[Verdict], combined: Sequence[Verdict]
    ) -> None:
        self._rows, self._total = rows, len(rows)
        self._labels = np.array([row.label for row in rows])
        passes = [[verdict.passed for verdict in verdicts] for verdicts in (code, combined)]
        self._code, self._combined = np.array(passes, dtype=float)  # None becomes NaN.

    def system(self, verdicts: Sequence[Verdict], usage: Usage) -> dict[str, Any]:
        """One way of scoring the rows, with its cost. Replies from the cache bring no tokens."""
        figures = measure(self._rows, verdicts)
        return {
            **{name: figures[name] for name in ("accuracy", "macro_f1", "no_verdict")},
            "judged": sum(verdict.source == "judge" for verdict in verdicts),
            "calls": usage.calls + usage.cached_replies,
            "cached": usage.cached_replies,
            "tokens": usage.prompt_tokens + usage.completion_tokens,
        }

    def at_random(self, count: int) -> dict[str, Any]:
        """The mean over draws of `count` rows, and the range that holds 95% of the draws."""
        rng = np.random.default_rng(0)
        draws = [self._figures(rng.permutation(self._total)[:count]) for _ in range(_DRAWS)]
        accuracy, f1, missing = (_spread([draw[name] for draw in draws]) for name in draws[0])
        return {
            "accuracy": accuracy,
            "macro_f1": f1,
            "no_verdict": missing and round(missing["value"]),
        }

    def curve(self, order: list[int]) -> list[dict[str, Any]]:
        """The figures as a budget grows by a tenth of the rows at a time, until none is left."""
        sizes = {min(self._total * step // _STEPS, len(order)) for step in range(_STEPS + 1)}
        return [
            {
                "judged": size,
                **self._figures(order[:size]),
                "random_accuracy": (self.at_random(size)["accuracy"] or {}).get("value"),
            }
            for size in sorted(sizes)
        ]

    def _figures(self, judged: Any) -> dict[str, Any]:
        passed = self._code.copy()
        passed[judged] = self._combined[judged]
        scored = ~np.isnan(passed)
        labels, passed = self._labels[scored], passed[scored]
        return {
            "accuracy": round(float(np.mean(labels == passed)), 4) if len(passed) else None,
            "macro_f1": round(macro_f1(labels, passed), 4) if len(passed) else None,
            "no_verdict": len(scored) - len(passed),
        }


def _spread(values: list[float | None]) -> dict[str, float] | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    figure = np.round([np.mean(known), *np.quantile(known, [0.025, 0.975])], 4)
    return dict(zip(("value", "low", "high"), figure.tolist(), strict=True))
