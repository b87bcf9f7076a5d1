"""The flags for a verifier that runs outside the sandbox."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from autopyverifier.verifier import Verifier

AnyVerifier = Annotated[
    Path,
    typer.Argument(
        metavar="VERIFIER", help="A folder written by `learn`, its script, or FILE.py:FUNCTION."
    ),
]
Trusted = Annotated[
    bool,
    typer.Option("--trusted", help="Run it outside the sandbox, where it may import anything."),
]
TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="With --trusted, the time for one row. Default: 10."),
]


def open_verifier(
    path: Path, trusted: bool, time_limit: float | None, **options: Any
) -> "Verifier":
    """`load`, except that on the command line even a trusted script has a time limit."""
    from autopyverifier.verifier import TIME_LIMIT, load

    if trusted and time_limit is None:
        time_limit = TIME_LIMIT
    return load(path, trusted=trusted, time_limit=time_limit, **options)
