"""The steps of `learn`, in order."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial

from autopyverifier.errors import InputError, RunError
from autopyverifier.export import render_script
from autopyverifier.learning._card import make_card, script_paragraphs
from autopyverifier.learning._certify import UNCERTIFIED, certify_script, out_of_fold
from autopyverifier.learning._companions import for_people
from autopyverifier.learning._confirm import confirm_script
from autopyverifier.learning._extraction import Extraction
from autopyverifier.learning._familiar import describe_familiar
from autopyverifier.learning._harden import Hardened, harden
from autopyverifier.learning._journal import journal_files
from autopyverifier.learning._model import search_with_model
from autopyverifier.learning._parts import parts_files
from autopyverifier.learning._rubrics import EXACT, Kinds, compose_after
from autopyverifier.learning._settings import Notify, Settings
from autopyverifier.learning._share import choose_split
from autopyverifier.learning._values import with_seen_values
from autopyverifier.propose import BuiltinProposer, ExecProposer, FileProposer, Proposal
from autopyverifier.propose.model import Split
from autopyverifier.rows import Labelled, Row
from autopyverifier.search import CONSTANT, Candidate, Pool, compose
from autopyverifier.search._running import Progress
from autopyverifier.verifier import Verifier
from autopyverifier_sandbox import Sandbox

_log = logging.getLogger(__name__)


def learn_from(
    labelled: Labelled,
    settings: Settings,
    notify: Notify,
    progress: Progress = None,
    held_out: Sequence[Row] | None = None,
) -> tuple[Verifier, RunError | None]:
    """The verifier, and what cut the model's search short, if anything did.

    Given rows that are `held_out`, all the `labelled` ones fit.
    """
    files = FileProposer(settings.checks, notify)
    extraction = Extraction(settings, files.requires, labelled.rows)

    def propose(rows: Sequence[Row]) -> Iterator[Proposal]:
        if settings.builtin:
            yield from BuiltinProposer(settings.task, notify).propose(rows)
            if settings.allow_exec:
                yield from ExecProposer().propose(rows)
        yield from files.propose(rows)

    with Sandbox(allow_exec=settings.allow_exec) as sandbox:
        _check_layers(sandbox.layers, settings, notify)
        if held_out is None:
            split = choose_split(labelled.rows, propose, sandbox, settings)
            fitting, held_out = split.divide(labelled.rows, settings.seed)
        else:
            split, fitting = Split(0), labelled.rows
            labelled = replace(labelled, rows=[*fitting, *held_out])

        # Propose, compose and attack, on the fitting rows alone.
        pool = Pool(extraction.fill(fitting), sandbox, settings.seed, settings.limits)
        for entry in pool.add(propose(pool.rows), progress):
            if entry.error:
                notify(f"Skipped {entry.proposal.name}: {entry.error}")
        kinds = Kinds(settings.rubric, pool, notify) if settings.rubric else None
        search = search_with_model(pool, settings, split, notify)
        hardened = _choose_rule(pool, kinds, settings, notify)
        best = hardened.best

        # Certify. The rule is frozen, and only now do the held-out rows meet it.
        familiar = describe_familiar(pool, best, extraction.narrow(best.rule), hardened.stand_ins)
        write = partial(render_script, best.rule, familiar=familiar, columns=labelled.columns)
        rubric = kinds.source() if kinds else ""
        draft = write(UNCERTIFIED, about=["A draft."], rubric=rubric)
        held_out = extraction.fill(held_out)
        spent, scored = len(labelled.rows), out_of_fold(pool, best)
        certified = certify_script(draft, held_out, settings.limits, spent, scored, sandbox)

        # Export.
        card = make_card(pool, hardened, familiar, certified, labelled, settings)
        card = extraction.add_to(replace(card, split=asdict(split), **search.card))
        card = kinds.add_to(card, certified) if kinds else card
        about = list(script_paragraphs(card))
        confirm_script(write(certified.thresholds, about=about), pool, best.rule)
        script = write(certified.thresholds, about=about, rubric=rubric)
        card = card.of(script)
        stored = journal_files(pool, hardened.candidates) | parts_files(pool) | search.files
        stored |= for_people(script, card, certified, pool, hardened, stored)
    verifier = Verifier(
        script,
        card.as_dict(),
        files=stored,
        allow_exec=settings.allow_exec,
        extractor=extraction.extractor,
    )
    return verifier, search.interruption


def _choose_rule(pool: Pool, kinds: Kinds | None, settings: Settings, notify: Notify) -> Hardened:
    def recompose() -> list[Candidate]:
        columns = pool.usable()
        if not settings.builtin:  # Built-in defences may still defend, but not join the rule.
            columns = [column for column in columns if column.check.origin != "built-in"]
        if deciding:
            return compose_after(deciding, pool, settings.max_checks, columns)
        return compose(pool, settings.max_checks, columns)

    if not pool.columns:
        raise InputError("No check could be loaded: mend the files above, or drop --no-builtin.")
    for column in pool.columns:
        if column.check.origin == "file" and column.dropped not in (None, CONSTANT, EXACT):
            notify(f"Dropped {column.check.name} of {column.check.proposal}: {column.dropped}")
    deciding = kinds.add_check() if kinds else None
    # Made-up outputs are presumed bad, though an empty one rightly meets "has no commas".
    hardened = harden(pool, recompose, notify, attack=settings.attack and not kinds)
    best, *others = hardened.candidates
    rule = with_seen_values(pool, best)
    if deciding:  # Only the checks that guess may give None.
        rule = replace(rule, optional=best.rule.optional)
    return replace(hardened, candidates=[replace(best, rule=rule), *others])


def _check_layers(layers: Sequence[str], settings: Settings, notify: Notify) -> None:
    listed = ", ".join(layers)
    _log.info("Sandbox layers: %s.", listed)
    if "seccomp" in layers:
        return
    if settings.allow_exec:
        raise InputError("--allow-exec needs seccomp, which this system lacks: use Linux.")
    if settings.checks or settings.search.is_wanted:
        notify(f"Without seccomp, the sandbox has only these layers: {listed}.")
