"""Write a stream of verdicts, and say what they came to."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from autopyverifier.cli._console import emit, progress, say
from autopyverifier.cli._lock import sole_writer, unwritable
from autopyverifier.errors import InputError
from autopyverifier.rows import Row, counted

if TYPE_CHECKING:
    from autopyverifier.verifier import Verdict

Write = Callable[[Row, "Verdict"], None]


def write_verdicts(
    pairs: Iterable[tuple[Row, "Verdict"]], out: Path | None, data: str, *, has_judge: bool = False
) -> None:
    """Write one record a row. Exits with status 1 if any row has no score."""
    counts: Counter[str] = Counter()
    first_error = ""
    with (
        _destination(out, data) as write,
        progress("Verifying", shown=bool(out) or not sys.stdout.isatty()) as advance,
    ):
        for row, verdict in pairs:
            write(row, verdict)
            counts["no verdict" if verdict.error else "passed" if verdict.passed else "failed"] += 1
            counts["covered" if verdict.covered else verdict.source] += 1
            if verdict.error and not first_error:
                first_error = f"{row.where}: {verdict.error}"
            advance()
    total = counts["passed"] + counts["failed"] + counts["no verdict"]
    say(
        f"{counted(total, 'row')}: {counts['passed']:,} passed, {counts['failed']:,} failed, "
        f"{counts['covered']:,} covered."
    )
    if has_judge:
        left = f" {counts['code']:,} more kept the code's guess." if counts["code"] else ""
        say(f"{counts['judge']:,} went to the judge.{left}")
    if first_error:
        say(f"{counts['no verdict']:,} got no verdict. The first is {first_error}")
        raise typer.Exit(1)


@contextmanager
def _destination(out: Path | None, data: str) -> Iterator[Write]:
    """A file takes its name only when it is whole; until then it is `NAME.partial`."""
    if out is None:
        yield _json_lines(sys.stdout, data)
        return
    if out.exists() and Path(data).exists() and out.samefile(data):
        raise InputError(f"--out {out} is the input: choose another file.")
    if out.exists() and not out.is_file():  # A device or a pipe.
        with _writer(out, out, data) as write:
            yield write
        return
    draft = out.with_name(out.name + ".partial")
    with sole_writer(out):
        with _writer(draft, out, data) as write:
            yield write
        draft.replace(out)


@contextmanager
def _writer(draft: Path, out: Path, data: str) -> Iterator[Write]:
    with ExitStack() as stack:
        try:
            if out.suffix.lower() == ".parquet":
                from autopyverifier.integrations._parquet import parquet_writer

                write = stack.enter_context(parquet_writer(draft))
            else:
                stream = stack.enter_context(draft.open("w", encoding="utf-8", newline="\n"))
                write = _json_lines(stream, data)
        except OSError as error:
            raise unwritable(out, error) from None
        try:
            yield write
        except BaseException:
            say(f"The verdicts so far are in {draft}.")
            raise


def _json_lines(stream: TextIO, data: str) -> Write:
    def write(row: Row, verdict: "Verdict") -> None:
        emit({"id": row.id, **verdict.as_dict()}, stream)
        if data == "-" or verdict.source == "judge":
            stream.flush()

    return write
