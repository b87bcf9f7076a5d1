"""The `learn` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from autopyverifier.cli._card import MaxError, MaxFailError, MaxPassError, show_card
from autopyverifier.cli._console import progress_to, say
from autopyverifier.cli._hybrid import JudgeFlags, judging, with_judge_flags
from autopyverifier.cli._options import AllowExec, BaseUrl, Devset, Extract, Seed, with_columns
from autopyverifier.rows import Columns


@with_columns
@with_judge_flags
def learn(
    devset: Devset,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    columns: Columns,
    task: Annotated[
        str | None, typer.Option(metavar="FILE_OR_TEXT", help="What a good output is.")
    ] = None,
    checks: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Your check file, a folder of them, or FILE.py:FUNCTION. Repeatable.",
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A model that writes checks too.")
    ] = None,
    ask: Annotated[
        bool,
        typer.Option("--ask", help="Write each prompt to DIR/prompt.md, and read DIR/reply.md."),
    ] = False,
    budget: Annotated[
        int, typer.Option(metavar="STEPS", help="The most critic-and-refiner steps.")
    ] = 5,
    base_url: BaseUrl = None,
    seed_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another model for the first checks.")
    ] = None,
    critic_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A model that diagnoses each step's errors.")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="TOKENS", help="A cap on the whole search's tokens.")
    ] = None,
    context_size: Annotated[
        int, typer.Option(metavar="TOKENS", help="What a prompt and its reply must fit in.")
    ] = 64_000,
    no_builtin: Annotated[
        bool, typer.Option("--no-builtin", help="Leave out the built-in checks.")
    ] = False,
    allow_exec: AllowExec = False,
    extract: Extract = None,
    max_checks: Annotated[int, typer.Option(help="The most checks that it may use.")] = 6,
    max_error: MaxError = 0.10,
    max_pass_error: MaxPassError = None,
    max_fail_error: MaxFailError = None,
    seed: Seed = 0,
    force: Annotated[
        bool,
        typer.Option("--force", help="Overwrite an edited or better script, or another search."),
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Learn a verifier for each task in it.")
    ] = None,
    rubric: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One rubric for all rows, as a JSON list.")
    ] = None,
    pass_mark: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of a rubric that passes a row.")
    ] = 0.5,
    *,
    judge: JudgeFlags,
) -> None:
    """Learn a verifier from labelled outputs.

    With a judge, also calibrate it, and learn where it helps.
    """
    from autopyverifier import learning

    opinions = judge.open() if judge.is_wanted() else None
    named = asdict(columns)
    roles = {"seed": seed_model, "critic": critic_model, "refiner": model}
    try:
        with judging(opinions), progress_to("Running checks") as progress:
            verifier = learning.learn(
                devset,
                task,
                out=out,
                force=force,
                checks=checks or (),
                builtin=not no_builtin,
                model={role: name for role, name in roles.items() if name is not None},
                allow_exec=allow_exec,
                extract=extract,
                ask=ask,
                budget=budget,
                base_url=base_url,
                max_tokens=max_tokens,
                context_size=context_size,
                judge=opinions,
                by=by,
                rubric=rubric,
                pass_mark=pass_mark,
                max_checks=max_checks,
                max_error=max_error,
                max_pass_error=max_pass_error,
                max_fail_error=max_fail_error,
                seed=seed,
                context=named.pop("context"),
                positive=named.pop("positive"),
                encoding=named.pop("encoding"),
                columns=named,
                notify=say,
                progress=progress,
            )
    except learning.ReplyNeeded as waiting:
        say(str(waiting))
        raise typer.Exit(3) from None
    show_card(verifier, out)
