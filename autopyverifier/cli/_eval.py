"""The `eval` command."""

import json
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
from autopyverifier.rows import Columns, Row, Rubric

if TYPE_CHECKING:
    from autopyverifier.hybrid import Opinions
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
    from autopyverifier.trust import measure
    from autopyverifier.trust._kinds import by_kind
    from autopyverifier.verifier import claim_file, write_atomically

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
        if rubric := loaded.rubric:  # From here on, a row is a criterion.
            judged = judged and _criteria(rubric, rows, judged)[1]
            rows, verdicts = _criteria(rubric, rows, verdicts)
            final = judged or verdicts
            result["criteria"] = {**measure(rows, final), "kinds": by_kind(rows, final)}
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
            content = report.render_page(
                loaded,
                rows,
                verdicts,
                columns=labelled.columns,
                journal=loaded.companions(),
                data_name="standard input" if data == "-" else Path(data).name,
                hybrid=judged,
                evaluation=result,
            )
            write_atomically({page: content})
            say(f"Wrote {page}.")
    exit_if_short(gates, result)


def _criteria(
    rubric: Rubric, rows: list[Row], verdicts: list["Verdict"]
) -> tuple[list[Row], list["Verdict"]]:
    """The labelled criteria, and the verdict on each. A row's own error stands for its parts."""
    pairs = [
        (criterion, verdict.parts[place] if verdict.parts else verdict)
        for row, verdict in zip(rows, verdicts, strict=True)
        for place, criterion in enumerate(rubric.split(row))
        if criterion.label is not None
    ]
    return [criterion for criterion, _ in pairs], [verdict for _, verdict in pairs]


def _is_report(page: Path) -> bool:
    return b"<title>Verifier report" in page.read_bytes()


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
