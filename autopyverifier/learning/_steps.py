"""The steps of `learn`, in order."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from autopyverifier.errors import InputError, RunError
from autopyverifier.export import Card, Defence, Step, render_script, render_tests
from autopyverifier.learning._card import make_card, script_paragraphs
from autopyverifier.learning._certify import COVER_ALL, Certified, certify_script
from autopyverifier.learning._confirm import confirm_script
from autopyverifier.learning._examples import choose_examples
from autopyverifier.learning._extraction import Extraction
from autopyverifier.learning._familiar import describe_familiar
from autopyverifier.learning._harden import Hardened, harden
from autopyverifier.learning._journal import journal_files
from autopyverifier.learning._model import model_proposer, with_search
from autopyverifier.learning._settings import Settings
from autopyverifier.propose import ExecProposer, FileProposer, Proposer
from autopyverifier.propose.builtin import BuiltinProposer
from autopyverifier.propose.model import Split, journal_split
from autopyverifier.report import FittingRow, render_page
from autopyverifier.rows import Labelled, Row
from autopyverifier.search import Candidate, Entry, ErrorLimits, Pool, compose
from autopyverifier.trust import Scored, group_indices
from autopyverifier.verifier import Verifier, script_hash
from autopyverifier_sandbox import Sandbox

HELD_OUT_SHARE = 1 / 3

Notify = Callable[[str], None]


def learn_from(
    labelled: Labelled,
    settings: Settings,
    notify: Notify,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Verifier, RunError | None]:
    """The verifier, and what cut the model's search short, if anything did."""
    split = _choose_split(settings)
    fitting, held_out = split.divide(labelled.rows, settings.seed)
    proposers: list[Proposer] = [BuiltinProposer()] if settings.builtin else []
    files = FileProposer(settings.checks, notify)
    proposers += [ExecProposer(), files] if settings.builtin and settings.allow_exec else [files]
    extraction = Extraction(settings, files.requires, labelled.rows)
    with _open_sandbox(settings) as sandbox:
        limits = ErrorLimits(settings.limits.passes, settings.limits.fails)
        pool = Pool(extraction.fill(fitting), sandbox, settings.seed, limits=limits)
        model = model_proposer(pool, settings, split, notify)
        for proposer in [*proposers, model]:
            _report_losses(pool.add(proposer.propose(fitting), progress), notify)
        if not any(entry.columns for entry in pool.entries):
            raise InputError(
                "No check could be loaded: mend the files above, or drop --no-builtin."
            )

        def recompose() -> list[Candidate]:
            return compose(pool, settings.max_checks)

        hardened = harden(pool, recompose, notify) if settings.attack else Hardened(recompose())
        best = _guards_as_defences(hardened[0])
        # The rule is frozen. Only now do the held-out rows meet it, through the script itself.
        extracted = extraction.narrow(best.rule)
        familiar = describe_familiar(pool, best, extracted)
        draft = render_script(best.rule, COVER_ALL, familiar, labelled.columns, ["A draft."])
        certified = _certify(draft, pool, best, extraction.fill(held_out), labelled, settings)
        card = make_card(pool, best, familiar, certified, labelled, settings)
        card = replace(card, audit=hardened.findings, extracted=extracted, split=asdict(split))
        stored = {**journal_files(pool, hardened), **model.result.files}
        card = with_search(card, model.result)
        card = extraction.add_to(card)
        about = list(script_paragraphs(card))
        script = render_script(best.rule, certified.thresholds, familiar, labelled.columns, about)
        confirm_script(script, pool, best.rule)
        card = replace(card, script_sha256=script_hash(script))
        if settings.report:
            stored |= _for_people(script, card, certified, pool, best, stored)
    verifier = Verifier(
        script,
        card.as_dict(),
        files=stored,
        allow_exec=settings.allow_exec,
        extractor=extraction.extractor,
    )
    return verifier, model.result.interruption


def _guards_as_defences(best: Candidate) -> Candidate:
    guards = [Defence(Step(guard, True, 0.5, False, 0), True) for guard in best.rule.guards]
    defences = (*guards, *best.rule.defences)
    return replace(best, rule=replace(best.rule, guards=(), defences=defences))


def _choose_split(settings: Settings) -> Split:
    """A search that has begun keeps its split."""
    begun = journal_split(settings.out) if settings.search.is_wanted else None
    return begun or Split(HELD_OUT_SHARE)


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


def _certify(
    draft: str,
    pool: Pool,
    best: Candidate,
    held_out: Sequence[Row],
    labelled: Labelled,
    settings: Settings,
) -> Certified:
    passed = best.scores >= best.rule.pass_at
    out_of_fold = Scored(best.scores, passed, pool.labels == 1, group_indices(pool.rows))
    spent = len(labelled.rows)
    return certify_script(draft, held_out, settings.limits, spent, out_of_fold)


def _for_people(
    script: str,
    card: Card,
    certified: Certified,
    pool: Pool,
    best: Candidate,
    journal: dict[str, bytes],
) -> dict[str, bytes]:
    """The report, and the tests that guard a person's edits."""
    fitting = [FittingRow(*pair) for pair in zip(pool.rows, best.scores.tolist(), strict=True)]
    page = render_page(
        Verifier(script, card.as_dict()),
        certified.rows,
        certified.verdicts,
        columns=card.columns,
        journal=journal,
        sandbox=pool.sandbox,
        fitting=fitting,
    )
    tests = render_tests(choose_examples(certified, ()))
    return {"report.html": page, "test_verifier.py": tests.encode(errors="backslashreplace")}
