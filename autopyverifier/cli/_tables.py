"""An evaluation as tables in the terminal."""

from collections.abc import Iterable, Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from autopyverifier.report import cut, percent, score
from autopyverifier.rows import counted

Record = Mapping[str, Any]

_EXCERPT = 160
_SIDES = ("first", "second")
_SLICE = ("rows", "macro_f1", "coverage", "covered_error")
_SCORES = ("macro_f1", "accuracy")
_FIGURES = {
    "macro_f1": "Macro-F1",
    "always_pass_macro_f1": "Macro-F1 of always passing",
    "false_pass_rate": "Bad outputs passed",
    "false_fail_rate": "Good outputs failed",
    "pass_rate": "Pass rate, by these verdicts",
    "coverage": "Coverage",
    "covered_error": "Error on covered rows",
    "covered_pass_error": "  on covered passes",
    "covered_fail_error": "  on covered fails",
}
_ALONE = {"code": "Code alone", "judge": "Judge alone"}


def show_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(printable(title), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, highlight=False, emoji=False).print(table)
    print()


def _show_records(title: str, records: Mapping[Any, Record], *keys: str) -> None:
    """A line for each record, and a column for each key."""
    lines = ([name, *(_figure(records[name], key) for key in keys)] for name in records)
    show_table([title, *(key.replace("_", " ") for key in keys)], lines)


def _figure(record: Record, key: str, interval: bool = False) -> str:
    match value := record[key]:
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
    return score(value) if key in _SCORES else percent(value, interval)


def show_evaluation(result: Record) -> None:
    cells, routing = result["confusion"], result.get("routing")
    if routing:
        print("The hybrid's verdicts\n")
    good = ["labelled good", cells["true_pass"], cells["false_fail"]]
    bad = ["labelled bad", cells["false_pass"], cells["true_fail"]]
    show_table([counted(result["rows"], "row"), "passed", "failed"], [good, bad])
    lines = ([name, _figure(result, key, interval=True)] for key, name in _FIGURES.items())
    show_table(["Figure", "Value (95% interval)"], lines)
    if routing:
        hybrid = "Hybrid, calibrated" if routing["calibrated"] else "Hybrid"
        names = {**_ALONE, "hybrid": hybrid, "random": "Random routing"}
        systems = {name: routing[key] for key, name in names.items()}
        _show_records("", systems, "accuracy", "macro_f1", "no_verdict", "calls", "tokens")
        if cached := routing["judge"]["cached"]:
            print(f"The cache answered {counted(cached, 'call')}, whose tokens are not counted.\n")
        curve = {point["judged"]: point for point in routing["curve"]}
        _show_records("rows judged, least certain first", curve, "accuracy", "random_accuracy")
    for column, slices in result["slices"].items():
        _show_records(column, slices, *_SLICE)
    if criteria := result.get("criteria"):
        _show_records("", {"Single criteria": criteria}, *_SLICE)
        kinds = {kind["kind"]: kind for kind in criteria["kinds"]}
        _show_records("kind", kinds, "rows", "accuracy", "coverage")
    _show_errors("No verdict", result)
    if result["mistakes"]:
        print("Worst mistakes")
    for row in result["mistakes"]:
        kind = "passed, but labelled bad" if row["passed"] else "failed, but labelled good"
        covered = "covered" if row["covered"] else "uncovered"
        _show_row(row, f"{kind} (score {row['score']:.2f}, {covered})", reason=row["reason"])


def show_comparison(result: Record, shown: int) -> None:
    for side in _SIDES:
        print(printable(f"{side}: {result[side]['verifier']}"))
        _show_errors(f"No verdict from the {side}", result[side])
    print()
    if difference := result["difference"]:
        sides, title = {side: result[side] for side in _SIDES}, f"{result['labelled']:,} labelled"
        _show_records(title, {**sides, "first less second": difference}, *_SCORES)
        _show_records("", sides, "false_pass_rate", "false_fail_rate")
        interval = difference["macro_f1"]
        better = "the first" if interval["low"] > 0 else "the second"
        if interval["low"] <= 0 <= interval["high"]:
            better = "these rows do not show that either"
        print(f"By macro-F1, {better} is better.\n")
    rows = result["disagreeing_rows"]
    scored = counted(result["rows"] - result["no_verdict"], "row")
    only_first = sum(row["first"]["passed"] for row in rows)
    print(f"They disagree on {len(rows):,} of {scored}. The first passes {only_first:,} of those.")
    for row in rows[:shown]:
        label = {1: "labelled good", 0: "labelled bad", None: "no label"}[row["label"]]
        verdicts = {side: _outcome(row[side]) for side in _SIDES}
        _show_row(row, label, **verdicts)
    if len(rows) > shown:
        print(f"And {len(rows) - shown:,} more: see --show, or --json for all.")


def _outcome(verdict: Record) -> str:
    return f"{'passed' if verdict['passed'] else 'failed'}. {verdict['reason']}"


def show_calibration(record: Record) -> None:
    names = {**_ALONE, "blend": "Blend, cross-validated"}
    lines = ([name, _figure(record["accuracy"], key)] for key, name in names.items())
    show_table([f"{record['rows']:,} uncovered rows", "accuracy"], lines)


def _show_errors(title: str, result: Record) -> None:
    if errors := {error["error"]: error for error in result["errors"]}:
        _show_records(f"{title}, so left out of the figures", errors, "rows")


def _show_row(row: Record, remark: str, **reasons: str) -> None:
    """A row without an id has its number for one, which is not its line and would mislead."""
    name = f" (id {row['id']})" if isinstance(row["id"], str) else ""
    print(printable(f"  {row['where']}{name}: {remark}"))
    fields = {field: cut(" ".join(row[field].split()), _EXCERPT) for field in ("query", "output")}
    for field, text in (fields | reasons).items():
        print(f"    {field + ':':<8}{printable(text)}")


def printable(value: object) -> str:
    """Data must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in str(value))
