"""The `eval` command."""

import json
from typing import Annotated

import typer

from autopyverifier.cli._console import progress, say
from autopyverifier.cli._options import AsJson, Data, VerifierPath, with_columns
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns


@with_columns
def evaluate(
    verifier: VerifierPath,
    data: Data,
    columns: Columns,
    slices: Annotated[
        list[str] | None,
        typer.Option(
            "--slice", metavar="COLUMN", help="Give figures for each value of a column. Repeatable."
        ),
    ] = None,
    mistakes: Annotated[
        int, typer.Option(min=0, help="How many of the worst mistakes to show.")
    ] = 5,
    as_json: AsJson = False,
) -> None:
    """Measure a verifier against labelled rows."""
    from autopyverifier import report
    from autopyverifier.cli._tables import show_evaluation
    from autopyverifier.rows import read_labelled
    from autopyverifier.verifier import load

    with load(verifier) as loaded:
        rows = read_labelled(data, columns, learned=loaded.columns, notify=say).rows
        if not rows:
            raise InputError(f"{data} has no labelled rows: add labels, or use `run`.")
        verdicts = []
        with progress("Verifying", len(rows)) as advance:
            for _, verdict in loaded.stream(rows):
                verdicts.append(verdict)
                advance()
    result = {**report.evaluate(rows, verdicts, slices or (), mistakes), "stale": loaded.stale}
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        show_evaluation(result)
    if result["no_verdict"]:
        raise typer.Exit(1)
