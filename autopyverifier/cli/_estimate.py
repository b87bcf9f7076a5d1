"""The `estimate` command."""

import json
from typing import Annotated

import typer

from autopyverifier.cli._console import progress, say
from autopyverifier.cli._gates import Least, Most, exit_if_short, read_gates
from autopyverifier.cli._hybrid import JudgeFlags, with_judge_flags
from autopyverifier.cli._options import (
    AllowExec,
    AsJson,
    Data,
    Seed,
    VerifierPath,
    option,
    with_columns,
)
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, read_rows


@with_columns
@with_judge_flags
def estimate(
    verifier: VerifierPath,
    data: Data,
    *,
    judge: JudgeFlags,
    max_calls: Annotated[int, option("N", "The most calls to the judge.")] = 300,
    by: Annotated[
        str | None,
        typer.Option("--slice", metavar="COLUMN", help="Give a figure for each of its values."),
    ] = None,
    seed: Seed = 0,
    least: Least = None,
    most: Most = None,
    allow_exec: AllowExec = False,
    as_json: AsJson = False,
    columns: Columns,
) -> None:
    """Estimate the share of good outputs, with a 95% interval, from a few calls to a judge."""
    from autopyverifier.cli._tables import show_table
    from autopyverifier.hybrid import estimate
    from autopyverifier.verifier import load

    if not judge.is_wanted():
        raise InputError("Name a judge: --judge MODEL, --judge FILE.py:FUNCTION or --judge-column.")
    gates = read_gates(least, most, "pass_rate.* mean_score.* calls no_verdict")
    with load(verifier, allow_exec=allow_exec) as loaded:
        uses = [judge.column, by, loaded.by]
        rows = read_rows(data, columns, learned=loaded.columns, notify=say, uses=uses)
        with judge.opinions(loaded) as opinions, progress("Estimating"):
            result = estimate(
                loaded, rows, opinions, max_calls=max_calls, slice=by, seed=seed, notify=say
            )
    figures = {"mean_score": None} | result  # Only rubrics define it.
    if as_json:
        print(json.dumps(result | {"gates": [gate.check(figures) for gate in gates]}, indent=2))
    else:
        names = [name for name in ("pass_rate", "mean_score") if name in result]
        lines = [("all rows", result), *result["slices"].items()]
        lines += [(f"{each['first']} - {each['second']}", each) for each in result["differences"]]
        shown = "{value:.3f} ({low:.3f} to {high:.3f})".format_map
        show_table(
            [by or "", *(f"{name} (95% interval)" for name in names)],
            ([title, *(shown(line[name]) for name in names)] for title, line in lines),
        )
    exit_if_short(gates, figures)
