"""The `certify` command."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from autopyverifier.cli._card import MaxFailError, MaxPassError, show_card
from autopyverifier.cli._console import say
from autopyverifier.cli._options import (
    AllowExec,
    BaseUrl,
    Data,
    Extract,
    VerifierPath,
    with_columns,
)
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns


@with_columns
def certify(
    verifier: VerifierPath,
    data: Data,
    *,
    columns: Columns,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a copy here, in place of VERIFIER.")
    ] = None,
    max_error: Annotated[
        float | None,
        typer.Option(
            help="The share of covered verdicts that may be wrong. By default, the card's."
        ),
    ] = None,
    max_pass_error: MaxPassError = None,
    max_fail_error: MaxFailError = None,
    allow_exec: AllowExec = False,
    extract: Extract = None,
    base_url: BaseUrl = None,
) -> None:
    """Give a verifier, edited or not, new thresholds and a new card from new labels.

    Its checks and its rule stay as they are.
    """
    from autopyverifier.learning import recertify
    from autopyverifier.rows import Labelled, read_labelled
    from autopyverifier.trust import Limits
    from autopyverifier.verifier import Verifier, claim_folder, load

    with warnings.catch_warnings(action="ignore"):  # That it was edited is why we are here.
        loaded = load(verifier, allow_exec=allow_exec, extract=extract, base_url=base_url)

    def certify_one(part: Verifier, labelled: Labelled) -> Verifier:
        passes, fails, card = max_pass_error, max_fail_error, part.typed_card
        if max_error is None and card:
            passes = card.bound.max_pass_error if passes is None else passes
            fails = card.bound.max_fail_error if fails is None else fails
        limits = Limits.of(0.1 if max_error is None else max_error, passes, fails)
        return recertify(part, labelled, limits, say)

    folder = out or Path(loaded.path or verifier).parent
    with loaded, claim_folder(folder, force=out is None, by=loaded.by):
        labelled = read_labelled(
            data, columns, learned=loaded.columns, notify=say, rubric=loaded.rubric
        )
        tasks = {  # A task without new rows keeps its card.
            task: certify_one(loaded.tasks[task], replace(labelled, rows=rows))
            for task, rows in loaded.divide(labelled.rows).items()
        }
        if not tasks:
            raise InputError(f"{data} has no labelled rows: add labels.")
        certified = loaded.with_tasks(tasks)
        certified.save(folder, force=out is None)
    show_card(certified, folder)
