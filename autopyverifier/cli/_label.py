"""The `label` command."""

import os
import sys
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._options import AllowExec, Data, option, with_columns
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Labelled, counted, read_partly_labelled, read_task

if TYPE_CHECKING:
    from autopyverifier.labelling import Picker


@with_columns
def label(
    data: Data,
    *,
    columns: Columns,
    out: Annotated[Path, option("FILE", "The labels, as .jsonl. With --pick, .xlsx or .csv.")],
    verifier: Annotated[
        Path | None, option("FOLDER", "Offer the rows from which this verifier learns most.")
    ] = None,
    pick: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Write a spreadsheet of N rows instead.")
    ] = None,
    merge: Annotated[
        list[Path] | None,
        option("FILE", "Add the labels of a filled sheet to --out; --pick skips them. Repeatable."),
    ] = None,
    judge_column: Annotated[
        str | None, option("NAME", "A judge's scores, which label the rows that you do not.")
    ] = None,
    task: Annotated[
        str | None, option("TEXT|FILE", "What a good output is. Default: the verifier's task.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    allow_exec: AllowExec = False,
) -> None:
    """Label outputs in a local page, or write a spreadsheet of those that are worth labelling.

    Each label is saved at once, and the same command resumes. `learn` reads the result.
    """
    from autopyverifier import labelling
    from autopyverifier.verifier import claim_file, load

    _check_out(out, data, is_sheet=pick is not None)
    with claim_file(out, labelling.is_ours):
        loaded = load(verifier, allow_exec=allow_exec) if verifier else None
        others = [labelling.read_with_flags(path, columns, say) for path in merge or ()]
        learned = loaded.columns if loaded else None
        uses = [judge_column, loaded.by if loaded else None]
        read = partial(read_partly_labelled, data, learned=learned, notify=say, uses=uses)
        try:
            rows = read(columns)
        except InputError:
            if not others:
                raise
            rows = read(labelling.unused_flags(columns, others))
        book = labelling.Book(rows, _judged(rows, judge_column), say)
        if pick is not None:
            for other in others:
                book.merge(other)
            _write_sheet(labelling.Picker(book, loaded), pick, data, out)
            return
        with book.changing(out):
            for other in others:
                say(f"{other.name} has {counted(book.merge(other), 'label')}.")
        if not merge:
            picker = labelling.resume(labelling.Picker(book, loaded), out, allow_exec)
            card = picker.verifier.card if picker.verifier else {}
            described = read_task(task) if task else card.get("task", "")
            session = labelling.Session(picker, out, described, say)
            labelling.serve_page(session, port, _open_browser)
    counts = book.counts()
    say(
        f"{out} has {counted(counts.total() - counts[''], 'label')}, of which "
        f"{counts['picked'] + counts['random']:,} were given through `label`. "
        f"Next: autopyverifier learn {out} --out DIR"
    )


def _check_out(out: Path, data: str, *, is_sheet: bool) -> None:
    from autopyverifier.labelling import SHEET_SUFFIXES

    if out.exists() and Path(data).exists() and out.samefile(data):
        raise InputError(f"--out {out} is the input: choose another file.")
    if not is_sheet and out.suffix.lower() != ".jsonl":
        raise InputError(f"--out {out} must end in .jsonl. For a spreadsheet, add --pick N.")
    if is_sheet and out.suffix.lower() not in SHEET_SUFFIXES:
        raise InputError(f"With --pick, --out must end in one of {', '.join(SHEET_SUFFIXES)}.")
    if is_sheet and out.exists():
        raise InputError(f"{out} exists, and may hold labels. Delete it, or choose another --out.")


def _judged(data: Labelled, column: str | None) -> list[int | None] | None:
    if column is None:
        return None
    from autopyverifier.hybrid import Recorded, with_columns_of

    judge = Recorded(column)
    scores = [judge(row).score for row in with_columns_of(judge, data.rows)]
    return [None if score is None else int(score >= 0.5) for score in scores]


def _write_sheet(picker: "Picker", size: int, data: str, out: Path) -> None:
    from autopyverifier.labelling import handed_out, match, write_sheet

    skipped: set[str] = set()
    for path, rows in handed_out([Path(), out.parent, Path(data).parent], Path(data)).items():
        if keys := set(match(rows, picker.book.rows)) & picker.book.rows.keys():
            say(f"Left out the {counted(len(keys), 'row')} of {path}.")
            skipped |= keys
    offers = list(islice(picker.offers(skipped), size))
    if not offers:
        raise InputError("Every row is labelled or in a sheet already, so none is left to pick.")
    write_sheet(out, picker.book, offers)
    picked = sum(source == "picked" for _, source in offers)
    say(
        f"{out} has {counted(len(offers), 'row')}: {picked} picked, {len(offers) - picked} random."
        "\nIn its label column, write good or bad, or 1 or 0. Then, with the same column flags:\n"
        f"  autopyverifier label {data} --merge {out} --out labels.jsonl"
    )


def _open_browser(url: str) -> None:
    import webbrowser

    say(f"Label at {url}\nPress Ctrl-C here when you are done.")
    # Without a screen, `webbrowser` may start a text browser in this very terminal.
    has_screen = sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    if sys.stderr.isatty() and has_screen:
        webbrowser.open(url)
