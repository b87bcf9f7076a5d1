"""Propose, compose, freeze, calibrate, export."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from autopyverifier.errors import InputError, RunError
from autopyverifier.export import Thresholds, render_script
from autopyverifier.learning._card import make_card, script_paragraphs
from autopyverifier.learning._confirm import confirm_script, run_script
from autopyverifier.learning._exchanges import Split, journal_split
from autopyverifier.learning._extraction import Extraction
from autopyverifier.learning._familiar import describe_familiar
from autopyverifier.learning._harden import Hardened, harden
from autopyverifier.learning._journal import journal_files
from autopyverifier.learning._loop import Search
from autopyverifier.learning._model import run_search, search_card, search_files
from autopyverifier.learning._settings import Settings
from autopyverifier.propose import ExecProposer, FileProposer, Proposer
from autopyverifier.propose.builtin import BuiltinProposer
from autopyverifier.report import render_page
from autopyverifier.rows import Labelled, Row, split_as_released, split_rows
from autopyverifier.search import Candidate, Entry, Pool, compose
from autopyverifier.trust import Calibration, Scored, calibrate, group_indices, measure
from autopyverifier.verifier import Verdict, Verifier, runs_code, script_hash
from autopyverifier_sandbox import Sandbox

CALIBRATION_SHARE = 1 / 3
_COVER_ALL = Thresholds(sure_fail=1.0, sure_pass=0.0)

Notify = Callable[[str], None]


def learn_from(
    labelled: Labelled,
    settings: Settings,
    notify: Notify,
    progress: Callable[[int, int], None] | None,
) -> tuple[Verifier, RunError | None]:
    """The verifier, and what cut the model's search short, if anything did."""
    begun = journal_split(settings.out) if settings.search.is_wanted else None
    split = begun or Split(CALIBRATION_SHARE)
    divide = split_rows if split.by_hash else split_as_released
    fitting, fresh = divide(labelled.rows, split.share, settings.seed)
    proposers: list[Proposer] = [BuiltinProposer()] if settings.builtin else []
    files = FileProposer(settings.checks, notify)
    proposers += [ExecProposer(), files] if settings.builtin and settings.allow_exec else [files]
    extraction = Extraction(settings, files.requires, labelled.rows)
    with Sandbox(allow_exec=settings.allow_exec) as sandbox:
        if settings.allow_exec and "seccomp" not in sandbox.layers:
            raise InputError("--allow-exec needs seccomp, which this system lacks: use Linux.")
        pool = Pool(extraction.fill(fitting), sandbox, settings.seed)
        entries = pool.add(
            [p for proposer in proposers for p in proposer.propose(fitting)], progress
        )
        _report_losses(entries, notify)
        search, interruption = None, None
        if settings.search.is_wanted:
            search, interruption = run_search(pool, settings, notify, split)
        elif not any(entry.columns for entry in entries):
            raise InputError(
                "No check could be loaded: mend the files above, or drop --no-builtin."
            )

        def recompose() -> list[Candidate]:
            return compose(pool, settings.max_checks, search.columns() if search else None)

        candidates = harden(pool, recompose, notify)
        return _export(
            pool, candidates, fresh, labelled, settings, search, extraction
        ), interruption


def _report_losses(entries: Sequence[Entry], notify: Notify) -> None:
    for entry in entries:
        if entry.error:
            notify(f"Skipped {entry.proposal.name}: {entry.error}")
        for column in entry.columns if entry.proposal.origin == "file" else ():
            if column.dropped:
                notify(f"Dropped {column.check.name} of {entry.proposal.name}: {column.dropped}")


def _export(
    pool: Pool,
    candidates: Hardened,
    fresh: Sequence[Row],
    labelled: Labelled,
    settings: Settings,
    search: Search | None,
    extraction: Extraction,
) -> Verifier:
    """The rule is frozen. Only now do the calibration rows meet it, through the script itself."""
    best = candidates[0]
    extracted = extraction.narrow(best.rule)
    fresh = extraction.fill(fresh)
    familiar = describe_familiar(best.rule, pool.rows)
    familiar = replace(familiar, needs=tuple(f for f in familiar.needs if f not in extracted))
    draft = render_script(best.rule, _COVER_ALL, familiar, labelled.columns, ["A draft."])
    drafted = run_script(draft, fresh)
    calibration = _calibrate(pool, best, fresh, drafted, settings.max_error)
    verdicts = [_with_coverage(verdict, calibration.thresholds) for verdict in drafted]
    card = make_card(
        pool, best, calibration, familiar, measure(fresh, verdicts), labelled, settings
    )
    card |= {"audit": candidates.findings, "extracted": extracted, "runs_code": runs_code(draft)}
    script = render_script(
        best.rule, calibration.thresholds, familiar, labelled.columns, script_paragraphs(card)
    )
    confirm_script(script, pool, best.rule, fresh, verdicts)
    card["script_sha256"] = script_hash(script)
    files = journal_files(pool, candidates)
    if search:
        card |= search_card(search)
        files |= search_files(search, pool)
    extraction.add_to(card)
    files["report.html"] = render_page(
        Verifier(script, card),
        fresh,
        verdicts,
        columns=labelled.columns,
        journal=files,
        sandbox=pool.sandbox,
    )
    return Verifier(
        script, card, files=files, allow_exec=settings.allow_exec, extractor=extraction.extractor
    )


def _calibrate(
    pool: Pool, best: Candidate, fresh: Sequence[Row], drafted: Sequence[Verdict], max_error: float
) -> Calibration:
    # The draft covers every familiar row that got a verdict: the rows that the bound is about.
    eligible = [
        (row, v) for row, v in zip(fresh, drafted, strict=True) if v.covered and best.rule.checks
    ]
    held_out = Scored(
        np.array([verdict.score for _, verdict in eligible], dtype=float),
        np.array([row.label == 1 for row, _ in eligible], dtype=bool),
        group_indices([row for row, _ in eligible]),
    )
    out_of_fold = Scored(best.scores, pool.labels == 1, group_indices(pool.rows))
    return calibrate(held_out, out_of_fold, best.rule.pass_at, max_error)


def _with_coverage(verdict: Verdict, thresholds: Thresholds) -> Verdict:
    if verdict.score is None:
        return verdict
    low = -math.inf if thresholds.sure_fail is None else thresholds.sure_fail
    high = math.inf if thresholds.sure_pass is None else thresholds.sure_pass
    return verdict._replace(covered=verdict.covered and not low < verdict.score < high)
