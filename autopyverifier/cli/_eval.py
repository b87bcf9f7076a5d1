"""The `eval` command."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from autopyverifier.cli._console import progress, say
from autopyverifier.cli._gates import describe_miss, read_gates
from autopyverifier.cli._hybrid import JudgeFlags, MaxCalls, with_judge_flags
from autopyverifier.cli._options import AllowExec, AsJson, Data, Extract, with_columns
from autopyverifier.cli._trusted import AnyVerifier, TimeLimit, Trusted, open_verifier
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row

if TYPE_CHECKING:
    from autopyverifier.hybrid import Opinions
    from autopyverifier.rows import Labelled
    from autopyverifier.verifier import Verdict, Verifier


@with_columns
@with_judge_flags
def evaluate(
    verifier: AnyVerifier,
    data: Data,
    *,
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
    least: Annotated[
        list[str] | None,
        typer.Option("--min", metavar="FIGURE=VALUE", help="Exit 1 if it is lower. Repeatable."),
    ] = None,
    most: Annotated[
        list[str] | None,
        typer.Option("--max", metavar="FIGURE=VALUE", help="Exit 1 if it is higher. Repeatable."),
    ] = None,
    as_json: AsJson = False,
    page: Annotated[
        Path | None,
        typer.Option("--report", metavar="FILE", help="Also write the figures as an HTML page."),
    ] = None,
    trusted: Trusted = False,
    time_limit: TimeLimit = None,
    allow_exec: AllowExec = False,
    extract: Extract = None,
    judge: JudgeFlags,
    max_calls: MaxCalls = None,
) -> None:
    """Measure a verifier against labelled rows.

    With a judge, measure the hybrid, beside the code alone, the judge alone and random routing.
    Measuring the judge alone sends it every row, whatever --max-calls says.
    """
    from autopyverifier import report
    from autopyverifier.cli._tables import show_evaluation
    from autopyverifier.rows import read_labelled
    from autopyverifier.verifier import Mixed

    gates = read_gates(least or (), most or ())
    has_judge = judge.is_wanted(max_calls=max_calls, extract=extract)
    url = judge.given.get("base_url")
    if page:
        _refuse_page(page)
    with open_verifier(
        verifier, trusted, time_limit, allow_exec=allow_exec, extract=extract, base_url=url
    ) as loaded:
        if isinstance(loaded, Mixed):
            slices = list(dict.fromkeys([loaded.by, *(slices or ())]))
        uses = [judge.column, *(slices or ())]
        labelled = read_labelled(data, columns, learned=loaded.columns, notify=say, uses=uses)
        rows = labelled.rows
        if not rows:
            raise InputError(f"{data} has no labelled rows: add labels, or use `run`.")
        seen, verdicts = [], []
        with progress("Verifying", len(rows)) as advance:
            for row, verdict in loaded.stream(rows):
                seen.append(row)  # With any fields that a model extracted.
                verdicts.append(verdict)
                advance()
    result = {**report.evaluate(rows, verdicts, slices or (), mistakes), "stale": loaded.stale}
    judged = None
    if has_judge:  # After the code's figures, so that a wrong --slice costs no calls.
        with judge.opinions(loaded, rows=rows) as opinions:
            judged, routing = _compare(loaded, opinions, rows, verdicts, max_calls)
        result |= {**report.evaluate(rows, judged, slices or (), mistakes), "routing": routing}
    if gates:
        result["gates"] = [gate.check(result) for gate in gates]
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        show_evaluation(result)
    if page:
        _write_page(page, loaded, replace(labelled, rows=seen), verdicts, judged, data, result)
    _exit_if_short(result)


def _exit_if_short(result: dict[str, Any]) -> None:
    """Rows with no verdict fail the job too, unless `--max no_verdict` says how many may be."""
    gates = result.get("gates", [])
    missed = [gate for gate in gates if not gate["met"]]
    for gate in missed:
        say(describe_miss(gate))
    is_allowed = any(gate["figure"] == "no_verdict" and "max" in gate for gate in gates)
    if missed or (result["no_verdict"] and not is_allowed):
        raise typer.Exit(1)


def _refuse_page(page: Path) -> None:
    """`--report DATA` is an easy slip, and would destroy the data."""
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise InputError(f"--report takes the name of an .html file; got {page}.")


def _write_page(
    page: Path,
    verifier: "Verifier",
    labelled: "Labelled",
    verdicts: list["Verdict"],
    hybrid: list["Verdict"] | None,
    data: str,
    evaluation: dict[str, Any],
) -> None:
    from autopyverifier.report import render_page
    from autopyverifier.verifier import read_companions, write_atomically
    from autopyverifier_sandbox import Sandbox

    with Sandbox(allow_exec=verifier.allow_exec) as sandbox:
        content = render_page(
            verifier,
            labelled.rows,
            verdicts,
            columns=labelled.columns,
            journal=read_companions(verifier.path.parent)
            if verifier.card and verifier.path
            else {},
            sandbox=sandbox,
            data_name="standard input" if data == "-" else Path(data).name,
            hybrid=hybrid,
            evaluation=evaluation,
        )
    try:
        write_atomically({page: content})
    except OSError as error:
        raise InputError(f"{page} cannot be written ({error.strerror}): choose another.") from None
    say(f"Wrote {page}.")


def _compare(
    verifier: "Verifier",
    opinions: "Opinions",
    rows: list[Row],
    code: list["Verdict"],
    max_calls: int | None,
) -> tuple[list["Verdict"], dict[str, Any]]:
    """The hybrid's verdicts, and how it stands against the other ways of spending calls."""
    from autopyverifier.hybrid import Hybrid, run_trial
    from autopyverifier.llm import Usage
    from autopyverifier.report import Routing

    router = Hybrid(verifier, opinions).router
    with progress("Judging every row", len(rows)) as advance:
        trial = run_trial(router, list(zip(rows, code, strict=True)), max_calls, advance)
    routing = Routing(rows, code, trial.combined)
    hybrid = routing.system(trial.hybrid, trial.hybrid_usage)
    return trial.hybrid, {
        "calibrated": router.blend is not None,
        "code": routing.system(code, Usage()),
        "judge": routing.system(trial.judge, trial.judge_usage),
        "hybrid": hybrid,
        "random": hybrid | routing.at_random(hybrid["judged"]),
        "curve": routing.curve(trial.order),
    }
