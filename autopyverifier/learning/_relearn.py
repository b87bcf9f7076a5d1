"""Learn a candidate from the judge's verdicts, and let it take over if fresh rows favour it.

All that it needs is in the run's folder, so it can run in a process of its own:

    python -m autopyverifier.learning._relearn STATE_DIR
"""

import logging
import shutil
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from autopyverifier.hybrid import run_code
from autopyverifier.learning._from_judge import certify_on, learn_draft
from autopyverifier.learning._run_log import log, publish
from autopyverifier.learning._run_state import Example, Run, RunFolder, State
from autopyverifier.learning._settings import Settings
from autopyverifier.rows import Columns, read_labelled
from autopyverifier.trust import group_indices
from autopyverifier.trust._contest import CLEAR_LEAD, Sample, error_rate, evidence, lead
from autopyverifier.trust._spot_checks import Scores
from autopyverifier.verifier import Verdict, Verifier, load

KEPT_VERSIONS = 20
_MOST_DOUBLINGS = 3  # Of the wait after a candidate that was no better.

_quietly = logging.getLogger("autopyverifier").debug


def step_size(run: Run) -> int:
    """The new verdicts from the judge that make a step worth taking."""
    return min(max(run.window // 25, 100), 400)


def relearn(folder: RunFolder) -> None:
    """Take the next step. A failure is logged, and the verifier in use stays."""
    with _sole_worker(folder) as is_alone:
        if not is_alone:
            return
        try:
            _learn_candidate(folder)
            _try_candidate(folder)
        except Exception as error:  # Whatever it is, it must not end a training run.
            with folder.change() as state:
                _give_up(state, "failed", f"No new verifier was learned: {error}")
        publish(folder)


def _learn_candidate(folder: RunFolder) -> None:
    with folder.read() as state:
        run, examples = state.run, state.examples()
    if run.candidate_from is not None:
        return
    own_checks = _own_checks(folder, run)
    settings = Settings(run.task, own_checks, allow_exec=run.allow_exec, labelled_by=run.judge)
    rows = [example.row for example in examples]
    candidate = learn_draft(rows, columns_of(run), settings, _quietly)
    shutil.rmtree(folder.candidate, ignore_errors=True)
    candidate.save(folder.candidate)
    with folder.change() as state:
        state.run.candidate_from = run.judged
        state.run.due = run.judged + step_size(run) // 2


def _try_candidate(folder: RunFolder) -> None:
    """Compare the two on rows that were judged after the candidate was learned."""
    with folder.read() as state:
        run = state.run
        fresh = state.examples(after=run.candidate_from or 0)
    if run.candidate_from is None or len(fresh) < step_size(run) // 2:
        return
    with load(folder.candidate, allow_exec=run.allow_exec) as candidate:
        verdicts = run_code(candidate, [example.row for example in fresh])
    margin = lead(Scores.of(verdicts), _scores(fresh), _sample(fresh))
    if margin >= CLEAR_LEAD:
        _take_over(folder, run, candidate, fresh, verdicts)
        return
    with folder.change() as state:
        if margin > 0 and len(fresh) < 2 * step_size(run):
            state.run.due = run.judged + len(fresh)
        else:
            message = f"A new verifier was not clearly better on {len(fresh):,} fresh rows."
            _give_up(state, "rejected", message)


def _take_over(
    folder: RunFolder,
    run: Run,
    candidate: Verifier,
    fresh: Sequence[Example],
    verdicts: Sequence[Verdict],
) -> None:
    version, code, sample = run.version + 1, Scores.of(verdicts), _sample(fresh)
    certify_on(candidate, [e.row for e in _uniform(fresh)], folder.version(version), _quietly)
    checks = ", ".join(check["name"] for check in candidate.card["checks"])
    message = f"Version {version} takes over, with {checks}. On {len(fresh):,} fresh rows it errs "
    message += f"on an estimated {error_rate(code, sample):.1%} of the stream"
    if run.version:
        message += f", against {error_rate(_scores(fresh), sample):.1%} for version {run.version}"
    pairs = zip(fresh, verdicts, strict=True)
    mended = [old for old, new in pairs if old.was_overruled and new.passed == old.row.label]

    with folder.change() as state:
        state.run.version, state.run.candidate_from, state.run.setbacks = version, None, 0
        state.run.due = state.run.judged + 2 * step_size(run)
        state.watch.start_afresh(*evidence(code, sample))
        log(state, "version", f"{message}.", mended)
    shutil.rmtree(folder.candidate, ignore_errors=True)
    shutil.rmtree(folder.version(version - KEPT_VERSIONS), ignore_errors=True)


def _give_up(state: State, kind: str, message: str) -> None:
    """Wait longer each time, since some holes are beyond code."""
    run = state.run
    run.candidate_from = None
    run.setbacks += 1
    run.due = run.judged + step_size(run) * 2 ** min(run.setbacks, _MOST_DOUBLINGS)
    log(state, kind, message)


def columns_of(run: Run) -> Columns:
    return Columns(**{**run.columns, "context": tuple(run.columns["context"])})


def _own_checks(folder: RunFolder, run: Run) -> tuple[Path, ...]:
    """The script in use, if it holds checks that the built-in families could not write again."""
    if not run.version:
        return ()
    with load(folder.version(run.version), allow_exec=run.allow_exec) as current:
        origins = {check["origin"] for check in current.card.get("checks", ())}
    if current.path is None or (origins == {"built-in"} and not current.stale):
        return ()
    return (current.path,)


def _scores(examples: Sequence[Example]) -> Scores:
    scores = np.array([example.score for example in examples], dtype=float)
    return Scores(scores, np.array([example.passed for example in examples], dtype=bool))


def _sample(examples: Sequence[Example]) -> Sample:
    rows = read_labelled([example.row for example in examples]).rows  # This names their groups.
    good = np.array([row.label for row in rows], dtype=bool)
    chances = np.array([example.chance for example in examples])
    return Sample(good, 1 / chances, group_indices(rows))


def _uniform(examples: Sequence[Example]) -> list[Example]:
    """The rows that would have been judged whatever their scores. There is at least one."""
    least_chance = min(example.chance for example in examples)
    return [example for example in examples if example.coin < least_chance]


@contextmanager
def _sole_worker(folder: RunFolder) -> Iterator[bool]:
    """A lock that the system frees when its holder dies."""
    with closing(sqlite3.connect(folder.path / "relearn.lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            is_alone = False
        else:
            is_alone = True
        yield is_alone


if __name__ == "__main__":
    relearn(RunFolder(Path(sys.argv[1])))
