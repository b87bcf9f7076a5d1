"""The `distill` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from autopyverifier.cli._console import progress_to, say
from autopyverifier.cli._gates import exit_if_short
from autopyverifier.cli._hybrid import JudgeFlags, with_judge_flags
from autopyverifier.cli._options import AllowExec, BaseUrl, Data, Seed, option, with_columns
from autopyverifier.cli._verdicts import holds_verdicts, write_verdicts
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, read_task

VERDICTS = "verdicts.jsonl"


@with_columns
@with_judge_flags
def distill(
    data: Data,
    out: Annotated[Path, option("DIR", "The folder to write. A run that is there resumes.")],
    columns: Columns,
    task: Annotated[str | None, option("FILE_OR_TEXT", "What a good output is.")] = None,
    precision: Annotated[
        float, option("P", "The share of passes that the judge would pass.")
    ] = 0.95,
    recall: Annotated[
        float, option("R", "The share of the rows that the judge would pass which do pass.")
    ] = 0.95,
    max_calls: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most calls to the judge.")
    ] = None,
    model: Annotated[str | None, option("NAME", "A model that writes checks too.")] = None,
    base_url: BaseUrl = None,
    checks: Annotated[
        list[Path] | None, option("PATH", "Your own check file, or a folder of them. Repeatable.")
    ] = None,
    rubric: Annotated[Path | None, option("FILE", "One rubric for all rows.")] = None,
    pass_mark: Annotated[float, option("SHARE", "The share of a rubric that passes.")] = 0.5,
    allow_exec: AllowExec = False,
    seed: Seed = 0,
    force: Annotated[bool, typer.Option("--force", help="Replace any verifier in DIR.")] = False,
    *,
    judge: JudgeFlags,
) -> None:
    """Learn a verifier from a judge, and give every unlabelled row a verdict."""
    from autopyverifier import adaptive
    from autopyverifier.verifier import claim_file

    if not judge.is_wanted():
        raise InputError("Name a judge: --judge MODEL, --judge FILE.py:FUNCTION or --judge-column.")
    named = asdict(columns)
    del named["positive"]
    with (
        claim_file(out / VERDICTS, holds_verdicts),
        judge.opinions(task=task and read_task(task)) as opinions,
        progress_to("Judge calls") as progress,
    ):
        result = adaptive.distill(
            data,
            opinions,
            out=out,
            task=task,
            precision=precision,
            recall=recall,
            max_calls=max_calls,
            model=model,
            base_url=base_url,
            checks=checks or (),
            allow_exec=allow_exec,
            seed=seed,
            force=force,
            context=named.pop("context"),
            encoding=named.pop("encoding"),
            columns=named,
            rubric=rubric,
            pass_mark=pass_mark,
            notify=say,
            progress=progress,
        )
        figures = write_verdicts(
            zip(result.rows, result.verdicts, strict=True), out / VERDICTS, data
        )
    if result.verifier:
        say(f"Wrote {out / 'verifier.py'}. Its report is {out / 'report.html'}")
    say(f"The verdicts are in {out / VERDICTS}")
    exit_if_short([], figures)
