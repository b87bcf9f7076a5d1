"""The policy that keeps a precision and recall in every window of a stream."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from autopyverifier.adaptive._from_judge import under_promise
from autopyverifier.adaptive._log import log, log_slip
from autopyverifier.adaptive._state import RECENT_EXAMPLES, Run, RunFolder, State
from autopyverifier.hybrid import Batch, Case, Decoys, Policy
from autopyverifier.trust import SIDES, Sample, bin_of

_PLAN_SECONDS = 1.0
_PLANS_PER_WINDOW = 100
_DECOYS = 0.02  # Of the passes that code and judge agree on, while nothing is suspected.


@dataclass(eq=False)
class Plan(Policy):
    """The chances that the state allowed when it was last read, for one version of the code."""

    promise: "Promise"
    run_then: Run
    chances: list[list[float]]
    """By side and bin."""
    reserves: Sequence[float]
    expires: float
    coins: random.Random

    def chance(self, case: Case) -> float:
        score, passed = case.code.score, bool(case.code.passed)
        return 1.0 if score is None else self.chances[passed][bin_of(score, passed)]

    def run(self, batch: Batch) -> None:
        for case in batch.cases:
            case.chance, case.coin = self.chance(case), self.coins.random()
        self.draw(batch)
        is_kept = self.promise.take(batch, self)
        for case in batch.cases:
            if case.judged is None:
                case.verdict = under_promise(case.code, is_kept=is_kept)

    def draw(self, batch: Batch) -> None:
        """Ask the judge, and see by decoys that it read the outputs which it passed."""
        if drawn := batch.draw():
            self.promise.decoys.screen(drawn, batch, _DECOYS)


class Promise:
    """One process's share of a run. Rows wait here, so that the state is seldom touched.

    A row that no check found wrong adds nothing to the bill, so it can wait. An error that a spot
    check caught, or an outage, is entered at once, and the next rows get a new plan.
    """

    def __init__(self, folder: RunFolder, after: Callable[[Run, bool], None]) -> None:
        self._folder, self._after = folder, after
        self.decoys = Decoys()
        self._was_alert = False
        self._waiting: list[tuple[Case, Plan]] = []
        self._plan: Plan | None = None
        with folder.change() as state:
            state.run.batches += 1
        self._coins = random.Random(f"{state.run.seed} {state.run.batches}")

    def plan(self, *, afresh: bool = False) -> Plan:
        plan = self._plan
        if plan is None or afresh or time.monotonic() > plan.expires:
            with self._folder.read() as state:
                plan = self._replan(state)
        return plan

    def take(self, batch: Batch, plan: Plan) -> bool:
        """Take in a batch that has been drawn, and say whether the promise covers it."""
        run = plan.run_then
        entries = [(case, plan) for case in batch.cases]
        room = min(run.window / _PLANS_PER_WINDOW, run.rows / 3) - len(self._waiting)
        if len(entries) < room and not any(self._is_news(case, run) for case in batch.cases):
            self._waiting += entries
            return not run.is_down
        return self.enter(entries, batch)

    def enter(self, entries: Sequence[tuple[Case, Plan]] = (), batch: Batch | None = None) -> bool:
        """Enter the waiting rows and these. Where the code has slipped, judge more of the batch."""
        with self._folder.change() as state:
            earlier = self._waiting[:]
            del self._waiting[: len(earlier)]
            entries = [*earlier, *entries]
            cases = [case for case, _ in entries]
            reserves = [plan.reserves[bool(case.code)] for case, plan in entries]
            is_current = all(plan.run_then.version == state.run.version for _, plan in entries)
            sample = _sample(cases)
            slipped, unseen = state.watch.review(sample, np.array(reserves), is_current)
        if batch:
            for case, chance in zip(batch.cases, sample.chances[len(earlier) :], strict=True):
                case.chance = chance
            entries[-1][1].draw(batch)

        with self._folder.change() as state:
            run, sample = state.run, _sample(cases)
            state.watch.record(sample, unseen)
            if is_current and (sample.answered.any() or not sample.asked.any()):
                slipped += state.watch.learn(sample)
            for case in cases:
                run.rows += 1
                if case.judged is not None and case.verdict.passed is not None:
                    state.add_example(case)
            state.forget("id <= ? AND NOT kept", run.judged - RECENT_EXAMPLES)
            for side in slipped:
                run.relearn_soon()
                log_slip(state, side)
            news = [slipped, _note_outage(state, cases), self._note_fooling(state, cases)]
            state.add_point()
            self._replan(state)
        if batch:
            self._after(run, any(news))
        return not run.is_down

    def _is_news(self, case: Case, run: Run) -> bool:
        if case.judged is None:
            return False
        is_caught = case.chance < 1 and case.verdict.passed != case.code.passed
        return bool(is_caught or case.judged.error or run.failure_share or case.decoy)

    def _replan(self, state: State) -> Plan:
        chances, reserves = zip(*map(state.watch.plan, SIDES), strict=True)
        by_bin, expires = np.array(chances).tolist(), time.monotonic() + _PLAN_SECONDS
        self._plan = Plan(self, state.run, by_bin, reserves, expires, self._coins)
        return self._plan

    def _note_fooling(self, state: State, cases: Sequence[Case]) -> bool:
        """Once the judge is fooled, a pass of its is learned from only if a decoy cleared it."""
        was_alert, self._was_alert = self._was_alert, self.decoys.is_alert
        if was_alert or not self._was_alert:
            return False
        state.forget("good AND json_extract(row, '$[4].decoy') IS NOT 0")
        state.run.relearn_soon()
        message = (
            "The judge passes outputs as the answers to other problems, so something in them fools "
            "it. Each of its passes now gets such a decoy, and fails if that passes."
        )
        log(state, "fooled", message, [case for case in cases if case.decoy])
        return True


def _sample(cases: Sequence[Case]) -> Sample:
    """A failure that an output provoked counts as the judge's fail."""
    sample = Sample.of(cases)
    provoked = [bool(case.judgement and case.judgement.provoked) for case in cases]
    sample.opinions[np.array(provoked, bool)] = 0
    return sample


def _note_outage(state: State, cases: Sequence[Case]) -> bool:
    """An outage raises no chance, since more calls would only keep a strained judge down."""
    run, was_down = state.run, state.run.is_down
    said = [case.judgement for case in cases if case.judgement]
    errors = [judgement.error for judgement in said if judgement.outage]
    if said:
        run.failure_share = len(errors) / len(said)
    if run.is_down and not was_down:
        log(state, "suspended", f"The promise is suspended, as the judge fails: {errors[0]:.300}")
    if was_down and not run.is_down:
        log(state, "resumed", "The judge answers again.")
    return run.is_down != was_down
