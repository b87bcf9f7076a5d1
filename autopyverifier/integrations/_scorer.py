"""Reward the rollouts of one task: verdicts in, numbers out, and a meaning for every failure."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import (
    BaseHybrid,
    Calls,
    CodeAlone,
    Hybrid,
    Routed,
    fingerprint,
    run_code,
)
from autopyverifier.integrations._monitor import Monitor
from autopyverifier.integrations._rollouts import Rollout, RowMaker
from autopyverifier.integrations._uncovered import UncoveredLog
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict, Verifier, no_verdict
from autopyverifier.verifier._parts import load_parts

logger = logging.getLogger("autopyverifier")

OnJudgeError = Literal["guess", "skip", "lowest", "raise"]

LOWEST = 0.0
_FLAGS = ("pass_rate", "coverage", "judge_share", "check_errors", "judge_errors", "drift")
_SPOT_FLAGS = ("spot_checks", "spot_disagreements")


class Rewarded(NamedTuple):
    """What one rollout earned."""

    value: float | None
    """From 0 to 1. None only with `on_judge_error="skip"`."""
    verdict: Verdict
    """The verdict behind the value, or the failure."""
    metrics: dict[str, float]
    """The same keys on every row, named for what their mean is."""


@dataclass(frozen=True)
class Terms:
    """The options of `Reward` that hold for every task."""

    dense: bool
    on_judge_error: OnJudgeError
    spot_check: float
    uncovered_file: str | os.PathLike[str] | None
    columns: Mapping[str, Any] | None

    @property
    def flag_names(self) -> tuple[str, ...]:
        return _FLAGS + _SPOT_FLAGS if self.spot_check else _FLAGS


@dataclass(slots=True)
class _Job:
    row: Row | None
    """None if the output could not be read."""
    routed: Routed
    second_opinion: Verdict | None = None
    share_of_parts: float | None = None


class Scorer:
    """One verifier or hybrid, with its columns and its tally. `by` is the column of tasks."""

    def __init__(self, hybrid: BaseHybrid, terms: Terms, by: str | None = None) -> None:
        if terms.spot_check and isinstance(hybrid, CodeAlone):
            raise InputError("spot_check needs a judge: pass Hybrid(verifier, judge).")
        self._terms = terms
        self._held_out: Mapping[str, Any] = {}
        self._parts: Verifier | None = None
        if isinstance(hybrid, Hybrid | CodeAlone):  # Any other hybrid keeps its own watch.
            self._held_out = {} if hybrid.stale else hybrid.card.get("held_out") or {}
            self._parts = load_parts(hybrid.verifier) if terms.dense else None
            hybrid = _allowing_for_holes(hybrid)
        self.hybrid = hybrid
        self._rows = RowMaker(hybrid, terms.columns)
        self._log = None
        if terms.uncovered_file:
            self._log = UncoveredLog(terms.uncovered_file, hybrid.columns, by)
        self._monitors: dict[int, Monitor] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_monitors": {}}

    @property
    def monitor(self) -> Monitor:
        """One for each process, since a fork may copy a lock while it is held."""
        pid = os.getpid()
        if pid not in self._monitors:
            self._monitors.setdefault(pid, Monitor(self._held_out))
        return self._monitors[pid]

    def score(self, rollouts: Sequence[Rollout], calls: Calls) -> list[Rewarded]:
        jobs = self._decide(self._rows.make(rollouts), calls)
        if self._terms.spot_check:
            self._add_second_opinions(jobs, calls)
        self._add_shares(jobs)
        checked = [job.routed.code for job in jobs if job.routed.code is not None]
        drifting = self.monitor.watch(checked)
        return [self._settle(job, drifting) for job in jobs]

    def _decide(self, made: Sequence[Row | str], calls: Calls) -> list[_Job]:
        rows = [row for row in made if isinstance(row, Row)]
        decided = iter(self.hybrid.decide(rows, calls))
        jobs = []
        for row in made:
            if isinstance(row, Row):
                jobs.append(_Job(row, next(decided)))
            else:
                jobs.append(_Job(None, Routed(no_verdict(row), no_verdict(row))))
        return jobs

    def _add_second_opinions(self, jobs: Sequence[_Job], calls: Calls) -> None:
        """Spot checks come last, since no reward waits on them."""
        covered = [(job, job.row) for job in jobs if job.row and job.routed.verdict.covered]
        chosen = [(job, row) for job, row in covered if _lot(row) < self._terms.spot_check]
        judgements = calls.ask([row for _, row in chosen])
        for (job, row), judgement in zip(chosen, judgements, strict=True):
            job.second_opinion = self.hybrid.second_opinion(row, job.routed, judgement)

    def _add_shares(self, jobs: Sequence[_Job]) -> None:
        """Only a row that has not passed needs its parts counted."""
        if self._parts is None:
            return
        failed = [(job, job.row) for job in jobs if job.row and not job.routed.verdict.passed]
        counted = run_code(self._parts, [row for _, row in failed])
        for (job, _), verdict in zip(failed, counted, strict=True):
            job.share_of_parts = verdict.score or 0.0

    def _settle(self, job: _Job, drifting: bool) -> Rewarded:
        monitor = self.monitor
        monitor.report_failures(job.routed, job.second_opinion)
        verdict = self._final_verdict(job.routed)
        if self._log and job.row and not job.routed.verdict.covered:
            self._log.add(job.row, verdict)
        metrics = self._measure(job, verdict, drifting)
        monitor.count(metrics)
        return Rewarded(self._value(verdict, job), verdict, metrics)

    def _final_verdict(self, routed: Routed) -> Verdict:
        """The routed verdict, or what stands in for a failed judge call."""
        verdict, code, judged = routed
        if judged is None or verdict.error is None:
            return verdict
        if self._terms.on_judge_error == "raise":
            raise RunError(f"A judge call failed, and on_judge_error is 'raise': {verdict.error}")
        if code is not None and (code.error or self._terms.on_judge_error == "guess"):
            return code
        return verdict

    def _value(self, verdict: Verdict, job: _Job) -> float | None:
        if verdict.score is None:
            is_skipped = verdict.source == "judge" and self._terms.on_judge_error == "skip"
            return None if is_skipped else LOWEST
        if not self._terms.dense:
            return 1.0 if verdict.passed else LOWEST
        if verdict.passed:
            return (2 + verdict.score) / 3
        if job.share_of_parts is not None:
            return job.share_of_parts / 3
        return verdict.score / 3

    def _measure(self, job: _Job, final: Verdict, drifting: bool) -> dict[str, float]:
        verdict, code, judged = job.routed
        asked = [each for each in (judged, job.second_opinion) if each is not None]
        opinion = None if job.second_opinion is None else job.second_opinion.passed
        flags = {
            "pass_rate": final.passed,
            "coverage": verdict.covered,
            "judge_share": judged is not None,
            "check_errors": code is not None and code.error,
            "judge_errors": any(each.error for each in asked),
            "drift": drifting,
            "spot_checks": opinion is not None,
            "spot_disagreements": opinion not in (None, final.passed),
        }
        return {name: 1.0 if flags[name] else 0.0 for name in self._terms.flag_names}


def _allowing_for_holes(hybrid: Hybrid | CodeAlone) -> BaseHybrid:
    """A policy will find what the audit found, so a gameable verifier's passes go to the judge."""
    holes = hybrid.card.get("gameable")
    if not holes:
        return hybrid
    worst = max(holes, key=lambda hole: hole["rate"])
    name = hybrid.verifier.path or "This verifier"
    finding = f"{name} is gameable: {worst['rate']:.0%} of wrong outputs pass ({worst['trick']})."
    if isinstance(hybrid, Hybrid):
        logger.warning("%s So its passes go to the judge too.", finding)
        return hybrid.doubting_passes()
    logger.warning(
        "%s A policy can learn that. Give it a judge, as Hybrid(verifier, judge) or "
        "AdaptiveHybrid, or learn better checks with --model.",
        finding,
    )
    return hybrid


def _lot(row: Row) -> float:
    """From 0 to 1, and the same whenever the row comes again."""
    digits = fingerprint(row)
    return int(digits, 16) / (1 << 4 * len(digits))
