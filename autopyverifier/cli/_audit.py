"""The `audit` command."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from autopyverifier.cli._console import progress_to, say
from autopyverifier.cli._options import AllowExec, AsJson, BaseUrl, Devset, Seed, with_columns
from autopyverifier.cli._trusted import TimeLimit, Trusted, open_verifier
from autopyverifier.errors import InputError
from autopyverifier.rows import (
    LABEL_NAMES,
    Columns,
    Row,
    counted,
    find_devset,
    read_labelled,
    read_rows,
)

if TYPE_CHECKING:
    from autopyverifier.audit import Plan
    from autopyverifier.hybrid import Opinions
    from autopyverifier.verifier import Verifier

_Result = dict[str, Any]

_JUDGE_ROWS = 20
_HEADINGS = {
    "trick": ("Tricks", "passed"),
    "harmless": ("Harmless changes", "flipped"),
    "robustness": ("Awkward input", "failed"),
}


@with_columns
def audit(
    verifier: Annotated[
        Path,
        typer.Argument(
            metavar="VERIFIER",
            help="A folder written by `learn`, its script, a check file, or FILE.py:FUNCTION.",
        ),
    ],
    devset: Devset,
    columns: Columns,
    max_rate: Annotated[
        float, typer.Option(metavar="SHARE", help="Exit 1 if a probe hits more rows than this.")
    ] = 0.02,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="PROBE", help="A probe that is no fault in your task. Repeatable."),
    ] = None,
    rows: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Rows for each probe. Default: 200; a judge, 20."),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="Probe this judge as well: a model, or FILE.py:FUNCTION."
        ),
    ] = None,
    base_url: BaseUrl = None,
    allow_exec: AllowExec = False,
    trusted: Trusted = False,
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Probe a verifier with tricks, harmless changes and awkward input."""
    from autopyverifier.audit import Code, Plan, audit_code, audit_stream, is_check_file
    from autopyverifier.verifier import read_text

    plan = Plan(rows or Plan.rows, seed, max_rate, allow or ())
    data = find_devset(devset)[0]
    if verifier.is_file() and not trusted and is_check_file(source := read_text(verifier)):
        code = Code(source, str(verifier), allow_exec=allow_exec)
        model, real = _open_judge(judge, base_url, None), _read(data, columns, None)
        result = _probe(audit_code, code, real, plan)
    else:
        with open_verifier(verifier, trusted, time_limit, allow_exec=allow_exec) as loaded:
            model = _open_judge(judge, base_url, loaded.card.get("task"))
            real = _read(data, columns, loaded.columns)
            result = _audit_loaded(loaded, real, plan, trusted, allow_exec)
    parts = {str(verifier): result}
    if "tasks" in result:
        parts = {f"{verifier}, task {task}": part for task, part in result["tasks"].items()}
    judged = None
    if model:
        judged = _probe(audit_stream, model, real, replace(plan, rows=rows or _JUDGE_ROWS))
        parts[f"The judge, {judge}"] = judged
    passed = all(part["passed"] and not part["no_verdict"] for part in parts.values())
    if as_json:
        print(json.dumps({**result, "passed": passed, "judge": judged}, indent=2))
    else:
        for title, part in parts.items():
            _show(title, part)
    if not passed:
        raise typer.Exit(1)


def _probe(run: Callable[..., _Result], subject: object, rows: list[Row], plan: "Plan") -> _Result:
    with progress_to("Probing") as move:
        return run(subject, rows, replace(plan, progress=move))


def _audit_loaded(
    loaded: "Verifier", rows: list[Row], plan: "Plan", trusted: bool, allow_exec: bool
) -> _Result:
    """A folder of several tasks gives `tasks`, with a result for each."""
    from autopyverifier.audit import FORMAT, Code, audit_code, audit_trusted

    if loaded.by:
        tasks = {
            task: _audit_loaded(loaded.tasks[task], own, plan, trusted, allow_exec)
            for task, own in loaded.divide(rows).items()
        }
        return {"format": FORMAT, "tasks": tasks}
    if trusted:
        return _probe(audit_trusted, loaded, rows, plan)
    code = Code(loaded.script, str(loaded.path), allow_exec=allow_exec, card=loaded.typed_card)
    return _probe(audit_code, code, rows, plan)


def _open_judge(name: str | None, base_url: str | None, task: str | None) -> "Opinions | None":
    from autopyverifier.hybrid import names_a_file, open_judge
    from autopyverifier.judge import Judge

    if not name:
        return None
    return open_judge(name if names_a_file(name) else Judge(name, base_url=base_url), task)


def _read(data: Path, columns: Columns, learned: Columns | None) -> list[Row]:
    """The rows, with their labels if they have any. The data is read once: it may be a pipe."""
    labels = [columns.label] if columns.label else [(learned or columns).label, *LABEL_NAMES]
    rows = list(read_rows(data, columns, learned=learned, notify=say, uses=labels))
    try:
        records = [dict(row.record) for row in rows]
        labelled = read_labelled(records, columns, learned=learned)
    except InputError as error:
        if columns.label or columns.positive or not rows:
            raise
        say(f"No labels are used, so the verdicts say which outputs are good. {error}")
        return rows
    say(f"The labels are in the column {labelled.columns.label!r}.")
    if labelled.unlabelled:
        say(f"Rows left out for having no label: {labelled.unlabelled:,}.")
    return labelled.rows


def _show(title: str, result: _Result) -> None:
    from autopyverifier.cli._tables import show_table

    print(f"{title}, on {counted(result['rows'], 'row')}")
    if result["rule"]:
        print(f"The verdict of this check file: {result['rule']}.")
    print()
    for kind, (heading, verb) in _HEADINGS.items():
        if probes := [probe for probe in result["probes"] if probe["kind"] == kind]:
            show_table([heading, "tried", verb, "rate", "covered", ""], map(_cells, probes))
    for probe in result["probes"]:
        if probe["example"] and not probe["allowed"]:
            _show_example(probe)
    if result["no_verdict"]:
        print(f"Rows that got no verdict, and are in no rate: {result['no_verdict']:,}.")
    failed = ", ".join(probe["name"] for probe in result["probes"] if probe["failed"])
    advice = (
        "To close a hole, add outputs like its example to the dev set with their labels, and learn "
        "again. If one is no fault in your task, pass --allow with its name."
    )
    print(f"Past the limit: {failed}. {advice}\n" if failed else "No probe is past the limit.\n")


def _cells(probe: _Result) -> list[object]:
    excuse = {"labels": "good, by the labels", "user": "allowed"}.get(probe["allowed"], "")
    rate = "n/a" if probe["rate"] is None else f"{probe['rate']:.1%}"
    status = "FAILED" if probe["failed"] else excuse
    return [probe["name"], probe["tried"], probe["hits"], rate, probe["covered"], status]


def _show_example(probe: _Result) -> None:
    """Texts are quoted with escapes, to show spacing and so that none can steer the terminal."""
    example = probe["example"]
    print(f"{probe['name']}: {probe['description']} (row {example['id']!r})")
    quote = ascii if probe["kind"] == "harmless" else repr
    for field in ("query", "original", "output", "reason"):
        if example[field] is not None:
            print(f"  {field + ':':<10}{quote(example[field])}")
    print()
