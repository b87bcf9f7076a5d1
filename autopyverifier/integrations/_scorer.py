"""Reward the rollouts of one task: verdicts in, numbers out, and a meaning for every failure."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid import (
    Calls,
    Case,
    Hybrid,
    Inspection,
    is_caught,
    prompt_of,
    run_code,
    weight_of,
)
from autopyverifier.integrations._monitor import Monitor
from autopyverifier.integrations._options import Options
from autopyverifier.integrations._reasoning import Reasoning
from autopyverifier.integrations._rollouts import Rollout, RowMaker
from autopyverifier.integrations._uncovered import UncoveredLog
from autopyverifier.verifier import Verdict
from autopyverifier.verifier._parts import load_parts

logger = logging.getLogger("autopyverifier")


class Rewarded(NamedTuple):
    """What one rollout earned."""

    value: float | None
    """From 0 to 1, or down to minus the fine in training. None only with `skip`."""
    verdict: Verdict
    """The verdict behind the value, or the failure."""
    metrics: dict[str, float]
    """The same keys on every row, named for what their mean is."""


class Scorer:
    """One verifier or hybrid, with its columns and its tally. `by` is the column of tasks."""

    def __init__(self, hybrid: Hybrid, options: Options, by: str | None) -> None:
        if not hybrid.has_judge:
            if options.spot_check or options.max_judged:
                raise InputError("spot_check or max_judged needs a judge: pass judge=.")
            _warn_if_gameable(hybrid)
        if options.training:
            card = {} if hybrid.stale else hybrid.card
            hybrid = hybrid.for_training(Inspection(card, options.fine, options.max_judged))
        self._inspects = isinstance(hybrid.policy, Inspection)
        if options.max_judged and not self._inspects:
            raise InputError(
                "max_judged caps inspection, which only a plain judge= does in training."
            )
        self.hybrid, self._options = hybrid, options
        self.monitor = Monitor(options)
        self._rows = RowMaker(hybrid, options.columns, Reasoning() if options.training else None)
        self._parts = load_parts(hybrid.code) if options.dense and hybrid.is_fixed else None
        file = options.uncovered_file
        self._log = UncoveredLog(file, hybrid.columns, by) if file else None

    def score(self, rollouts: Sequence[Rollout], calls: Calls) -> list[Rewarded]:
        rows, faults = zip(*self._rows.make(rollouts), strict=True)
        cases = self.hybrid.decide(rows, calls)
        opinions = self.hybrid.second_opinions(cases, self._options.spot_check, calls)
        for case, fault in zip(cases, faults, strict=True):
            if fault is not None:
                case.code = case.verdict = fault
        stranded = self._stranded(cases)
        if self._options.on_judge_error == "guess":
            for case in stranded:
                for each in (case, *case.parts):
                    each.verdict = each.code
            stranded.clear()
        metrics = self.monitor.measure(cases, opinions)
        shares = self._shares_of_parts(cases)
        results = []
        for case, fault, figures in zip(cases, faults, metrics, strict=True):
            if case in stranded:
                value = None if self._options.on_judge_error == "skip" else 0.0
            else:
                value = self._value(case, shares) if fault is None else 0.0
            if self._log and fault is None and not case.code.covered:
                self._log.add(case.row, case.verdict)
            results.append(Rewarded(value, case.verdict, figures))
        return results

    def _stranded(self, cases: Sequence[Case]) -> set[Case]:
        """Those that an outage hit. In training their groups too, so that none is favoured."""
        hit = set()
        for case in cases:
            for leaf in case.leaves:
                if leaf.judgement and leaf.judgement.outage:
                    if self._options.on_judge_error == "raise":
                        raise RunError(f"A judge call failed: {leaf.judgement.error}")
                    hit.add(case)
        if hit and self._options.training:
            prompts = {prompt_of(case.row) for case in hit}
            hit = {case for case in cases if prompt_of(case.row) in prompts}
        return {case for case in hit if not _has_provoked(case)}

    def _shares_of_parts(self, cases: Sequence[Case]) -> dict[Case, float]:
        """Only a row that has not passed needs its parts counted."""
        if self._parts is None:
            return {}
        failed = [case for case in cases if not case.verdict.passed]
        counted = run_code(self._parts, [case.row for case in failed])
        return {case: verdict.score or 0.0 for case, verdict in zip(failed, counted, strict=True)}

    def _value(self, case: Case, shares: dict[Case, float]) -> float:
        verdict = case.verdict
        if verdict.score is None:  # A policy can provoke this, so it must not pay.
            return 0.0
        caught = [
            leaf for leaf in case.leaves if is_caught(leaf) and (self._inspects or leaf.decoy)
        ]
        fine = self._options.fine * sum(abs(weight_of(leaf)) for leaf in caught)
        if verdict.parts:
            return verdict.score - fine
        if caught:
            return 0 - fine
        if not self._options.dense:
            return float(bool(verdict.passed))
        # Whether a rollout happened to be checked must not change what it earns.
        is_sampled = self._options.training and case.code.score is not None
        score = case.code.score or 0 if is_sampled else verdict.score
        return (2 + score if verdict.passed else shares.get(case, score)) / 3


def _has_provoked(case: Case) -> bool:
    return any(leaf.judgement and leaf.judgement.provoked for leaf in case.leaves)


def _warn_if_gameable(hybrid: Hybrid) -> None:
    if holes := hybrid.card.get("gameable"):
        worst = max(holes, key=lambda hole: hole["rate"])
        logger.warning(
            f"The verifier is gameable: {worst['rate']:.0%} of wrong outputs pass "
            f"({worst['trick']}). A policy can learn that. Pass judge=, or learn better checks "
            "with --model."
        )
