"""Fill in the card, and say the same in the script's docstring."""

import re
import textwrap
from collections.abc import Iterator

from autopyverifier.export import (
    Card,
    Check,
    CheckCard,
    Familiar,
    RowCounts,
    RuleCard,
    reach,
    script_names,
)
from autopyverifier.learning._certify import Certified
from autopyverifier.learning._familiar import named_in
from autopyverifier.learning._harden import Hardened
from autopyverifier.learning._settings import Settings
from autopyverifier.learning._unchecked import find_unchecked
from autopyverifier.learning._worth import direction, worth
from autopyverifier.report import cautions, summarise
from autopyverifier.rows import Labelled, judge_record
from autopyverifier.search import Pool
from autopyverifier.trust import beats_guessing
from autopyverifier.verifier import runs_code

_LONGEST_TASK = 380


def make_card(
    pool: Pool,
    hardened: Hardened,
    familiar: Familiar,
    certified: Certified,
    labelled: Labelled,
    settings: Settings,
) -> Card:
    """Everything but the script's hash, since the script quotes the card."""
    rule = hardened.best.rule
    checks = [_describe(pool, hardened, *named) for named in script_names(rule).items()]
    code = {d.shape: d.text for d in reach(c.symbol for c in rule.all_checks) if not d.is_import}
    judge = {"judge": settings.labelled_by} if settings.labelled_by else {}
    return Card(
        task=settings.task,
        rows=RowCounts(
            labelled=len(labelled.rows),
            good=sum(row.label == 1 for row in labelled.rows),
            unlabelled=labelled.unlabelled,
            fitting=len(pool.rows),
            calibration=len(certified.rows),
        ),
        held_out=certified.figures,
        beats_baseline=beats_guessing(certified.figures),
        cross_validated_macro_f1=round(hardened.best.macro_f1, 4),
        bound=certified.bound,
        rule=RuleCard(rule.kind, rule.pass_at),
        checks=[check for check in checks if check.name.startswith("check_")],
        defences=[check for check in checks if check.name.startswith("defence_")],
        gameable=hardened.gameable,
        audit=hardened.findings,
        code_lines=len(re.findall(r"(?m)^ *\S", "\n".join(code.values()))),
        needs=familiar.needs,
        unchecked=find_unchecked(pool.rows, named_in(rule)),
        columns=labelled.columns,
        seed=settings.seed,
        labels=(judge | judge_record(labelled.rows)) or None,
        takes_json=any(re.search(r'{\s*"', row.output) for row in labelled.rows),
        runs_code=runs_code(certified.script),
    )


def _describe(pool: Pool, hardened: Hardened, check: Check, name: str) -> CheckCard:
    rule = hardened.best.rule
    is_stand_in = check.stand_in or check in hardened.stand_ins
    decides, loss = worth(pool, rule, check)
    confirmed = [defence.confirmed for defence in rule.defences if defence.step.check is check]
    return CheckCard(
        name=name,
        description=check.description,
        origin=check.origin,
        proposal=check.proposal,
        stand_in=is_stand_in and check in rule.checks,
        reads="output" if check.reads_whole else "reply",
        direction=direction(rule, check),
        decides=decides,
        loss=loss,
        confirmed=all(confirmed) if confirmed else None,
    )


def script_paragraphs(card: Card) -> Iterator[str]:
    """The exported script's docstring."""
    title = f"A verifier learned by autopyverifier from {card.rows.labelled:,} labelled outputs."
    if any(check.origin == "model" for check in card.checks):
        title += " It has model-written checks."
    yield title
    if card.task:
        yield "Task: " + textwrap.shorten(card.task, _LONGEST_TASK, placeholder=" [...]")
    if card.rubric:
        yield "It grades each criterion of a rubric, and in these figures a row is one criterion."
    yield from summarise(card)
    if warnings := cautions(card):
        yield " ".join(warnings)
    needs = [*card.needs, "rubric"] if card.rubric and not card.rubric["criteria"] else card.needs
    context = ", ".join(f'"{field}": ...' for field in needs)
    usage = f"Run `python verifier.py DATA.jsonl`, or call `verify(query, output, {{{context}}})`."
    if card.runs_code:
        usage += " It runs the code in each output, so it needs autopyverifier installed, on Linux."
    else:
        usage += " It needs only Python 3.9 or later."
    if card.extracted:
        usage += (
            f" Its context must hold {', '.join(card.extracted)}, which costs a model call for "
            "every row: see `autopyverifier run --extract`."
        )
    yield f"{usage} If you edit it, run `autopyverifier certify`."
