"""The `label` command."""

import os
import sys
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._lock import sole_writer
from autopyverifier.cli._options import AllowExec, Data, option, with_columns
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Labelled, counted, read_partly_labelled, read_task

if TYPE_CHECKING:
    from autopyverifier.labelling import Book
    from autopyverifier.verifier import Verifier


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
    from autopyverifier.labelling import open_book, read_labels_file
    from autopyverifier.verifier import Mixed, load

    _check_out(out, data, is_sheet=pick is not None)
    with ExitStack() as stack:
        stack.enter_context(sole_writer(out))
        loaded = stack.enter_context(load(verifier, allow_exec=allow_exec)) if verifier else None
        learned = loaded.columns if loaded else None
        uses = [judge_column, loaded.by if isinstance(loaded, Mixed) else None]
        rows = read_partly_labelled(data, columns, learned=learned, notify=say, uses=uses)
        book = open_book(rows, _judged(rows, judge_column), say)
        if out.exists() and out.stat().st_size:
            book.merge(read_labels_file(out, must_be_ours=True))
        for path in merge or ():
            taken = book.merge(read_labels_file(path, must_be_ours=False))
            say(f"{path} has {counted(taken, 'label')}.")
        if pick is not None:
            _write_sheet(book, loaded, pick, data, out)
            return
        book.save(out)
        if not merge:
            card = loaded.card if loaded else {}
            _serve(book, loaded, read_task(task) if task else card.get("task", ""), out, port)
        _summarise(book, out)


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


def _write_sheet(
    book: "Book", verifier: "Verifier | None", size: int, data: str, out: Path
) -> None:
    from autopyverifier.labelling import Picker, write_sheet

    offers = list(islice(Picker(book, verifier).offers(), size))
    if not offers:
        raise InputError("Every row has been labelled by a person, so none is left to pick.")
    write_sheet(out, book, offers, say)
    picked = sum(source == "picked" for _, source in offers)
    say(f"{out} has {counted(len(offers), 'row')}: {picked} picked, {len(offers) - picked} random.")
    say(
        "In its label column, write 1 for good and 0 for bad. Then, with the same column flags:\n"
        f"  autopyverifier label {data} --merge {out} --out labels.jsonl"
    )


def _serve(book: "Book", verifier: "Verifier | None", task: str, out: Path, port: int) -> None:
    import webbrowser

    from autopyverifier.labelling import PageServer, Session, relearn

    session = Session(book, out, verifier, task, lambda: relearn(out, task, verifier, say))
    with PageServer(session, port) as server, suppress(KeyboardInterrupt):
        say(f"Label at {server.url}\nPress Ctrl-C here when you are done.")
        if sys.stderr.isatty() and _has_screen():
            webbrowser.open(server.url)
        server.serve_forever()


def _has_screen() -> bool:
    """Without one, `webbrowser` may start a text browser in this very terminal."""
    return sys.platform != "linux" or bool(os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"})


def _summarise(book: "Book", out: Path) -> None:
    total = book.count("judge", "given", "picked", "random")
    say(
        f"{out} has {counted(total, 'label')}, of which {book.count('picked', 'random'):,} were "
        f"given through `label`. Next: autopyverifier learn {out} --out DIR"
    )
