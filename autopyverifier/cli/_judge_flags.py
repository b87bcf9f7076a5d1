"""The flags that describe a judge. They are the parameters of `make_judge`."""

import functools
from typing import TYPE_CHECKING, Annotated

import typer

from autopyverifier.cli._options import BaseUrl, option
from autopyverifier.errors import InputError
from autopyverifier.rows import read_task

if TYPE_CHECKING:
    from autopyverifier.judge import Judge


def make_judge(
    *,
    model: Annotated[str, option("NAME", "The model that judges.")],
    base_url: BaseUrl = None,
    task: Annotated[str | None, option("FILE_OR_TEXT", "What makes an output good.")] = None,
    criteria: Annotated[
        list[str] | None,
        option("TEXT", "A question, a file of them, or a preset: code, answer, chat. Repeatable."),
    ] = None,
    granularity: Annotated[int, option("G", "Letters on the scale, from 2 to 20.")] = 20,
    repeats: Annotated[int, option("K", "Readings for each criterion.")] = 1,
    reason: Annotated[bool, typer.Option("--reason", help="Analyse before scoring.")] = False,
    whole_output: Annotated[
        bool, typer.Option("--whole-output", help="Show the judge reasoning and tool results too.")
    ] = False,
    scorer: Annotated[
        str | None, option("NAME", "A model with logprobs, to score the first one's analysis.")
    ] = None,
    scorer_base_url: Annotated[str | None, option("URL", "The scorer's server.")] = None,
    concurrency: Annotated[int, option("N", "The most calls at once.")] = 8,
    timeout: Annotated[
        float, option("SECONDS", "The deadline for a call and its retries.")
    ] = 600.0,
    cache: Annotated[bool, typer.Option(help="Reuse and keep the model's replies.")] = True,
) -> "Judge":
    from autopyverifier.judge import Judge

    if scorer_base_url and not scorer:
        raise InputError("--scorer-base-url needs --scorer NAME.")
    connect = functools.partial(Judge, concurrency=concurrency, timeout=timeout, cache=cache)
    return connect(
        model,
        base_url=base_url,
        task=task and read_task(task),
        criteria=criteria or None,
        granularity=granularity,
        repeats=repeats,
        reason=reason,
        whole_output=whole_output,
        scorer=connect(scorer, base_url=scorer_base_url or base_url) if scorer else None,
    )
