"""A hybrid that spot-checks its own code, keeps a promise in every window, and relearns."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from autopyverifier.errors import InputError
from autopyverifier.hybrid import AnyJudge, BaseHybrid, Calls, Routed, run_code
from autopyverifier.learning._from_judge import judge_name
from autopyverifier.learning._relearn import columns_of, relearn, step_size
from autopyverifier.learning._run_log import publish
from autopyverifier.learning._run_state import Run, RunFolder, State
from autopyverifier.learning._run_steps import Round, install
from autopyverifier.rows import Columns, Row, read_task
from autopyverifier.trust._spot_checks import Targets
from autopyverifier.verifier import Mixed, Verifier, load, script_hash

Relearn = Literal["background", "inline", "off"]

_SMALLEST_WINDOW = 100
_ROUNDS_PER_WINDOW = 20  # A larger batch is taken in parts, so that each learns from the last.
_PAGE_SECONDS = 60.0


class AdaptiveHybrid(BaseHybrid):
    """Has a hybrid's methods. It can be pickled, and used from any thread.

    In each window of rows, with 90% confidence, the verdicts reach `precision` and `recall`
    against the judge. A verdict is `covered` if it is the code's, given under that promise.

    Args:
        judge: A `Judge`, a model's name, or a function of (query, output, context).
        state: A folder on a local disk. A run that is there goes on, and processes may share it.
        verifier: The verifier to start from, or its folder. With None, every row goes to the
            judge until one has been learned.
        precision: The share of passes that the judge would pass.
        recall: The share of the rows that the judge would pass which do pass.
        window: The rows that each promise is about. A smaller window needs more spot checks.
        relearn: Learn new verifiers in another process, between batches in this one, or never.
        task: What a good output is, in words or in a file. By default, the verifier's.
        seed: For the spot checks. By default it is random, so that no policy can foresee them.
    """

    def __init__(
        self,
        judge: AnyJudge,
        state: str | os.PathLike[str],
        verifier: Verifier | str | os.PathLike[str] | None = None,
        *,
        precision: float = 0.95,
        recall: float = 0.90,
        window: int = 10_000,
        relearn: Relearn = "background",
        task: str | os.PathLike[str] | None = None,
        seed: int | None = None,
    ) -> None:
        Targets(precision, recall)
        _check_arguments(state, window, relearn, seed)
        given = _open(verifier)
        self._folder = RunFolder(Path(state).expanduser().absolute())
        self._relearn, self._window = relearn, window
        self._relearners: dict[int, subprocess.Popen[bytes]] = {}
        self._published = time.monotonic()

        seed = secrets.randbits(63) if seed is None else seed
        run = self._folder.create(Run(precision, recall, window, "", "", asdict(Columns()), seed))
        if task is not None:
            run.task = read_task(task)
        elif given:
            run.task = given.card.get("task") or run.task
        super().__init__(judge, run.task)

        with self._folder.change() as stored:
            stored.run.task, stored.run.judge = run.task, judge_name(self.opinions)
            run = stored.run
            run.precision, run.recall, run.window = precision, recall, window
            run.due = run.due or step_size(run)
            if given and script_hash(given.script) != run.given:
                install(given, stored, self._folder)
        self._columns = columns_of(run)
        self._current: tuple[int, Verifier | None] = (0, None)
        if given and run.version == run.given_version:
            self._current = (run.version, given)  # With the options that it was loaded with.
        self.verifier = self._verifier_of(run)

    def decide(self, rows: Sequence[Row], calls: Calls) -> list[Routed]:
        size = self._window // _ROUNDS_PER_WINDOW
        routed = []
        for start in range(0, len(rows), size):
            routed += self._decide_round(rows[start : start + size], calls)
        return routed

    def _decide_round(self, rows: Sequence[Row], calls: Calls) -> list[Routed]:
        with self._folder.change() as state:
            state.run.batches += 1
        coins = np.random.default_rng([state.run.seed, state.run.batches]).random(len(rows))
        verifier = self._verifier_of(state.run)
        code = run_code(verifier, rows) if verifier else None

        # Spot-check at random. Then, where the code has slipped, judge the other rows too.
        current = Round(rows, code, state, coins)
        current.ask(calls)
        with self._folder.change() as state:
            current.review(state)
        current.ask(calls)

        with self._folder.change() as state:
            has_news = current.record(state)
            is_due = self._claim_relearning(state)
        if has_news or time.monotonic() > self._published + _PAGE_SECONDS:
            self.report()
        if is_due:
            self._start_relearning()
        return current.routed()

    def metrics(self) -> dict[str, float]:
        """Over the latest window and all processes: estimated `precision` and `recall`, and
        `judge_share`. Also the `version` in use, and 1 for `suspended` while the promise is.
        """
        with self._folder.read() as state:
            return state.metrics()

    def log(self) -> list[dict[str, Any]]:
        """What changed and why, oldest first, as in `log.jsonl`."""
        with self._folder.read() as state:
            return state.events()

    def report(self) -> Path:
        """Bring the page and `log.jsonl` up to date, and return the page's path."""
        self._published = time.monotonic()
        return publish(self._folder)

    @property
    def columns(self) -> Columns:
        """Those of the verifier that the run started from. Later versions keep them."""
        return self._columns

    @property
    def needs(self) -> tuple[str, ...]:
        """None: a row that the code cannot read goes to the judge."""
        return ()

    def close(self) -> None:
        """Stop relearning and the verifier's workers, and write the page. It can be used again."""
        if worker := self._relearners.pop(os.getpid(), None):
            worker.terminate()
            worker.wait()
        super().close()
        if self._folder.path.exists():
            self.report()
        self._folder.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_relearners": {}}

    def _verifier_of(self, run: Run) -> Verifier | None:
        """A batch that is under way keeps the old verifier, whose workers stop when it is done."""
        version, verifier = self._current
        if version != run.version:
            verifier = load(self._folder.version(run.version), allow_exec=run.allow_exec)
            self._current, self.verifier = (run.version, verifier), verifier
        return verifier

    def _claim_relearning(self, state: State) -> bool:
        """One process takes the step. If that is killed, the step falls due again."""
        run, worker = state.run, self._relearners.get(os.getpid())
        if self._relearn == "off" or run.judged < run.due or (worker and worker.poll() is None):
            return False
        run.due = run.judged + step_size(run)
        return True

    def _start_relearning(self) -> None:
        if self._relearn == "inline":
            relearn(self._folder)
            with self._folder.read() as state:
                run = state.run
            self._verifier_of(run)
            return
        # Not a fork, which would copy the trainer, nor a spawn, which would run its script again.
        command = [sys.executable, "-P", "-m", relearn.__module__, str(self._folder.path)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)
        self._relearners[os.getpid()] = worker


def _open(verifier: Any) -> Verifier | None:
    if isinstance(verifier, str | os.PathLike):
        verifier = load(verifier)
    if isinstance(verifier, Mixed):
        raise InputError(
            "That folder holds a verifier for each of several tasks. Make an AdaptiveHybrid for "
            "each, and give a reward a mapping of them, with by=."
        )
    if verifier is not None and not isinstance(verifier, Verifier):
        raise InputError(f"verifier must be a Verifier, its path or None; got {verifier!r:.60}.")
    return verifier


def _check_arguments(state: Any, window: Any, relearn: Any, seed: Any) -> None:
    if not isinstance(state, str | os.PathLike):
        raise InputError(f"state must be a folder's path; got {state!r:.60}.")
    if not isinstance(window, int) or window < _SMALLEST_WINDOW:
        raise InputError(f"window is {window!r}: give a whole number from {_SMALLEST_WINDOW} up.")
    if relearn not in get_args(Relearn):
        raise InputError(f"relearn is {relearn!r}: use one of {', '.join(get_args(Relearn))}.")
    if seed is not None and (not isinstance(seed, int) or seed < 0):
        raise InputError(f"seed is {seed!r}: give a whole number from 0 up.")
