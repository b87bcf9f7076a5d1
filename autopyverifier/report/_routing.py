"""Is the judge worth its calls, and are they spent on the right rows?"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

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
        self._rows = rows
        self._labels = np.array([row.label == 1 for row in rows])
        self._code, self._combined = (
            np.array([verdict.passed for verdict in verdicts], dtype=float)  # None becomes NaN.
            for verdicts in (code, combined)
        )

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
        rng, total = np.random.default_rng(0), len(self._rows)
        draws = [self._figures(rng.permutation(total)[:count]) for _ in range(_DRAWS)]
        return {
            "accuracy": _spread([draw["accuracy"] for draw in draws]),
            "macro_f1": _spread([draw["macro_f1"] for draw in draws]),
            "no_verdict": round(sum(draw["no_verdict"] for draw in draws) / _DRAWS),
        }

    def curve(self, order: Sequence[int]) -> list[dict[str, Any]]:
        """The figures as a budget grows by a tenth of the rows at a time, until none is left."""
        budgets = [len(self._rows) * step // _STEPS for step in range(_STEPS + 1)]
        sizes = {min(budget, len(order)) for budget in budgets}
        return [
            {
                "judged": size,
                **self._figures(order[:size]),
                "random_accuracy": (self.at_random(size)["accuracy"] or {}).get("value"),
            }
            for size in sorted(sizes)
        ]

    def _figures(self, judged: ArrayLike) -> dict[str, Any]:
        passed, places = self._code.copy(), np.array(judged, dtype=int)
        passed[places] = self._combined[places]
        scored = ~np.isnan(passed)
        labels, passed = self._labels[scored], passed[scored]
        return {
            "accuracy": round(float(np.mean(labels == passed)), 4) if scored.any() else None,
            "macro_f1": round(macro_f1(labels, passed), 4) if scored.any() else None,
            "no_verdict": int((~scored).sum()),
        }


def _spread(values: Iterable[float | None]) -> dict[str, float] | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    low, high = np.quantile(known, [0.025, 0.975])
    figure = {"value": np.mean(known), "low": low, "high": high}
    return {name: round(float(number), 4) for name, number in figure.items()}
