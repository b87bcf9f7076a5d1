"""Learn a candidate from the judge's verdicts, and let it take over if fresh rows favour it."""

import logging
import shutil
from copy import copy
from dataclasses import replace

from filelock import FileLock, Timeout

from autopyverifier.adaptive._from_judge import learn_verifier
from autopyverifier.adaptive._log import log, publish
from autopyverifier.adaptive._state import RunFolder, State
from autopyverifier.hybrid import Case, run_code
from autopyverifier.learning import Settings
from autopyverifier.propose.model import SearchSettings
from autopyverifier.rows import read_labelled
from autopyverifier.trust import CLEAR_LEAD, Sample, error_rate, group_indices, lead
from autopyverifier.verifier import load

JOB = "AUTOPYVERIFIER_RELEARN"
"""The variable that holds the arguments of a step in another process: an address may be secret."""
KEPT_VERSIONS = 20
_HELD_OUT = 0.1  # The most of the examples that certify a candidate.
_MOST_DOUBLINGS = 3  # Of the wait after a candidate that was no better.

_log = logging.getLogger("autopyverifier")


def relearn(folder: RunFolder, model: str | None, base_url: str | None) -> None:
    """Take the next step, unless another process is. A failure is logged, and changes nothing."""
    search = SearchSettings({"refiner": model} if model else {}, base_url=base_url)
    try:
        with FileLock(folder.path / "relearn.lock", timeout=0):
            _learn_candidate(folder, search)
            _try_candidate(folder)
    except Timeout:
        return
    except Exception as error:  # Whatever it is, it must not end a training run.
        with folder.change() as state:
            _give_up(state, "failed", f"No new verifier was learned: {error}")
    publish(folder)


def _learn_candidate(folder: RunFolder, search: SearchSettings) -> None:
    with folder.read() as state:
        run, examples = state.run, state.examples()
    if run.candidate_from is not None:
        return
    settings = Settings(run.task, search=search, allow_exec=run.allow_exec, labelled_by=run.judge)
    if run.version:
        with load(folder.version(run.version), allow_exec=run.allow_exec) as current:
            settings = replace(settings, rubric=current.rubric)
        origins = {check["origin"] for check in current.card.get("checks", ())}
        if current.path and (origins != {"built-in"} or current.stale):  # No family writes these.
            settings = replace(settings, checks=(current.path,))

    held_out = _uniform(examples)[-max(round(_HELD_OUT * len(examples)), 1) :]
    rows = [case.row for case in examples if case not in held_out]
    certifying = [case.row for case in held_out]
    candidate = learn_verifier(rows, certifying, run.learned_columns, settings, _log.info)
    shutil.rmtree(folder.candidate, ignore_errors=True)
    candidate.save(folder.candidate)
    with folder.change() as state:
        if state.run.outdated_at <= run.judged:
            state.run.candidate_from = run.judged
            state.run.due = run.judged + run.step // 2


def _try_candidate(folder: RunFolder) -> None:
    """Compare the two on rows that were judged after the candidate was learned."""
    with folder.read() as state:
        run = state.run
        fresh = state.examples(after=run.candidate_from or 0)
    if run.candidate_from is None or len(fresh) < run.step // 2:
        return
    rows = read_labelled([case.row for case in fresh]).rows  # This names their groups.
    with load(folder.candidate, allow_exec=run.allow_exec) as candidate:
        verdicts = run_code(candidate, rows)
    pairs = list(zip(fresh, verdicts, strict=True))
    mended = [copy(case) for case, new in pairs if case.code.passed != new.passed == case.row.label]
    holder = Sample.of(fresh)
    for case, new in pairs:
        case.code = new
    challenger = Sample.of(fresh)
    margin = lead(challenger, holder, group_indices(rows))

    with folder.change() as state:
        if state.run.candidate_from != run.candidate_from:
            return
        if margin >= CLEAR_LEAD:
            checks = ", ".join(check["name"] for check in candidate.card["checks"])
            message = (
                f"Version {run.version + 1} takes over, with {checks}. On {len(fresh):,} fresh "
                f"rows it errs on an estimated {error_rate(challenger):.1%} of the stream"
            )
            if run.version:
                message += f", against {error_rate(holder):.1%} for version {run.version}"
            _take_over(state, folder, challenger)
            log(state, "version", f"{message}.", mended if run.version else ())
        elif margin > 0 and len(fresh) < 2 * run.step:
            state.run.due = run.judged + len(fresh)
        else:
            message = f"A new verifier was not clearly better on {len(fresh):,} fresh rows."
            _give_up(state, "rejected", message)


def _take_over(state: State, folder: RunFolder, evidence: Sample) -> None:
    run = state.run
    run.version += 1
    run.relearn_soon(steps=2)
    shutil.copytree(folder.candidate, folder.version(run.version), dirs_exist_ok=True)
    shutil.rmtree(folder.version(run.version - KEPT_VERSIONS), ignore_errors=True)
    state.watch.start_afresh(evidence)


def _give_up(state: State, kind: str, message: str) -> None:
    """Wait longer each time, since some holes are beyond code."""
    run = state.run
    run.candidate_from = None
    run.setbacks += 1
    run.due = run.judged + run.step * 2 ** min(run.setbacks, _MOST_DOUBLINGS)
    log(state, kind, message)


def _uniform(examples: list[Case]) -> list[Case]:
    """The rows that would have been judged whatever their scores."""
    least_chance = min((case.chance for case in examples), default=1)
    return [case for case in examples if (case.coin or 0) < least_chance]
