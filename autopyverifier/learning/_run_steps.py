"""The changes that an adaptive hybrid makes to its state: for a batch, and for a given verifier."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from autopyverifier._arrays import Floats
from autopyverifier.hybrid import Calls, Routed
from autopyverifier.learning._relearn import step_size
from autopyverifier.learning._run_log import log
from autopyverifier.learning._run_state import Example, RunFolder, State
from autopyverifier.rows import Row
from autopyverifier.trust._spot_checks import BINS, PASSES, Scores
from autopyverifier.trust._watch import DOWN
from autopyverifier.verifier import Verdict, Verifier, no_verdict, script_hash

_NO_VERIFIER = no_verdict("No verifier has been learned yet.")
_LATEST_MISTAKES = 20


def install(verifier: Verifier, state: State, folder: RunFolder) -> None:
    """Make the user's verifier the next version. Nothing is known of it, whatever its card says."""
    run = state.run
    run.version += 1
    verifier.save(folder.version(run.version), force=True)
    run.given, run.given_version = script_hash(verifier.script), run.version
    run.columns = asdict(verifier.columns)
    run.allow_exec, run.candidate_from = verifier.allow_exec, None
    run.due = run.judged + 2 * step_size(run)
    state.watch.start_afresh(*np.zeros((3, 2, BINS)))
    log(state, "started", f"Version {run.version} is the verifier that was given.")


class Round:
    """Some rows on their way through the spot checks."""

    def __init__(
        self, rows: Sequence[Row], code: Sequence[Verdict] | None, state: State, coins: Floats
    ) -> None:
        self._rows, self._version = rows, state.run.version
        self._code = code or [_NO_VERIFIER] * len(rows)
        self._batch = state.watch.draw(Scores.of(self._code), coins)
        self._judged: dict[int, Verdict] = {}
        self._slipped: list[int] = []

    def ask(self, calls: Calls) -> None:
        """Put to the judge the rows that are wanted and that it has not seen."""
        places = self._batch.wanted()
        verdicts = [answer.verdict for answer in calls.ask([self._rows[at] for at in places])]
        self._judged.update(zip(places.tolist(), verdicts, strict=True))
        self._batch.hear(places, np.array([verdict.passed for verdict in verdicts], dtype=float))

    def review(self, state: State) -> None:
        self._batch.is_outdated = state.run.version != self._version
        self._slipped = state.watch.review(self._batch)

    def record(self, state: State) -> bool:
        """Store the outcome, and say whether the log has news."""
        self._batch.is_outdated = state.run.version != self._version
        was_down = state.watch.failure_share >= DOWN
        self._slipped += state.watch.record(self._batch)
        state.run.rows += len(self._rows)
        answered = np.flatnonzero(self._batch.answered).tolist()
        state.add_examples([self._example(place) for place in answered])
        state.add_point()

        for side in self._slipped:
            _log_slip(state, side)
        is_down = state.watch.failure_share >= DOWN
        if is_down and not was_down:
            error = next(verdict.error for verdict in self._judged.values() if verdict.error)
            log(state, "suspended", f"The promise is suspended, as the judge fails: {error:.300}")
        if was_down and not is_down:
            log(state, "resumed", "The judge answers again.")
        return bool(self._slipped) or is_down != was_down

    def routed(self) -> list[Routed]:
        """The judge's verdict wherever it was asked. The code's are covered, and no others."""
        routed = []
        for place, code in enumerate(self._code):
            judged = self._judged.get(place)
            if code.covered != (judged is None):
                code = code._replace(covered=judged is None)
            verdict = code if judged is None else judged
            routed.append(Routed(verdict, code if self._version else None, judged))
        return routed

    def _example(self, place: int) -> Example:
        code, batch = self._code[place], self._batch
        row = replace(self._rows[place], label=int(bool(self._judged[place])))
        coin, chance = batch.coins[place], batch.chances[place]
        return Example(0, row, code.score, code.passed, code.reason, coin, chance)


def _log_slip(state: State, side: int) -> None:
    """A slip is also a reason to relearn, as soon as there are rows to learn it from."""
    run = state.run
    run.due, run.setbacks = run.judged + step_size(run), 0
    run.candidate_from = None  # It was learned before the slip.
    fault = "passes outputs that the judge fails"
    if side != PASSES:
        fault = "fails outputs that the judge passes"
    message = (
        f"Version {run.version} slipped: it {fault} more often than the promise allows. "
        "Such rows go to the judge, until spot checks show where it can be trusted."
    )
    log(state, "slipped", message, state.mistakes(side == PASSES, _LATEST_MISTAKES))
