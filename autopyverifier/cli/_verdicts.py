"""Write a stream of verdicts, and say what they came to."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from autopyverifier.cli._console import emit, progress, say
from autopyverifier.errors import InputError
from autopyverifier.rows import Row

if TYPE_CHECKING:
    from autopyverifier.verifier import Verdict


def write_verdicts(
    pairs: Iterable[tuple[Row, "Verdict"]], out: Path | None, data: str, *, has_judge: bool = False
) -> None:
    """One JSON line a row. Exits with status 1 if any row has no score."""
    counts: Counter[str] = Counter()
    first_error = ""
    with (
        _destination(out, data) as stream,
        progress("Verifying", shown=not stream.isatty()) as advance,
    ):
        for row, verdict in pairs:
            emit({"id": row.id, **verdict._asdict()}, stream)
            if data == "-" or verdict.source == "judge":
                stream.flush()
            counts["no verdict" if verdict.error else "passed" if verdict.passed else "failed"] += 1
            counts["covered" if verdict.covered else verdict.source] += 1
            if verdict.error and not first_error:
                first_error = f"{row.where}: {verdict.error}"
            advance()
    total = counts["passed"] + counts["failed"] + counts["no verdict"]
    say(
        f"{total:,} rows: {counts['passed']:,} passed, {counts['failed']:,} failed, "
        f"{counts['covered']:,} covered."
    )
    if has_judge:
        left = f" No call was left for {counts['code']:,} more." if counts["code"] else ""
        say(f"{counts['judge']:,} went to the judge.{left}")
    if first_error:
        say(f"{counts['no verdict']:,} got no verdict. The first is {first_error}")
        raise typer.Exit(1)


@contextmanager
def _destination(out: Path | None, data: str) -> Iterator[TextIO]:
    """A file takes its name only when it is whole; until then it is `NAME.partial`."""
    if out is None:
        yield sys.stdout
        return
    if out.exists() and Path(data).exists() and out.samefile(data):
        raise InputError(f"--out {out} is the input: choose another file.")
    is_device = out.exists() and not out.is_file()
    draft = out if is_device else out.with_name(out.name + ".partial")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        stream = draft.open("w", encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(
            f"--out {out} cannot be written ({error.strerror}): choose another file."
        ) from None
    try:
        with stream:
            yield stream
    except BaseException:
        say(f"The verdicts so far are in {draft}.")
        raise
    if not is_device:
        draft.replace(out)
