"""The `run` command."""

from pathlib import Path
from typing import Annotated

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._options import Data, VerifierPath, with_columns
from autopyverifier.cli._verdicts import write_verdicts
from autopyverifier.rows import Columns


@with_columns
def run(
    verifier: VerifierPath,
    data: Data,
    columns: Columns,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, not to standard output.")
    ] = None,
) -> None:
    """Print a verdict for each row, as JSON lines in the order of the input."""
    from autopyverifier.rows import read_rows
    from autopyverifier.verifier import load

    with load(verifier) as loaded:
        rows = read_rows(data, columns, learned=loaded.columns, notify=say)
        write_verdicts(loaded.stream(rows), out, data)
