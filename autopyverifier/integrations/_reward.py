"""The reward core: verdicts in, numbers out, with every failure given a stated meaning."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, TypedDict, get_args

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import Calls, CodeAlone, Hybrid, Routed, as_hybrid, fingerprint
from autopyverifier.hybrid import Source as Source
from autopyverifier.hybrid import too_slow as too_slow
from autopyverifier.integrations._monitor import Monitor
from autopyverifier.integrations._rollouts import Rollout, RowMaker
from autopyverifier.integrations._uncovered import UncoveredLog
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict, Verifier, no_verdict

OnJudgeError = Literal["guess", "skip", "lowest", "raise"]

LOWEST = 0.0
JUDGE_TIMEOUT = 120.0


class Options(TypedDict, total=False):
    """The keywords of `Reward`, which every framework's module passes on."""

    dense: bool
    on_judge_error: OnJudgeError
    judge_timeout: float
    spot_check: float
    uncovered_file: str | os.PathLike[str] | None
    columns: Mapping[str, Any] | None


class Rewarded(NamedTuple):
    """What one rollout earned."""

    value: float | None
    """From 0 to 1. None only with `on_judge_error="skip"`."""
    verdict: Verdict
    """The verdict behind the value, or the failure."""
    metrics: dict[str, float]
    """The same keys on every row, named for what their mean is."""


class Reward:
    """A verifier or a hybrid as a reward. It can be pickled, forked and shared between threads.

    An uncovered row with no judge earns the code's guess. A row that only a failed check saw
    earns 0, because a policy can provoke that.

    Args:
        verifier: A verifier's folder or script, a `Verifier`, or any hybrid.
        dense: Grade by the score: passes from 2/3 to 1, fails from 0 to 1/3. Otherwise 1 or 0.
        on_judge_error: What a row earns when its judge call fails: the code's `guess`, None
            (`skip`), 0 (`lowest`), or a RunError (`raise`).
        judge_timeout: The seconds that one call waits for the judge, for all its rows together.
        spot_check: The share of covered rows that the judge also sees. It changes no reward.
        uncovered_file: A JSONL file to which uncovered rows are added, ready to be labelled.
        columns: The dataset's names for `query`, `reference`, `metadata` and `context`, where
            they differ from those that the verifier was learned from.
    """

    def __init__(
        self,
        verifier: Source,
        *,
        dense: bool = False,
        on_judge_error: OnJudgeError = "guess",
        judge_timeout: float = JUDGE_TIMEOUT,
        spot_check: float = 0.0,
        uncovered_file: str | os.PathLike[str] | None = None,
        columns: Mapping[str, Any] | None = None,
    ) -> None:
        check_judging(on_judge_error, judge_timeout, get_args(OnJudgeError))
        if not 0 <= spot_check <= 1:
            raise InputError(f"spot_check must be from 0 to 1; got {spot_check!r}.")
        self.hybrid = as_hybrid(verifier)
        if spot_check and isinstance(self.hybrid, CodeAlone):
            raise InputError("spot_check needs a judge: pass Hybrid(verifier, judge).")
        self._dense, self._on_judge_error = dense, on_judge_error
        self._judge_timeout, self._spot_check = judge_timeout, spot_check
        self._rows = RowMaker(self.hybrid, columns)
        self._log = UncoveredLog(uncovered_file, self.hybrid.columns) if uncovered_file else None
        self._monitors: dict[int, Monitor] = {}

    def __call__(self, query: Any, output: Any, /, **columns: Any) -> float | None:
        """The reward for one output, given the dataset's other columns by name."""
        return self.score([Rollout(query, output, columns=columns)])[0].value

    def score(self, rollouts: Iterable[Rollout]) -> list[Rewarded]:
        """Reward a batch, in order: checks on all cores, then judge calls concurrently."""
        return self._score(list(rollouts), self.hybrid.calls(self._judge_timeout))

    async def ascore(self, rollouts: Iterable[Rollout]) -> list[Rewarded]:
        """`score`, without blocking the event loop."""
        calls = self.hybrid.calls(self._judge_timeout)
        return await calls.run_in_thread(partial(self._score, list(rollouts), calls))

    @property
    def verifier(self) -> Verifier | None:
        """The verifier in use now."""
        return self.hybrid.verifier

    @property
    def stats(self) -> dict[str, float]:
        """The rows rewarded in this process, and the mean of each metric over them."""
        return self._monitor.totals() | self.hybrid.metrics()

    @property
    def metric_names(self) -> tuple[str, ...]:
        """The keys of each result's `metrics`."""
        unseen = no_verdict("")
        flags = self._measure(Routed(unseen, unseen), None, unseen, drifting=False)
        return tuple(flags | self.hybrid.metrics())

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_monitors": {}}

    @property
    def _monitor(self) -> Monitor:
        """One for each process, since a fork may copy a lock while it is held."""
        pid = os.getpid()
        if pid not in self._monitors:
            relies_on_card = isinstance(self.hybrid, Hybrid | CodeAlone) and not self.hybrid.stale
            card = self.hybrid.card if relies_on_card else {}
            self._monitors.setdefault(pid, Monitor(card.get("held_out") or {}))
        return self._monitors[pid]

    def _score(self, rollouts: list[Rollout], calls: Calls) -> list[Rewarded]:
        made = self._rows.make(rollouts)
        rows = [row for row in made if isinstance(row, Row)]
        routed = self.hybrid.decide(rows, calls)
        seconds = self._second_opinions(rows, routed, calls)
        drifting = self._monitor.watch([each.code for each in routed if each.code is not None])
        own_metrics = self.hybrid.metrics()
        decided = zip(routed, seconds, strict=True)
        results = []
        for row in made:
            if isinstance(row, Row):
                outcome, second = next(decided)
            else:
                outcome, second = Routed(no_verdict(row), no_verdict(row)), None
            self._monitor.report_failures(outcome, second)
            value, verdict = self._pay(outcome)
            if self._log and isinstance(row, Row) and not outcome.verdict.covered:
                self._log.add(row, verdict)
            metrics = self._measure(outcome, second, verdict, drifting)
            self._monitor.count(metrics)
            results.append(Rewarded(value, verdict, metrics | own_metrics))
        return results

    def _second_opinions(
        self, rows: list[Row], routed: list[Routed], calls: Calls
    ) -> list[Verdict | None]:
        """Spot checks come last, since no reward waits on them."""
        seconds: list[Verdict | None] = [None] * len(rows)
        if not self._spot_check:
            return seconds
        covered = [place for place, each in enumerate(routed) if each.verdict.covered]
        places = [place for place in covered if _lot(rows[place]) < self._spot_check]
        scorecards = calls.ask([rows[place] for place in places])
        for place, scorecard in zip(places, scorecards, strict=True):
            seconds[place] = self.hybrid.second_opinion(rows[place], routed[place], scorecard)
        return seconds

    def _pay(self, routed: Routed) -> tuple[float | None, Verdict]:
        verdict, code, judged = routed
        if judged is None or verdict.error is None:
            return self._value(verdict), verdict
        if self._on_judge_error == "raise":
            raise RunError(f"A judge call failed, and on_judge_error is 'raise': {verdict.error}")
        if code is not None and (code.error or self._on_judge_error == "guess"):
            return self._value(code), code
        return (None if self._on_judge_error == "skip" else LOWEST), verdict

    def _value(self, verdict: Verdict) -> float:
        if verdict.passed is None or verdict.score is None:
            return LOWEST
        if not self._dense:
            return float(verdict.passed)
        return (2 + verdict.score) / 3 if verdict.passed else verdict.score / 3

    def _measure(
        self, routed: Routed, second: Verdict | None, final: Verdict, drifting: bool
    ) -> dict[str, float]:
        asked = [verdict for verdict in (routed.judged, second) if verdict is not None]
        flags = {
            "pass_rate": final.passed,
            "coverage": routed.verdict.covered,
            "judge_share": routed.judged is not None,
            "check_errors": routed.code is not None and routed.code.error,
            "judge_errors": any(verdict.error for verdict in asked),
            "drift": drifting,
        }
        if self._spot_check:
            opinion = None if second is None else second.passed
            flags["spot_checks"] = opinion is not None
            flags["spot_disagreements"] = opinion not in (None, final.passed)
        return {name: float(bool(flag)) for name, flag in flags.items()}


def check_judging(on_judge_error: str, judge_timeout: float, allowed: tuple[str, ...]) -> None:
    if on_judge_error not in allowed:
        raise InputError(
            f"on_judge_error must be one of {', '.join(allowed)}; got {on_judge_error!r}."
        )
    if not 0 < judge_timeout <= 86_400:
        raise InputError(f"judge_timeout must be over 0 and up to a day; got {judge_timeout!r}.")


def refuse_skip(options: Options, framework: str) -> None:
    """For a framework that would turn None into 0, or crash on it."""
    if options.get("on_judge_error") == "skip":
        raise InputError(
            f"{framework} cannot leave a row without a reward, so on_judge_error cannot be 'skip'. "
            "Use guess, lowest or raise."
        )


def _lot(row: Row) -> float:
    """From 0 to 1, and the same whenever the row comes again."""
    digits = fingerprint(row)
    return int(digits, 16) / (1 << 4 * len(digits))
