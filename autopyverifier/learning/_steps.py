"""The steps of `learn`, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from autopyverifier.errors import InputError, RunError
from autopyverifier.export import render_script
from autopyverifier.learning._card import make_card, script_paragraphs, with_search
from autopyverifier.learning._certify import COVER_ALL, certify_script, out_of_fold
from autopyverifier.learning._companions import for_people
from autopyverifier.learning._confirm import confirm_script
from autopyverifier.learning._extraction import Extraction
from autopyverifier.learning._familiar import describe_familiar
from autopyverifier.learning._harden import Hardened, harden
from autopyverifier.learning._journal import journal_files
from autopyverifier.learning._model import model_proposer, resumed_split
from autopyverifier.learning._parts import parts_files
from autopyverifier.learning._settings import Settings
from autopyverifier.learning._share import share_to_hold_out
from autopyverifier.propose import BuiltinProposer, ExecProposer, FileProposer, Proposer
from autopyverifier.propose.model import Split
from autopyverifier.rows import Labelled, Row
from autopyverifier.search import Candidate, Entry, ErrorLimits, Pool, compose
from autopyverifier.verifier import Verifier, script_hash
from autopyverifier_sandbox import Sandbox

Notify = Callable[[str], None]
Progress = Callable[[int, int], None]


def learn_from(
    labelled: Labelled, settings: Settings, notify: Notify, progress: Progress | None = None
) -> tuple[Verifier, RunError | None]:
    """The verifier, and what cut the model's search short, if anything did."""
    files = FileProposer(settings.checks, notify)
    extraction = Extraction(settings, files.requires, labelled.rows)
    with _open_sandbox(settings) as sandbox:
        proposers = [*_built_in(settings, notify), files]
        split = _choose_split(labelled.rows, proposers, sandbox, settings)
        fitting, held_out = split.divide(labelled.rows, settings.seed)

        # Propose, compose and attack, on the fitting rows alone.
        limits = ErrorLimits(settings.limits.passes, settings.limits.fails)
        pool = Pool(extraction.fill(fitting), sandbox, settings.seed, limits=limits)
        model = model_proposer(pool, settings, split, notify)
        _fill(pool, [*proposers, model], notify, progress)
        hardened = _choose_rule(pool, settings, notify)
        best = hardened.best

        # Certify. The rule is frozen, and only now do the held-out rows meet it.
        familiar = describe_familiar(pool, best, extraction.narrow(best.rule))
        draft = render_script(best.rule, COVER_ALL, familiar, labelled.columns, ["A draft."])
        held_out = list(extraction.fill(held_out))
        spent = len(labelled.rows)
        certified = certify_script(draft, held_out, settings.limits, spent, out_of_fold(pool, best))

        # Export.
        card = make_card(pool, hardened, familiar, certified, labelled, settings)
        card = extraction.add_to(with_search(card, split, model.result))
        about = list(script_paragraphs(card))
        script = render_script(best.rule, certified.thresholds, familiar, labelled.columns, about)
        confirm_script(script, pool, best.rule)
        card = replace(card, script_sha256=script_hash(script))
        stored = journal_files(pool, hardened.candidates) | parts_files(pool)
        stored.update(model.result.files)
        if settings.report:
            stored |= for_people(script, card, certified, pool, hardened, stored)
    verifier = Verifier(
        script,
        card.as_dict(),
        files=stored,
        allow_exec=settings.allow_exec,
        extractor=extraction.extractor,
    )
    return verifier, model.result.interruption


def _built_in(settings: Settings, notify: Notify) -> list[Proposer]:
    if not settings.builtin:
        return []
    built_in = BuiltinProposer(settings.task, notify)
    return [built_in, ExecProposer()] if settings.allow_exec else [built_in]


def _fill(
    pool: Pool, proposers: Sequence[Proposer], notify: Notify, progress: Progress | None
) -> None:
    """One proposer after another, since the model builds on what the pool already holds."""
    for proposer in proposers:
        _report_losses(pool.add(proposer.propose(pool.rows), progress), notify)
    if not any(entry.columns for entry in pool.entries):
        raise InputError("No check could be loaded: mend the files above, or drop --no-builtin.")


def _choose_rule(pool: Pool, settings: Settings, notify: Notify) -> Hardened:
    def recompose() -> list[Candidate]:
        columns = pool.usable()
        if not settings.builtin:  # Built-in defences may still defend, but not join the rule.
            columns = [column for column in columns if column.check.origin != "built-in"]
        return compose(pool, settings.max_checks, columns)

    return harden(pool, recompose, notify) if settings.attack else Hardened(recompose())


def _choose_split(
    rows: Sequence[Row], proposers: Sequence[Proposer], sandbox: Sandbox, settings: Settings
) -> Split:
    """A search that has begun keeps its split."""
    if begun := resumed_split(rows, settings):
        return begun
    return Split(settings.held_out or share_to_hold_out(rows, proposers, sandbox, settings))


def _open_sandbox(settings: Settings) -> Sandbox:
    sandbox = Sandbox(allow_exec=settings.allow_exec)
    if settings.allow_exec and "seccomp" not in sandbox.layers:
        sandbox.close()
        raise InputError("--allow-exec needs seccomp, which this system lacks: use Linux.")
    return sandbox


def _report_losses(entries: Sequence[Entry], notify: Notify) -> None:
    for entry in entries:
        if entry.error:
            notify(f"Skipped {entry.proposal.name}: {entry.error}")
        for column in entry.columns if entry.proposal.origin == "file" else ():
            if column.dropped:
                notify(f"Dropped {column.check.name} of {entry.proposal.name}: {column.dropped}")
