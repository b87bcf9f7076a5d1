"""The reward core: verdicts in, numbers out, with every failure given a stated meaning."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict, get_args

from autopyverifier.errors import InputError, RunError
from autopyverifier.integrations._monitor import Monitor
from autopyverifier.integrations._rollouts import Rollout, RowMaker
from autopyverifier.integrations._uncovered import UncoveredLog, fingerprint
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict, Verifier, load, no_verdict

if TYPE_CHECKING:
    from autopyverifier.hybrid import Hybrid

Source: TypeAlias = "str | os.PathLike[str] | Verifier | Hybrid"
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
    """The same keys on every row, each 0 or 1, and named for what their mean is."""


@dataclass(slots=True)
class _Job:
    row: Row | None
    code: Verdict
    call: Future[Verdict] | None = None


class Reward:
    """A verifier or a hybrid as a reward. It can be pickled, forked and shared between threads.

    An uncovered row with no judge earns the code's guess. A row that only a failed check saw
    earns 0, because a policy can provoke that.

    Args:
        verifier: A verifier's folder or script, a `Verifier` or a `Hybrid`.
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
        self.verifier, self._hybrid = _open(verifier)
        if spot_check and not self._hybrid:
            raise InputError("spot_check needs a judge: pass Hybrid(verifier, judge).")
        self._dense, self._on_judge_error = dense, on_judge_error
        self._judge_timeout, self._spot_check = judge_timeout, spot_check
        self._rows = RowMaker(self.verifier, columns)
        self._log = UncoveredLog(uncovered_file, self.verifier.columns) if uncovered_file else None
        self._monitors: dict[int, Monitor] = {}
        if self._hybrid:
            from autopyverifier.llm._workers import Workers

            self._workers = Workers(self._hybrid.judge.concurrency)

    def __call__(self, query: Any, output: Any, /, **columns: Any) -> float | None:
        """The reward for one output, given the dataset's other columns by name."""
        return self.score([Rollout(query, output, columns=columns)])[0].value

    def score(self, rollouts: Iterable[Rollout]) -> list[Rewarded]:
        """Reward a batch, in order: checks on all cores, then judge calls concurrently."""
        jobs = self._check(list(rollouts))
        calls = self._start_judging(jobs)
        try:
            wait(calls, self._judge_timeout)
        finally:
            _cancel(calls)
        return self._settle(jobs)

    async def ascore(self, rollouts: Iterable[Rollout]) -> list[Rewarded]:
        """`score`, without blocking the event loop."""
        jobs = await asyncio.to_thread(self._check, list(rollouts))
        if calls := self._start_judging(jobs):
            waits = [asyncio.wrap_future(call) for call in calls]
            try:
                await asyncio.wait(waits, timeout=self._judge_timeout)
            finally:
                _cancel([*calls, *waits])
        return await asyncio.to_thread(self._settle, jobs) if self._log else self._settle(jobs)

    @property
    def stats(self) -> dict[str, float]:
        """The rows rewarded in this process, and the mean of each metric over them."""
        return self._monitor.totals()

    @property
    def metric_names(self) -> tuple[str, ...]:
        """The keys of each result's `metrics`."""
        unseen = no_verdict("")
        return tuple(self._measure(unseen, None, unseen, drifting=False))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_monitors": {}}

    @property
    def _monitor(self) -> Monitor:
        """One for each process, since a fork may copy a lock while it is held."""
        pid = os.getpid()
        if pid not in self._monitors:
            card = {} if self.verifier.stale else self.verifier.card
            self._monitors.setdefault(pid, Monitor(card.get("held_out") or {}))
        return self._monitors[pid]

    def _check(self, rollouts: list[Rollout]) -> list[_Job]:
        made = self._rows.make(rollouts)
        rows = [row for row in made if isinstance(row, Row)]
        if len(rows) > 1:
            verdicts = iter([verdict for _, verdict in self.verifier.stream(rows)])
        else:
            verdicts = iter([self.verifier.verify(*row.arguments) for row in rows])
        return [
            _Job(row, next(verdicts)) if isinstance(row, Row) else _Job(None, no_verdict(row))
            for row in made
        ]

    def _start_judging(self, jobs: list[_Job]) -> list[Future[Verdict]]:
        """Rows whose reward depends on the judge go before spot checks. Equal rows go once."""
        if not (hybrid := self._hybrid):
            return []
        calls: dict[str, Future[Verdict]] = {}
        for job in sorted(jobs, key=lambda job: job.code.covered):
            if job.row is None or (job.code.covered and not self._spot_check):
                continue
            name = fingerprint(job.row)
            if job.code.covered and int(name, 16) / 16 ** len(name) >= self._spot_check:
                continue
            if name not in calls:
                ask = partial(hybrid.verify, *job.row.arguments, always_judge=True)
                calls[name] = self._workers.submit(ask)
            job.call = calls[name]
        return list(calls.values())

    def _settle(self, jobs: list[_Job]) -> list[Rewarded]:
        monitor = self._monitor
        drifting = monitor.watch([job.code for job in jobs])
        results = []
        for job in jobs:
            code, judged = job.code, self._collect(job.call)
            if code.error:
                monitor.report_failure("A check failed on a row", code.error)
            if judged is not None and judged.error:
                monitor.report_failure("A judge call failed", judged.error)
            value, verdict = self._decide(code, judged)
            if self._log and job.row and not code.covered:
                self._log.add(job.row, verdict)
            metrics = self._measure(code, judged, verdict, drifting)
            monitor.count(metrics)
            results.append(Rewarded(value, verdict, metrics))
        return results

    def _collect(self, call: Future[Verdict] | None) -> Verdict | None:
        if call is None:
            return None
        if call.done() and not call.cancelled():
            return call.result()
        return no_verdict(too_slow(self._judge_timeout), "judge")

    def _decide(self, code: Verdict, judged: Verdict | None) -> tuple[float | None, Verdict]:
        if judged is None or code.covered:
            return self._value(code), code
        if judged.error is None:
            return self._value(judged), judged
        if self._on_judge_error == "raise":
            raise RunError(f"A judge call failed, and on_judge_error is 'raise': {judged.error}")
        if code.error or self._on_judge_error == "guess":
            return self._value(code), code
        return (None if self._on_judge_error == "skip" else LOWEST), judged

    def _value(self, verdict: Verdict) -> float:
        if verdict.passed is None or verdict.score is None:
            return LOWEST
        return (2 * verdict.passed + verdict.score) / 3 if self._dense else float(verdict.passed)

    def _measure(
        self, code: Verdict, judged: Verdict | None, final: Verdict, drifting: bool
    ) -> dict[str, float]:
        flags = {
            "pass_rate": final.passed,
            "coverage": code.covered,
            "judge_share": judged is not None and not code.covered,
            "check_errors": code.error,
            "judge_errors": judged is not None and judged.error,
            "drift": drifting,
        }
        if self._spot_check:
            second = judged.passed if judged is not None and code.covered else None
            flags["spot_checks"] = second is not None
            flags["spot_disagreements"] = second not in (None, code.passed)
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


def too_slow(seconds: float) -> str:
    return f"The judge did not answer within judge_timeout ({seconds:g} s)."


def _open(source: Source) -> "tuple[Verifier, Hybrid | None]":
    if isinstance(source, str | os.PathLike):
        return load(source), None
    if isinstance(source, Verifier):
        return source, None
    if isinstance(getattr(source, "verifier", None), Verifier) and hasattr(source, "judge"):
        return source.verifier, source
    raise InputError(
        f"A reward is made from a path, a Verifier or a Hybrid; got {type(source).__name__}."
    )


def _cancel(calls: Iterable[Future[Verdict] | asyncio.Future[Verdict]]) -> None:
    for call in calls:
        call.cancel()
