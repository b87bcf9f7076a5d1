"""The `compare` command."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from autopyverifier.cli._console import progress, say
from autopyverifier.cli._options import AllowExec, AsJson, Data, with_columns
from autopyverifier.cli._trusted import AnyVerifier, TimeLimit, Trusted, open_verifier
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns

if TYPE_CHECKING:
    from autopyverifier.report._comparison import Paired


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
    from autopyverifier.cli._tables import show_comparison
    from autopyverifier.report import _comparison
    from autopyverifier.rows import read_labelled

    pairs: list[Paired] = []
    with (
        open_verifier(first, trusted, time_limit, allow_exec=allow_exec) as one,
        open_verifier(second, trusted, time_limit, allow_exec=allow_exec) as other,
    ):
        learned = _either(one.columns, other.columns)
        rows = read_labelled(data, columns, learned=learned, notify=say).rows
        if not rows:
            raise InputError(f"{data} has no rows to compare the verifiers on.")
        with progress("Verifying", len(rows)) as advance:
            for (row, a), (_, b) in zip(one.stream(rows), other.stream(rows), strict=True):
                pairs.append(_comparison.Paired(row, a, b))
                advance()
    result = _comparison.compare(pairs, [str(first), str(second)])
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        show_comparison(result, show)
    if result["no_verdict"]:
        raise typer.Exit(1)


def _either(first: Columns, second: Columns) -> Columns:
    """The columns that either was learned from. Where both name one, the first's."""
    named = {field: name for field, name in asdict(first).items() if name}
    named["context"] = tuple(dict.fromkeys([*first.context, *second.context]))
    return Columns(**{**asdict(second), **named})
