"""An evaluation as tables in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from autopyverifier.report import cut, percent, score
from autopyverifier.rows import counted

_EXCERPT = 160
_SLICE_HEADER = ("rows", "macro-F1", "coverage", "covered error")
_RATES = {
    "false_pass_rate": "Bad outputs passed",
    "false_fail_rate": "Good outputs failed",
    "pass_rate": "Pass rate, by these verdicts",
    "coverage": "Coverage",
    "covered_error": "Error on covered rows",
    "covered_pass_error": "  on covered passes",
    "covered_fail_error": "  on covered fails",
}
_SIDES = ("first", "second")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(printable(title), overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    Console(markup=False, highlight=False, emoji=False).print(table)
    print()


def show_evaluation(result: Mapping[str, Any]) -> None:
    cells = result["confusion"]
    if "routing" in result:
        print("The hybrid's verdicts\n")
    show_table(
        [counted(result["rows"], "row"), "passed", "failed"],
        [
            ["labelled good", cells["true_pass"], cells["false_fail"]],
            ["labelled bad", cells["false_pass"], cells["true_fail"]],
        ],
    )
    lines = [
        ["Macro-F1", score(result["macro_f1"])],
        ["Macro-F1 of always passing", _plain(result["always_pass_macro_f1"])],
        *([name, percent(result[key])] for key, name in _RATES.items()),
    ]
    show_table(["Figure", "Value (95% interval)"], lines)
    if "routing" in result:
        _show_routing(result["routing"])
    for column, slices in result["slices"].items():
        show_table(
            [column, *_SLICE_HEADER],
            (_slice_row(name, figures) for name, figures in slices.items()),
        )
    if criteria := result.get("criteria"):
        show_table(["", *_SLICE_HEADER], [_slice_row("Single criteria", criteria)])
        keys = ("kind", "rows", "accuracy", "coverage")
        show_table(keys, ([kind[key] for key in keys] for kind in criteria["kinds"]))
    _show_errors("No verdict", result)
    if result["mistakes"]:
        print("Worst mistakes")
    for mistake in result["mistakes"]:
        _show_mistake(mistake)


def show_comparison(result: Mapping[str, Any], shown: int) -> None:
    for side in _SIDES:
        print(printable(f"{side + ':':<8}{result[side]['verifier']}"))
    print()
    if result["difference"]:
        _show_difference(result)
    for side in _SIDES:
        _show_errors(f"No verdict from the {side}", result[side])
    rows = result["disagreeing_rows"]
    scored = counted(result["rows"] - result["no_verdict"], "row")
    only_first = sum(row["first"]["passed"] for row in rows)
    print(
        f"They disagree on {len(rows):,} of {scored}. Only the first passes {only_first:,}, and "
        f"only the second {len(rows) - only_first:,}."
    )
    for row in rows[:shown]:
        _show_disagreement(row)
    if len(rows) > shown:
        print(f"And {len(rows) - shown:,} more: see --show, or --json for all.")


def _show_difference(result: Mapping[str, Any]) -> None:
    lines = []
    for key, name in (("macro_f1", "Macro-F1"), ("accuracy", "Accuracy")):
        difference = "{value:+.3f} ({low:+.3f} to {high:+.3f})".format(**result["difference"][key])
        lines.append([name, *(_plain(result[side][key]["value"]) for side in _SIDES), difference])
    for key in ("false_pass_rate", "false_fail_rate"):
        lines.append(
            [_RATES[key], *(percent(result[side][key], interval=False) for side in _SIDES)]
        )
    title = counted(result["labelled"], "labelled row")
    show_table([title, *_SIDES, "first less second (95% interval)"], lines)
    interval = result["difference"]["macro_f1"]
    if interval["low"] > 0:
        print("By macro-F1, the first is better.\n")
    elif interval["high"] < 0:
        print("By macro-F1, the second is better.\n")
    else:
        print("These rows do not show that either is better by macro-F1.\n")


def _show_errors(title: str, result: Mapping[str, Any]) -> None:
    if result["errors"]:
        title += f": {counted(result['no_verdict'], 'row')}, left out of the figures"
        show_table(["rows", title], ([error["rows"], error["error"]] for error in result["errors"]))


def show_calibration(record: Mapping[str, Any]) -> None:
    names = {"code": "Code alone", "judge": "Judge alone", "blend": "Blend, cross-validated"}
    show_table(
        [f"{record['rows']:,} uncovered rows", "accuracy"],
        ([name, _plain(record["accuracy"][key])] for key, name in names.items()),
    )


def _show_routing(routing: Mapping[str, Any]) -> None:
    names = {
        "code": "Code alone",
        "judge": "Judge alone",
        "hybrid": "Hybrid, calibrated" if routing["calibrated"] else "Hybrid",
        "random": "Random routing",
    }
    show_table(
        ["", "accuracy", "macro-F1", "calls", "tokens"],
        (_system_row(name, routing[key]) for key, name in names.items()),
    )
    for key, name in names.items():
        if missing := routing[key]["no_verdict"]:
            print(f"{name}: left out {counted(missing, 'row')} with no verdict.\n")
    if cached := routing["judge"]["cached"]:
        print(f"The cache answered {counted(cached, 'call')}, whose tokens are not counted.\n")
    show_table(
        ["rows judged", "accuracy, least certain first", "accuracy, at random"],
        (
            [f"{point['judged']:,}", _plain(point["accuracy"]), _plain(point["random_accuracy"])]
            for point in routing["curve"]
        ),
    )


def _system_row(name: str, figures: Mapping[str, Any]) -> list[object]:
    f1 = _plain(figures["macro_f1"] and figures["macro_f1"]["value"])
    costs = [f"{figures[key]:,}" for key in ("calls", "tokens")]
    return [name, score(figures["accuracy"]), f1, *costs]


def _plain(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _slice_row(name: str, figures: Mapping[str, Any]) -> list[object]:
    rates = (percent(figures[key], interval=False) for key in ("coverage", "covered_error"))
    return [name, figures["rows"], score(figures["macro_f1"]), *rates]


def _show_mistake(mistake: Mapping[str, Any]) -> None:
    kind = "passed, but labelled bad" if mistake["passed"] else "failed, but labelled good"
    covered = "covered" if mistake["covered"] else "uncovered"
    _show_row(
        mistake, f"{kind} (score {mistake['score']:.2f}, {covered})", reason=mistake["reason"]
    )


def _show_disagreement(row: Mapping[str, Any]) -> None:
    label = {1: "labelled good", 0: "labelled bad", None: "no label"}[row["label"]]
    outcomes = {True: "passed", False: "failed"}
    verdicts = {side: f"{outcomes[row[side]['passed']]}. {row[side]['reason']}" for side in _SIDES}
    _show_row(row, label, **verdicts)


def _show_row(row: Mapping[str, Any], remark: str, **reasons: str) -> None:
    """A row without an id has its number for one, which is not its line and would mislead."""
    name = f" (id {row['id']})" if isinstance(row["id"], str) else ""
    print(printable(f"  {row['where']}{name}: {remark}"))
    fields = {field: cut(" ".join(row[field].split()), _EXCERPT) for field in ("query", "output")}
    for field, text in (fields | reasons).items():
        print(f"    {field + ':':<8}{printable(text)}")


def printable(text: str) -> str:
    """Data must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
