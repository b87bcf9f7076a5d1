"""The `label` command."""

import os
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._options import AllowExec, Data, option, with_columns
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Labelled, counted, read_partly_labelled, read_task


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

    if out.exists() and Path(data).exists() and out.samefile(data):
        raise InputError(f"--out {out} is the input: choose another file.")
    if out.suffix.lower() not in (labelling.SHEET_SUFFIXES if pick else [".jsonl"]):
        raise InputError("--out must end in .jsonl. For .xlsx, .csv or .tsv, add --pick N.")
    if pick and out.exists():
        raise InputError(f"{out} exists, and may hold labels. Delete it, or choose another --out.")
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
            flags = asdict(columns).items()  # Some were meant for a file to merge.
            used = [flag for other in others for flag in asdict(other.columns).items()]
            rows = read(Columns(**dict(flag for flag in flags if flag not in used)))
        book = labelling.Book(rows, _judged(rows, judge_column), say)
        if pick:
            for other in others:
                book.merge(other)
            labelling.write_sheet(out, labelling.Picker(book, loaded), pick, Path(data), say)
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
    total = sum(line.label is not None for line in book.lines.values())
    say(f"{out} has {counted(total, 'label')}. Next: autopyverifier learn {out} --out DIR")


def _judged(data: Labelled, column: str | None) -> list[int | None] | None:
    if column is None:
        return None
    from autopyverifier.hybrid import Recorded, with_columns_of

    judge = Recorded(column)
    scores = [judge(row).score for row in with_columns_of(judge, data.rows)]
    return [None if score is None else int(score >= 0.5) for score in scores]


def _open_browser(url: str) -> None:
    import webbrowser

    say(f"Label at {url}\nPress Ctrl-C here when you are done.")
    # Without a screen, `webbrowser` may start a text browser in this very terminal.
    has_screen = sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    if sys.stderr.isatty() and has_screen:
        webbrowser.open(url)
