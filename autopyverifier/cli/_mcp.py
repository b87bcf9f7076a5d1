"""The `mcp` command."""

from dataclasses import replace
from typing import Annotated

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._options import AllowExec, VerifierPath, with_columns
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row, read_rows
from autopyverifier.rows._stream import open_source
from autopyverifier.rows._table import Table

_UNWRITTEN = "(not written yet)"


@with_columns
def mcp(
    verifier: VerifierPath,
    problems: Annotated[
        str | None,
        typer.Argument(
            metavar="[PROBLEMS]",
            help="A file of queries with their references. It needs no outputs or labels.",
        ),
    ] = None,
    *,
    columns: Columns,
    max_calls: Annotated[
        int, typer.Option(min=1, help="How many drafts are checked for each problem.")
    ] = 5,
    allow_exec: AllowExec = False,
) -> None:
    """Offer a verifier to a model as a tool: an MCP server on standard input and output.

    The model names a problem by its id or its query. It never sees or supplies the reference.
    """
    from autopyverifier.tool._mcp import serve_stdio
    from autopyverifier.tool._problems import Problems
    from autopyverifier.verifier import load

    if problems == "-":
        raise InputError("Standard input carries the protocol: put the problems in a file.")
    with load(verifier, allow_exec=allow_exec) as loaded:
        if loaded.by:  # The tool hands on only a problem's context.
            columns = replace(columns, context=(*columns.context, loaded.by))
        rows = None if problems is None else _read(problems, columns, loaded.columns)
        serve_stdio(Problems(loaded, rows, max_calls))


def _read(data: str, columns: Columns, learned: Columns) -> list[Row]:
    """Rows that need no output column, since the model has yet to write the outputs."""
    table = open_source(data, columns, learned, say)
    assert isinstance(table, Table)
    records = [{**record, _UNWRITTEN: ""} for _, record in table.records]
    if not records:
        raise InputError(f"{data} has no rows: add the problems that may be checked.")
    return list(read_rows(records, replace(columns, output=_UNWRITTEN), learned=learned))
