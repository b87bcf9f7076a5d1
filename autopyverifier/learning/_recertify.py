"""Give an existing script, edited or not, new thresholds and a new card from new labels."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from autopyverifier.errors import InputError
from autopyverifier.export import MEASURES, Card, CheckCard, Module, RowCounts, paragraph
from autopyverifier.learning._certify import certify_script
from autopyverifier.report import render_page, summarise
from autopyverifier.rows import Labelled, judge_record
from autopyverifier.trust import Limits, beats_guessing
from autopyverifier.trust._kinds import by_kind
from autopyverifier.verifier import Verifier, runs_code, unseen_rows

Notify = Callable[[str], None]

# The two paragraphs of a script's docstring that give its figures.
_FIGURES = re.compile(
    r"(?m)^(?:On \S+ held-out rows|It failed on all)(?:.+\n)+\nIt covers(?:.+\n)+"
)
_PASS_MARK = re.compile(r"(?m)^PASS_AT *= *(\d*\.?\d+)")


def recertify(verifier: Verifier, labelled: Labelled, limits: Limits, notify: Notify) -> Verifier:
    """The same checks and rule. Only the thresholds and the docstring's figures change."""
    card = verifier.typed_card
    if card is None or verifier.path is None:
        raise InputError(
            "Only a folder written by `learn` can be certified, with its card.json. To get one "
            "from your own checks, give them to `learn --checks`."
        )
    rows = unseen_rows(verifier, labelled.rows, notify)
    if not rows:
        raise InputError(
            "No labelled row is new: the verifier was fitted on these queries, or the rows were "
            "picked for their scores. Label a random sample of other rows."
        )
    if rubric := verifier.rubric:
        rows = [part for row in rows for part in rubric.split(row) if part.label is not None]
    rows = list(verifier.extractor.fill_all(rows)) if verifier.extractor else rows
    certified = certify_script(verifier.script, rows, limits, len(rows))
    if verifier.stale:
        card = _after_edit(card, verifier.script)
        notify("No audit has seen the edited script: run `autopyverifier audit`.")
    if card.rubric:
        exact = {kind["kind"]: kind["exact"] for kind in card.rubric["kinds"] if kind["exact"]}
        kinds = by_kind(rows, certified.verdicts, exact)
        card = replace(card, rubric={**card.rubric, "kinds": kinds})
    good = sum(row.label == 1 for row in rows)
    card = replace(
        card,
        rows=RowCounts(len(rows), good, labelled.unlabelled, card.rows.fitting, len(rows)),
        held_out=certified.figures,
        beats_baseline=beats_guessing(certified.figures),
        bound=certified.bound,
        labels=judge_record(rows) or None,
    )
    figures = "\n\n".join(map(paragraph, summarise(card))) + "\n"
    script = _FIGURES.sub(lambda _: figures, certified.script, count=1)
    stored = card.of(script).as_dict()
    files = verifier.companions()
    files["report.html"] = render_page(
        Verifier(script, stored), rows, certified.verdicts, columns=labelled.columns, journal=files
    )
    return Verifier(script, stored, files=files, allow_exec=verifier.allow_exec)


def _after_edit(card: Card, script: str) -> Card:
    """Describe the checks that the script has now, without what was measured of the old rule."""
    before = {check.name: check for check in (*card.checks, *card.defences)}
    now = []
    for name, description in Module(script).functions(MEASURES).items():
        check = before.get(name) or CheckCard(name, "", "file", "verifier.py", reads="reply")
        now.append(replace(check, description=description, direction=None, decides=None, loss=None))
    mark = _PASS_MARK.search(script)
    return replace(
        card,
        checks=[check for check in now if check.name.startswith("check_")],
        defences=[check for check in now if check.name.startswith("defence_")],
        gameable=None,
        audit=None,
        rule=replace(card.rule, pass_at=float(mark[1])) if mark else card.rule,
        needs=[field for field in card.needs if json.dumps(field, ensure_ascii=False) in script],
        unchecked=[part for part in card.unchecked if part.partition(" (")[0] not in script],
        runs_code=runs_code(script),
    )
