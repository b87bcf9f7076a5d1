"""The `compare` command."""

import json
from dataclasses import asdict, replace
from typing import Annotated

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._options import AllowExec, AsJson, Data, with_columns
from autopyverifier.cli._trusted import AnyVerifier, TimeLimit, Trusted, open_verifier
from autopyverifier.cli._verdicts import verify_all
from autopyverifier.rows import Columns


@with_columns
def compare(
    first: AnyVerifier,
    second: AnyVerifier,
    data: Data,
    *,
    columns: Columns,
    show: Annotated[int, typer.Option(min=0, help="How many disagreements to show.")] = 10,
    as_json: AsJson = False,
    trusted: Trusted = False,
    time_limit: TimeLimit = None,
    allow_exec: AllowExec = False,
) -> None:
    """Show the rows on which two verifiers disagree, and with labels, which is better."""
    from autopyverifier import report
    from autopyverifier.cli._tables import show_comparison
    from autopyverifier.rows import read_partly_labelled

    with (
        open_verifier(first, trusted, time_limit, allow_exec=allow_exec) as one,
        open_verifier(second, trusted, time_limit, allow_exec=allow_exec) as other,
    ):
        learned = _either(one.columns, other.columns)
        rows = read_partly_labelled(
            data, columns, learned=learned, notify=say, rubric=one.rubric
        ).rows
        pairs = list(map(report.Paired, *verify_all(one, rows), verify_all(other, rows)[1]))
    result = report.compare(pairs, [str(first), str(second)])
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        show_comparison(result, show)
    if result["no_verdict"]:
        raise typer.Exit(1)


def _either(first: Columns, second: Columns) -> Columns:
    """The columns that either was learned from. Where both name one, the first's."""
    named = {field: name for field, name in asdict(first).items() if name}
    named["context"] = tuple(dict.fromkeys(first.context + second.context))
    return replace(second, **named)
