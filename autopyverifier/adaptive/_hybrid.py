"""A hybrid that spot-checks its own code, keeps a promise in every window, and relearns."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from autopyverifier.adaptive._from_judge import RECHECKED, Unlearned, has_changed
from autopyverifier.adaptive._log import log, publish
from autopyverifier.adaptive._promise import Promise
from autopyverifier.adaptive._relearn import JOB, relearn
from autopyverifier.adaptive._state import Run, RunFolder, State
from autopyverifier.errors import InputError
from autopyverifier.hybrid import (
    AnyJudge,
    Calls,
    Case,
    Hybrid,
    Policy,
    judge_name,
    open_judge,
    open_verifier,
    run_code,
)
from autopyverifier.llm import map_in_order
from autopyverifier.rows import Columns, Row, digest, read_task
from autopyverifier.trust import Sample, Targets
from autopyverifier.verifier import Verifier, load, script_hash

Relearn = Literal["background", "inline", "off"]

_SMALLEST_WINDOW = 100
_ROUNDS_PER_WINDOW = 20  # A larger batch is taken in parts, so that each learns from the last.
_PAGE_SECONDS = 60.0


class _Planned(Policy):
    """Stands for the promise, whose latest plan is the policy of each round."""


class AdaptiveHybrid(Hybrid):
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
        model: A model that writes checks too when it relearns, at `base_url`.
        task: What a good output is, in words or in a file. By default, the verifier's.
        seed: For the spot checks. By default it is random, so that no policy can foresee them.
    """

    is_fixed = False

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
        model: str | None = None,
        base_url: str | None = None,
        task: str | os.PathLike[str] | None = None,
        seed: int | None = None,
    ) -> None:
        Targets(precision, recall)
        _check_arguments(state, window, relearn, seed)
        given = None if verifier is None else open_verifier(verifier)
        if given and given.by:
            raise InputError(
                "That folder holds a verifier for each of several tasks. Make an AdaptiveHybrid "
                "for each, and give a reward a mapping of them, with by=."
            )
        self._folder = RunFolder(Path(state).expanduser().absolute())
        self._relearn, self._proposer = relearn, (model, base_url)
        self._promises: dict[int, Promise] = {}
        self._relearners: dict[int, subprocess.Popen[bytes]] = {}
        self._published = time.monotonic()

        seed = secrets.randbits(63) if seed is None else seed
        run = self._folder.create(Run(precision, recall, window, "", "", asdict(Columns()), seed))
        known_task = (given and given.card.get("task")) or run.task
        task = known_task if task is None else read_task(task)
        super().__init__(Unlearned(task=task), open_judge(judge, task))
        self.policy = _Planned()

        identity = digest(json.dumps(self.opinions.identity))
        is_another_judge = run.judge_digest not in ("", identity) or self._has_changed(run)
        with self._folder.change() as stored:
            run = stored.run
            run.precision, run.recall, run.window, run.task = precision, recall, window, task
            run.judge, run.judge_digest = judge_name(self.opinions.identity), identity
            run.judge_stamp = self.opinions.source.stamp
            run.due = run.due or run.step
            if is_another_judge:
                stored.forget("true")
                _start_afresh(stored, "The judge has changed, so its earlier verdicts are dropped.")
            if given and script_hash(given.script) != run.given:
                self._install(given, stored)
        self._columns = run.learned_columns
        self._current = (0, self.code)
        if given and run.version == run.given_version:
            self._current = (run.version, given)  # With the options that it was loaded with.
        self._code_of(run)

    @property
    def verifier(self) -> Verifier | None:  # type: ignore[override]
        """The version in use, or None until one has been learned."""
        return None if isinstance(self.code, Unlearned) else self.code

    @property
    def columns(self) -> Columns:
        """Those of the verifier that the run started from. Later versions keep them."""
        return self._columns

    @property
    def needs(self) -> tuple[str, ...]:
        """None: a row that the code cannot read goes to the judge."""
        return ()

    def decide(self, rows: Sequence[Row], calls: Calls | None = None) -> list[Case]:
        if not isinstance(self.policy, _Planned):
            return super().decide(rows, calls)
        cases: list[Case] = []
        calls = calls or self.calls()
        while len(cases) < len(rows):
            plan = self._promise().plan()
            part = rows[len(cases) :][: plan.run_then.window // _ROUNDS_PER_WINDOW]
            verdicts = run_code(self._code_of(plan.run_then), part)
            cases += self.settle(zip(part, verdicts, strict=True), calls, plan)
        return cases

    def metrics(self) -> dict[str, float]:
        """Over the latest window and all processes: estimated `precision` and `recall`, and
        `judge_share`. Also the `version` in use, and 1 for `suspended` while the promise is.
        """
        return self._folder.figures()

    def log(self) -> list[dict[str, Any]]:
        """What changed and why, oldest first, as in `log.jsonl`."""
        with self._folder.read() as state:
            return state.events()

    def report(self) -> Path:
        """Bring the page and `log.jsonl` up to date, and return the page's path."""
        self._published = time.monotonic()
        self._promise().enter()
        return publish(self._folder)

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
        return {**self.__dict__, "_promises": {}, "_relearners": {}}

    def _promise(self) -> Promise:
        """One for each process, since a fork copies the rows that wait in it."""
        process = os.getpid()
        if process not in self._promises:
            self._promises.setdefault(process, Promise(self._folder, self._after_entry))
        return self._promises[process]

    def _code_of(self, run: Run) -> Verifier:
        """A batch that is under way keeps the old version, whose workers stop when it is done."""
        version, code = self._current
        if version < run.version:
            code = load(self._folder.version(run.version), allow_exec=run.allow_exec)
            self._current = (run.version, code)
        self.code = code
        return code

    def _has_changed(self, run: Run) -> bool:
        """By the judge's source or, where that cannot tell, by asking it again."""
        if (differs := self.opinions.source.differs_from(run.judge_stamp)) is not None:
            return differs
        with self._folder.read() as state:
            latest = [case for case in state.examples() if not case.row.record.get("decoy")]
        rows = [case.row for case in latest[-RECHECKED:]]
        ask = partial(map_in_order, self.opinions, rows, self.opinions.concurrency)
        return has_changed([bool(row.label) for row in rows], ask)

    def _install(self, verifier: Verifier, state: State) -> None:
        """Make the user's verifier the next version. Its card earns it no trust."""
        run = state.run
        run.version += 1
        verifier.save(self._folder.version(run.version), force=True)
        run.given, run.given_version = script_hash(verifier.script), run.version
        run.columns, run.allow_exec = asdict(verifier.columns), verifier.allow_exec
        _start_afresh(state, f"Version {run.version} is the verifier that was given.")

    def _after_entry(self, run: Run, has_news: bool) -> None:
        if has_news or time.monotonic() > self._published + _PAGE_SECONDS:
            self.report()
        worker = self._relearners.get(os.getpid())
        if self._relearn == "off" or run.judged < run.due or (worker and worker.poll() is None):
            return
        with self._folder.change() as state:  # If the step is killed, it falls due again.
            state.run.due = run.judged + run.step
        if self._relearn == "inline":
            relearn(self._folder, *self._proposer)
            self._code_of(self._promise().plan(afresh=True).run_then)
            return
        # Not a fork, which would copy the trainer, nor a spawn, which would run its script again.
        arguments = json.dumps([str(self._folder.path), *self._proposer])
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), JOB: arguments}
        command = [sys.executable, "-P", "-m", __package__]
        worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)
        self._relearners[os.getpid()] = worker


def _start_afresh(state: State, message: str) -> None:
    state.run.relearn_soon(steps=2 if state.run.version else 1)
    state.watch.start_afresh(Sample.of([]))
    log(state, "started", message)


def _check_arguments(state: Any, window: Any, relearn: Any, seed: Any) -> None:
    if not isinstance(state, str | os.PathLike):
        raise InputError(f"state must be a folder's path; got {state!r:.60}.")
    if not isinstance(window, int) or window < _SMALLEST_WINDOW:
        raise InputError(f"window is {window!r}: give a whole number from {_SMALLEST_WINDOW} up.")
    if relearn not in get_args(Relearn):
        raise InputError(f"relearn is {relearn!r}: use one of {', '.join(get_args(Relearn))}.")
    if seed is not None and (not isinstance(seed, int) or seed < 0):
        raise InputError(f"seed is {seed!r}: give a whole number from 0 up.")
