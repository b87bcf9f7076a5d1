"""Give an existing script, edited or not, new thresholds and a new card from new labels."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from autopyverifier.errors import InputError
from autopyverifier.export import MEASURES, Card, CheckCard, Module, RowCounts, paragraph
from autopyverifier.learning._certify import certify_script
from autopyverifier.learning._journal import FITTED, fitted_file, problem_keys
from autopyverifier.report import render_page, summarise
from autopyverifier.rows import Labelled, Row, as_drawn, counted, judge_record, split_as_released
from autopyverifier.trust import Limits, beats_guessing
from autopyverifier.verifier import Verifier, read_companions, runs_code, script_hash
from autopyverifier_sandbox import Sandbox

Notify = Callable[[str], None]

# The two paragraphs of a script's docstring that give its figures.
_FIGURES = re.compile(
    r"(?m)^(?:On \S+ held-out rows|It failed on all)(?:.+\n)+\nIt covers(?:.+\n)+"
)
_PASS_MARK = re.compile(r"(?m)^PASS_AT *= *(\d*\.?\d+)")


def recertify(
    verifier: Verifier,
    labelled: Labelled,
    limits: Limits,
    notify: Notify,
    *,
    are_fresh: bool = False,
) -> Verifier:
    """The same checks and rule. Only the thresholds and the docstring's figures change.

    `are_fresh` vouches that the rows are a new random sample, though their queries may be old.
    """
    card = verifier.typed_card
    if card is None or verifier.path is None:
        raise InputError(
            "Only a folder written by `learn` can be certified, with its card.json. To get one "
            "from your own checks, give them to `learn --checks`."
        )
    files = read_companions(verifier.path.parent)
    rows = list(labelled.rows) if are_fresh else _unseen(labelled.rows, card, files, notify)
    rows = list(verifier.extractor.fill_all(rows)) if verifier.extractor else rows
    certified = certify_script(verifier.script, rows, limits, len(rows))
    if verifier.stale:
        card = _after_edit(card, verifier.script)
        notify("The audit's findings are from before the edit: run `autopyverifier audit`.")
    card = replace(
        card,
        rows=_count(rows, labelled, card),
        held_out=certified.figures,
        beats_baseline=beats_guessing(certified.figures),
        bound=certified.bound,
        labels=card.labels if are_fresh else judge_record(rows) or None,
    )
    figures = "\n\n".join(map(paragraph, summarise(card))) + "\n"
    script = _FIGURES.sub(lambda _: figures, certified.script, count=1)
    stored = replace(card, script_sha256=script_hash(script)).as_dict()
    with Sandbox(allow_exec=verifier.allow_exec) as sandbox:
        files["report.html"] = render_page(
            Verifier(script, stored),
            rows,
            certified.verdicts,
            columns=labelled.columns,
            journal=files,
            sandbox=sandbox,
        )
    return Verifier(script, stored, files=files, allow_exec=verifier.allow_exec)


def _unseen(rows: Sequence[Row], card: Card, files: dict[str, bytes], notify: Notify) -> list[Row]:
    """The rows that can certify: neither fitted on, nor picked for their scores."""
    fitted = _fitted_problems(rows, card, files, notify)
    drawn = filter(None, map(as_drawn, rows))
    unseen = [row for row in drawn if fitted.isdisjoint(problem_keys(row))]
    if not unseen:
        raise InputError(
            "No labelled row is new: the verifier was fitted on these queries, or the rows were "
            "picked for their scores. Label a random sample of other rows."
        )
    if left_out := len(rows) - len(unseen):
        notify(
            f"Left out {counted(left_out, 'row')} that would flatter it, being of queries that "
            "it was fitted on, or picked for their scores."
        )
    return unseen


def _fitted_problems(
    rows: Sequence[Row], card: Card, files: dict[str, bytes], notify: Notify
) -> set[str]:
    """An older folder has no list of them, and gains one if these rows are its dev set."""
    good = sum(row.label == 1 for row in rows)
    is_dev_set = (len(rows), good) == (card.rows.labelled, card.rows.good)
    was_certified = card.rows.calibration == card.rows.labelled
    if FITTED not in files and card.split is None and is_dev_set and not was_certified:
        files[FITTED] = fitted_file(split_as_released(rows, 1 / 3, card.seed)[0])
    if FITTED not in files:
        notify(
            "Warning: this folder does not say which rows it was fitted on. If any of them are "
            "among these, the bound does not hold: certify on new rows only."
        )
        return set()
    return set(json.loads(files[FITTED])["problems"])


def _count(rows: Sequence[Row], labelled: Labelled, card: Card) -> RowCounts:
    return RowCounts(
        labelled=len(rows),
        good=sum(row.label == 1 for row in rows),
        unlabelled=labelled.unlabelled,
        fitting=card.rows.fitting,
        calibration=len(rows),
    )


def _after_edit(card: Card, script: str) -> Card:
    """Describe the checks that the script has now, without what was measured of the old rule."""
    before = {check.name: check for check in (*card.checks, *card.defences, *card.guards)}
    now = []
    for name, description in Module(script).functions(MEASURES).items():
        check = before.get(name) or CheckCard(name, "", "file", "verifier.py", reads="reply")
        now.append(replace(check, description=description, direction=None, decides=None, loss=None))
    mark = _PASS_MARK.search(script)
    return replace(
        card,
        checks=[check for check in now if check.name.startswith("check_")],
        defences=[check for check in now if check.name.startswith("defence_")],
        guards=[check for check in now if check.name.startswith("guard_")],
        rule=replace(card.rule, pass_at=float(mark[1])) if mark else card.rule,
        needs=[field for field in card.needs if json.dumps(field, ensure_ascii=False) in script],
        unchecked=[part for part in card.unchecked if part.partition(" (")[0] not in script],
        runs_code=runs_code(script),
    )
