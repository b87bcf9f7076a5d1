"""The `try` command."""

from pathlib import Path
from typing import Annotated

import typer

from autopyverifier.cli._options import AllowExec
from autopyverifier.errors import InputError


def try_draft(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of `learn --ask`.")],
    draft: Annotated[Path, typer.Argument(metavar="DRAFT", help="A check file, or a whole reply.")],
    mistakes: Annotated[int, typer.Option(min=0, help="How many mistakes to show.")] = 8,
    allow_exec: AllowExec = False,
) -> None:
    """Run a draft reply to `learn --ask` on the rows that its prompts may show.

    It sees no other row, and changes nothing in the search.
    """
    from autopyverifier.cli._tables import printable
    from autopyverifier.learning import PROBES
    from autopyverifier.propose.model import read_open_rows, read_reply
    from autopyverifier.search import refine
    from autopyverifier.verifier import read_text
    from autopyverifier_sandbox import Sandbox

    rows = read_open_rows(out)
    sources = read_reply(read_text(draft))
    if not sources:
        raise InputError(f"{draft} holds no `def check_NAME(query, output, context)`: write one.")
    files = {f"file {number}": source for number, source in enumerate(sources, 1)}
    with Sandbox(allow_exec=allow_exec) as sandbox:
        for paragraph in refine.try_draft(files, rows, sandbox, PROBES, mistakes):
            print(*map(printable, paragraph.split("\n")), sep="\n", end="\n\n")
