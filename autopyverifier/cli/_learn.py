"""The `learn` command."""

import textwrap
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from autopyverifier.cli._console import progress_to, say
from autopyverifier.cli._options import Seed, with_columns
from autopyverifier.rows import Columns


@with_columns
def learn(
    devset: Annotated[
        str,
        typer.Argument(
            metavar="DEVSET",
            help="A file of labelled rows, or a folder with dev.jsonl and task.md.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    columns: Columns,
    task: Annotated[
        str | None, typer.Option(metavar="FILE_OR_TEXT", help="What a good output is.")
    ] = None,
    checks: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Your own check file, or a folder of them. Repeatable."),
    ] = None,
    no_builtin: Annotated[
        bool, typer.Option("--no-builtin", help="Leave out the built-in checks.")
    ] = False,
    max_checks: Annotated[int, typer.Option(help="The most checks that it may use.")] = 6,
    max_error: Annotated[
        float,
        typer.Option(help="The share of covered passes, and of covered fails, that may be wrong."),
    ] = 0.10,
    seed: Seed = 0,
    force: Annotated[bool, typer.Option("--force", help="Overwrite an edited script.")] = False,
) -> None:
    """Learn a verifier from labelled outputs."""
    from autopyverifier import learning
    from autopyverifier_sandbox import Sandbox

    with Sandbox() as sandbox:
        say(f"Sandbox layers: {', '.join(sandbox.layers)}.")
    named = asdict(columns)
    with progress_to("Running checks") as progress:
        verifier = learning.learn(
            devset,
            task,
            out=out,
            force=force,
            checks=checks or (),
            builtin=not no_builtin,
            max_checks=max_checks,
            max_error=max_error,
            seed=seed,
            context=named.pop("context"),
            positive=named.pop("positive"),
            columns=named,
            notify=say,
            progress=progress,
        )
    _show(verifier.card, out)


def _show(card: Mapping[str, Any], out: Path) -> None:
    from autopyverifier.report import summarise

    say(
        f"\nWrote {out / 'verifier.py'} ({card['rule']['kind']}, "
        f"{card['code_lines']} lines of checks and helpers)"
    )
    for check in (*card["checks"], *card["guards"]):
        say(f"  {check['name']}: {check['description']}".removesuffix(": "))
    for paragraph in summarise(card):
        say("\n" + textwrap.fill(paragraph, 96))
