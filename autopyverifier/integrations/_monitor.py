"""Count what a reward has seen, and warn when the rows stop looking like the card's."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from autopyverifier.hybrid import Routed
from autopyverifier.verifier import Verdict

logger = logging.getLogger("autopyverifier")

WINDOW = 256
"""Drift is measured on this many of the latest rows."""
MARGIN = 0.10
"""How far outside the card's interval they must lie. Rollouts of one prompt move together."""
_WATCHED = {"coverage": "covered", "pass_rate": "passed"}


class Monitor:
    """One process's tally. Safe in threads."""

    def __init__(self, held_out: Mapping[str, Any]) -> None:
        self._expected = {name: held_out[name] for name in _WATCHED if held_out.get(name)}
        self._recent: dict[str, deque[bool]] = {n: deque(maxlen=WINDOW) for n in self._expected}
        self._drifting: set[str] = set()
        self._totals: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._lock = threading.Lock()

    def watch(self, verdicts: Sequence[Verdict]) -> bool:
        """Take in the code's verdicts, and say whether the latest rows have drifted."""
        with self._lock:
            for name, recent in self._recent.items():
                values = (getattr(verdict, _WATCHED[name]) for verdict in verdicts)
                recent.extend(value for value in values if value is not None)
                if len(recent) == WINDOW:
                    self._compare(name, fmean(recent))
            return bool(self._drifting)

    def _compare(self, name: str, value: float) -> None:
        """Warn once for each excursion, which ends only back inside the card's interval."""
        card = self._expected[name]
        distance = max(card["low"] - value, value - card["high"])
        if distance <= 0:
            self._drifting.discard(name)
        elif distance > MARGIN and name not in self._drifting:
            self._drifting.add(name)
            logger.warning(
                f"The verifier's {name.replace('_', ' ')} is {value:.0%} on the last {WINDOW} rows "
                f"and {card['value']:.0%} on its card, so its error bound no longer holds. Label "
                "some recent outputs and measure it with `autopyverifier eval`, or learn it again."
            )

    def count(self, metrics: Mapping[str, float]) -> None:
        with self._lock:
            self._totals.update({"rows": 1, **metrics})

    def report_failures(self, routed: Routed, second: Verdict | None) -> None:
        if routed.code is not None and routed.code.error:
            self.report_failure("A check failed on a row", routed.code.error)
        for judged in (routed.judged, second):
            if judged is not None and judged.error:
                self.report_failure("A judge call failed", judged.error)

    def report_failure(self, what: str, error: str) -> None:
        """Warn of the 1st, 10th, 100th ... failure of a kind."""
        with self._lock:
            self._failures[what] += 1
            count = self._failures[what]
        if str(count).rstrip("0") == "1":
            logger.warning("%s (%d so far): %.300s", what, count, error)

    def totals(self) -> dict[str, float]:
        """The number of rows, and the sum of each metric over them."""
        with self._lock:
            return dict(self._totals)
