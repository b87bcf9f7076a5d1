"""The `eval` command."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from autopyverifier.cli._console import progress, say
from autopyverifier.cli._gates import Least, Most, exit_if_short, read_gates
from autopyverifier.cli._hybrid import JudgeFlags, MaxCalls, with_judge_flags
from autopyverifier.cli._options import AllowExec, AsJson, Data, Extract, with_columns
from autopyverifier.cli._trusted import AnyVerifier, TimeLimit, Trusted, open_verifier
from autopyverifier.cli._verdicts import verify_all
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row

if TYPE_CHECKING:
    from autopyverifier.hybrid import Opinions
    from autopyverifier.rows import Labelled
    from autopyverifier.verifier import Verdict, Verifier

_FIGURES = """rows no_verdict macro_f1.* accuracy.* pass_rate.* coverage.* false_pass_rate.*
    false_fail_rate.* covered_error.* covered_pass_error.* covered_fail_error.*
    covered_false_pass_rate.* covered_false_fail_rate.*"""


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
    least: Least = None,
    most: Most = None,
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
    from autopyverifier.verifier import claim_file

    gates = read_gates(least, most, _FIGURES)
    has_judge = judge.is_wanted(max_calls=max_calls, extract=extract)
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report takes the name of an .html file; got {page}.")
    url = judge.given.get("base_url")
    with (
        claim_file(page, _is_report),
        open_verifier(
            verifier, trusted, time_limit, allow_exec=allow_exec, extract=extract, base_url=url
        ) as loaded,
    ):
        slices = list(dict.fromkeys(filter(None, [loaded.by, *(slices or ())])))
        uses = [judge.column, *slices]
        labelled = read_labelled(
            data, columns, learned=loaded.columns, notify=say, uses=uses, rubric=loaded.rubric
        )
        if not labelled.rows:
            raise InputError(f"{data} has no labelled rows: add labels, or use `run`.")
        rows, verdicts = verify_all(loaded, labelled.rows)
        result = {**report.evaluate(rows, verdicts, slices, mistakes), "stale": loaded.stale}
        judged = None
        if has_judge:  # After the code's figures, so that a wrong --slice costs no calls.
            with judge.opinions(loaded, rows=rows) as opinions:
                judged, routing = _compare(loaded, opinions, rows, verdicts, max_calls)
            result |= {**report.evaluate(rows, judged, slices, mistakes), "routing": routing}
        if criteria := _by_criterion(loaded, rows, judged or verdicts):
            result["criteria"] = criteria
        if gates:
            result["gates"] = [gate.check(result) for gate in gates]
        if as_json:
            print(json.dumps(result, indent=2))
        else:
            show_evaluation(result)
        say(
            "pass_rate is the verifier's own, errors included. For a model's true rate, use "
            "`autopyverifier estimate`."
        )
        if page:
            _write_page(page, loaded, replace(labelled, rows=rows), verdicts, judged, data, result)
    exit_if_short(gates, result)


def _by_criterion(
    verifier: "Verifier", rows: list[Row], verdicts: list["Verdict"]
) -> dict[str, Any] | None:
    """For rubrics, the figures over single criteria, and for each kind of them."""
    from autopyverifier.trust import measure
    from autopyverifier.trust._kinds import by_kind

    pairs: list[tuple[Row, Verdict]] = []
    for row, verdict in zip(rows, verdicts, strict=True):
        if verdict.parts and (rubric := verifier.tasks[verifier.task_of(row)].rubric):
            parts = zip(rubric.split(row), verdict.parts, strict=True)
            pairs += [pair for pair in parts if pair[0].label is not None]
    if not pairs:
        return None
    criteria, found = zip(*pairs, strict=True)
    return {**measure(criteria, found), "kinds": by_kind(criteria, found)}


def _is_report(page: Path) -> bool:
    return b"<title>Verifier report" in page.read_bytes()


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
    from autopyverifier.verifier import write_atomically
    from autopyverifier_sandbox import Sandbox

    with Sandbox(allow_exec=verifier.allow_exec) as sandbox:
        content = render_page(
            verifier,
            labelled.rows,
            verdicts,
            columns=labelled.columns,
            journal=verifier.companions(),
            sandbox=sandbox,
            data_name="standard input" if data == "-" else Path(data).name,
            hybrid=hybrid,
            evaluation=evaluation,
        )
    write_atomically({page: content})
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

    routed = Hybrid(verifier, opinions)
    with progress("Judging every row", len(rows)) as advance:
        trial = run_trial(routed, list(zip(rows, code, strict=True)), max_calls, advance)
    routing = Routing(rows, code, trial.combined)
    hybrid = routing.system(trial.hybrid, trial.hybrid_usage)
    return trial.hybrid, {
        "calibrated": routed.calibration is not None,
        "code": routing.system(code, Usage()),
        "judge": routing.system(trial.judge, trial.judge_usage),
        "hybrid": hybrid,
        "random": hybrid | routing.at_random(hybrid["judged"]),
        "curve": routing.curve(trial.order),
    }
