"""Data goes to standard output; messages and progress go to standard error."""

import itertools
import json
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, TextIO

import typer


def say(message: str) -> None:
    """Tell the user something."""
    print(message, file=sys.stderr, flush=True)


def _show_details(wanted: bool) -> bool:
    """Details are what the package logs at the level INFO."""
    logger = logging.getLogger("autopyverifier")
    logger.setLevel(logging.INFO if wanted else logging.NOTSET)
    logger.handlers = [logging.StreamHandler()] if wanted else []
    return wanted


Verbose = Annotated[
    bool,
    typer.Option(
        "--verbose", callback=_show_details, help="Also show details, such as duplicate rows."
    ),
]


def emit(record: Mapping[str, Any], stream: TextIO | None = None) -> None:
    """Write one JSON line. It is ASCII, so that any terminal and any text can carry it."""
    (stream or sys.stdout).write(json.dumps(record) + "\n")


@contextmanager
def progress(
    description: str, total: int | None = None, shown: bool = True
) -> Iterator[Callable[[], None]]:
    """Show a bar while the block runs, if a person is watching. The block counts its steps."""
    steps = itertools.count(1)
    with progress_to(description, shown) as move:
        yield lambda: move(next(steps), total)


@contextmanager
def progress_to(
    description: str, shown: bool = True
) -> Iterator[Callable[[int, int | None], None]]:
    """The same for work that reports how much is done, and how much there is."""
    if not shown or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    with Progress(
        *Progress.get_default_columns()[:2],
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
