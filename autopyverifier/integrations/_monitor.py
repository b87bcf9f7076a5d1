"""The figures for a trainer's log, and the warnings when they jump or the judge is down."""

import logging
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from autopyverifier.errors import RunError
from autopyverifier.hybrid import BOOKS, Case, Share, is_caught, pays
from autopyverifier.integrations._options import Options
from autopyverifier.verifier import Verdict

logger = logging.getLogger("autopyverifier")

_LONG_OUTAGE = 200
"""In rollouts that come one at a time. A batch counts as `_BATCH` of them."""
_BATCH = 20


class _Watch:
    """The share of checks that went badly. It warns once, with an example, when that jumps."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._recent, self._usual = Share(40), Share(1000)
        self._has_warned = False

    def add(self, checks: Sequence[tuple[Case, bool]], is_step: bool) -> float:
        """The share in this step, or else in the latest checks."""
        step = Share(10**9)
        for case, is_bad in checks:
            step.add(is_bad, case.weight)
            self._recent.add(is_bad)
        usual, recent = self._usual.value, self._recent.value
        noise = 0.05 + 0.7 * (usual * (1 - usual)) ** 0.5
        examples = [case.row for case, is_bad in checks if is_bad]
        if examples and recent > usual + noise and self._usual.weight > 30 and not self._has_warned:
            self._has_warned = True
            logger.warning(
                f"The share of {self._what} rose from {usual:.0%} to {recent:.0%}, so the policy "
                f"may have found a trick. For {examples[-1].query!r:.200} it wrote "
                f"{examples[-1].output!r:.500}"
            )
        for _, is_bad in checks:
            self._usual.add(is_bad)
        return step.value if is_step else recent


class Monitor:
    """One task's tally. Safe in threads."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.totals: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._overturned = _Watch("passes that the judge overturns")
        self._decoys = _Watch("decoys that the judge passes")
        self._unseen = Share(100)
        """The share of false ones among the passes that were not checked."""
        self._owed = 0.0
        self._outage = 0

    def measure(
        self, cases: Sequence[Case], opinions: Sequence[Verdict | None]
    ) -> list[dict[str, float]]:
        """Each case's metrics. `opinions` are those of spot checks."""
        with BOOKS:
            shared = self._watch(cases) if self._options.training else {}
            rows = []
            for case, opinion in zip(cases, opinions, strict=True):
                figures = self._figures(case, opinion) | shared
                rows.append({name: float(figures[name]) for name in self._options.metric_names})
                self.totals.update({"rows": 1, **rows[-1]})
            return rows

    def _watch(self, cases: Sequence[Case]) -> dict[str, float]:
        asked = [leaf for case in cases for leaf in case.leaves if leaf.judgement]
        self._stop_if_down(asked, _BATCH if len(cases) > 1 else 1)
        answered = [leaf for leaf in asked if leaf.verdict.source == "judge"]
        checks = [(leaf, is_caught(leaf)) for leaf in answered if pays(leaf, leaf.code)]
        for leaf, caught in checks:
            self._unseen.add(caught, leaf.weight - 1)
        decoys = [(leaf, leaf.decoy) for leaf in asked if leaf.decoy is not None]
        return {
            "overturned": self._overturned.add(checks, len(cases) > 1),
            "decoys_passed": self._decoys.add(decoys, len(cases) > 1),
        }

    def _stop_if_down(self, asked: Sequence[Case], length: int) -> None:
        errors = [
            leaf.judgement.error for leaf in asked if leaf.judgement and leaf.judgement.outage
        ]
        if 2 * len(errors) > len(asked):
            self._outage += length
        elif asked:
            self._outage = 0
        if errors and self._outage >= _LONG_OUTAGE:
            raise RunError(
                "The judge has been down for too long, and without it a trick would pay. Bring it "
                f"back, and resume from the last checkpoint. Its last error: {errors[-1]}"
            )

    def _figures(self, case: Case, opinion: Verdict | None) -> dict[str, float]:
        judged = [leaf.judged for leaf in case.leaves]
        errors = [each.error for each in (*judged, opinion) if each is not None and each.error]
        if errors:
            self._report("A judge call failed", errors[0])
        if case.code.error:
            self._report("A check failed on a row", case.code.error)
        second = None if opinion is None else opinion.passed
        return {
            "pass_rate": self._counts_as_pass(case),
            "coverage": case.code.covered,
            "judge_share": fmean(each is not None for each in judged),
            "check_errors": bool(case.code.error),
            "judge_errors": bool(errors),
            "spot_checks": second is not None,
            "spot_disagreements": second not in (None, case.verdict.passed),
        }

    def _counts_as_pass(self, case: Case) -> bool:
        """As many unchecked passes count as fails as the checked ones show to be false."""
        if case.verdict.passed and case.judgement is None and not case.parts:
            self._owed += self._unseen.value
            if self._owed > 0.5:
                self._owed -= 1
                return False
        return bool(case.verdict.passed)

    def _report(self, what: str, error: str) -> None:
        """Warn of the 1st, 10th, 100th ... failure of a kind."""
        self._failures[what] += 1
        if str(self._failures[what]).rstrip("0") == "1":
            logger.warning("%s (%d so far): %.300s", what, self._failures[what], error)
