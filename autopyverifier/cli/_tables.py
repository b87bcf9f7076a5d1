"""An evaluation as tables in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from autopyverifier.report import percent, score
from autopyverifier.rows import counted

_EXCERPT = 160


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
    show_table(
        ["Figure", "Value (95% interval)"],
        [
            ["Macro-F1", score(result["macro_f1"])],
            ["Macro-F1 of always passing", _plain(result["always_pass_macro_f1"])],
            ["Bad outputs passed", percent(result["false_pass_rate"])],
            ["Good outputs failed", percent(result["false_fail_rate"])],
            ["Coverage", percent(result["coverage"])],
            ["Error on covered rows", percent(result["covered_error"])],
            ["  on covered passes", percent(result["covered_pass_error"])],
            ["  on covered fails", percent(result["covered_fail_error"])],
        ],
    )
    if "routing" in result:
        _show_routing(result["routing"])
    for column, slices in result["slices"].items():
        show_table(
            [column, "rows", "macro-F1", "coverage", "covered error"],
            (_slice_row(name, figures) for name, figures in slices.items()),
        )
    if result["errors"]:
        title = f"No verdict: {counted(result['no_verdict'], 'row')}, left out of the figures"
        show_table(["rows", title], ([error["rows"], error["error"]] for error in result["errors"]))
    if result["mistakes"]:
        print("Worst mistakes")
    for mistake in result["mistakes"]:
        _show_mistake(mistake)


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
    notes = [
        f"{name}: left out {counted(routing[key]['no_verdict'], 'row')} with no verdict."
        for key, name in names.items()
        if routing[key]["no_verdict"]
    ]
    if cached := routing["judge"]["cached"]:
        notes.append(f"The cache answered {counted(cached, 'call')}, whose tokens are not counted.")
    if notes:
        print(*notes, sep="\n", end="\n\n")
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
    print(printable(f"  {mistake['id']}: {kind} (score {mistake['score']:.2f}, {covered})"))
    for field in ("query", "output", "reason"):
        text = " ".join(mistake[field].split())
        if len(text) > _EXCERPT and field != "reason":
            text = f"{text[: _EXCERPT // 2]} ... {text[-_EXCERPT // 2 :]}"
        print(f"    {field + ':':<8}{printable(text)}")


def printable(text: str) -> str:
    """Data must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
