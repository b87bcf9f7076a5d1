"""What the commands that write a card share: the limits on error, and the summary."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autopyverifier.cli._console import say

if TYPE_CHECKING:
    from autopyverifier.export import CheckCard
    from autopyverifier.verifier import Verifier

MaxError = Annotated[
    float,
    typer.Option(help="The share of covered passes, and of covered fails, that may be wrong."),
]
MaxPassError = Annotated[float | None, typer.Option(help="That share for covered passes alone.")]
MaxFailError = Annotated[float | None, typer.Option(help="That share for covered fails alone.")]

_MOST_KINDS = 12
"""The commonest. The card and the report have them all."""
_KIND = "  {accuracy:4.0%} right and {coverage:4.0%} covered, of {rows:>4}: {kind:.64}"
_ORIGINS = {"file": "yours", "model": "model-written"}


def show_card(verifier: "Verifier", out: Path) -> None:
    """The checks and the figures. If there is a hole, it has the last line."""
    from autopyverifier.cli._tables import printable
    from autopyverifier.report import cautions, summarise

    if verifier.by:
        for task, part in verifier.tasks.items():
            say(f"\nTask {task}:")
            show_card(part, verifier.folder_of(task, out))
    card = verifier.typed_card
    if card is None:
        return
    size = f"{len(verifier.script.splitlines())} lines, {card.code_lines} in checks and helpers"
    say(f"\nWrote {out / 'verifier.py'} ({card.rule.kind}, {size})")
    for check in [*card.checks, *card.defences]:
        say(f"  {_describe(check)}")
    for kind in card.rubric["kinds"][:_MOST_KINDS] if card.rubric else ():
        say(printable(_KIND.format(**kind)))
    if card.extracted:
        say("It needs --extract, which costs a model call for every row.")
    if card.flagged:
        say(f"The model doubts the labels at {', '.join(card.flagged)}. The report says why.")
    for paragraph in summarise(card):
        say("\n" + textwrap.fill(paragraph, 96))
    say(f"\nThe full report is {out / 'report.html'}")
    say("It holds rows of your data, as does test_verifier.py, which guards your edits.")
    for caution in cautions(card):
        say(f"\nWarning: {caution}")


def _describe(check: "CheckCard") -> str:
    notes = [
        check.direction,
        _ORIGINS.get(check.origin),
        "a stand-in" if check.stand_in else None,
        "its fails are uncovered" if check.confirmed is False else None,
    ]
    name = f"{check.name} ({', '.join(filter(None, notes))})".removesuffix(" ()")
    return f"{name}: {check.description}".removesuffix(": ")
