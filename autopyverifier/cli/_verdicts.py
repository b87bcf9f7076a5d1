"""Write a stream of verdicts, and say what they came to."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from autopyverifier.cli._console import emit, progress, say
from autopyverifier.rows import Row, counted

if TYPE_CHECKING:
    from autopyverifier.verifier import Verdict, Verifier

Write = Callable[[Row, "Verdict"], None]


def verify_all(verifier: "Verifier", rows: Sequence[Row]) -> tuple[list[Row], list["Verdict"]]:
    """The rows, with any fields that a model extracted, and their verdicts."""
    seen, verdicts = [], []
    with progress("Verifying", len(rows)) as advance:
        for row, verdict in verifier.stream(rows):
            seen.append(row)
            verdicts.append(verdict)
            advance()
    return seen, verdicts


def write_verdicts(
    pairs: Iterable[tuple[Row, "Verdict"]], out: Path | None, data: str, *, has_judge: bool = False
) -> dict[str, Any]:
    """Write one record a row, to a file that the caller has claimed. Returns the figures."""
    counts: Counter[object] = Counter()
    first_error, scores = "", 0.0
    with (
        _destination(out) as write,
        progress("Verifying", shown=bool(out) or not sys.stdout.isatty()) as advance,
    ):
        for row, verdict in pairs:
            write(row, verdict)
            if data == "-" or verdict.source == "judge":
                sys.stdout.flush()
            counts.update([verdict.passed, "covered" if verdict.covered else verdict.source])
            scores += verdict.score or 0
            if verdict.error and not first_error:
                first_error = f"{row.where}: {verdict.error}"
            advance()
    passed, failed, covered = counts[True], counts[False], counts["covered"]
    total = passed + failed + counts[None]
    say(f"{counted(total, 'row')}: {passed:,} passed, {failed:,} failed, {covered:,} covered.")
    if has_judge:
        left = f" {counts['code']:,} more kept the code's guess." if counts["code"] else ""
        say(f"{counts['judge']:,} went to the judge.{left}")
    if first_error:
        say(f"{counts[None]:,} got no verdict. The first is {first_error}")
    figures: dict[str, Any] = dict.fromkeys(["pass_rate", "score", "coverage"])
    if scored := passed + failed:
        figures.update(pass_rate=passed / scored, score=scores / scored, coverage=covered / total)
    return {"rows": total, "no_verdict": counts[None], **figures}


def holds_verdicts(file: Path) -> bool:
    """Whether a file holds verdicts, and nothing that anyone has added to them."""
    from autopyverifier.verifier import Verdict

    def is_verdict(keys: Iterable[str]) -> bool:
        return {"id", *Verdict._fields[:6]} <= set(keys) <= {"id", *Verdict._fields}

    try:
        if file.suffix.lower() == ".parquet":
            import pyarrow.parquet

            return is_verdict(pyarrow.parquet.read_schema(file).names)
        with file.open("rb") as lines:
            return all(is_verdict(json.loads(line)) for line in lines)
    except (ImportError, TypeError, ValueError):
        return False


@contextmanager
def _destination(out: Path | None) -> Iterator[Write]:
    """A file takes its name only when it is whole; until then it is `NAME.partial`."""
    if out is None:
        yield _json_lines(sys.stdout)
        return
    target = out.resolve()
    draft = out if out.exists() and not out.is_file() else Path(f"{target}.partial")
    try:
        if out.suffix.lower() == ".parquet":
            from autopyverifier.integrations._parquet import parquet_writer

            with parquet_writer(draft) as write:
                yield write
        else:
            with draft.open("w", buffering=1, newline="\n") as file:
                yield _json_lines(file)
    except BaseException:
        if draft.exists():
            say(f"The verdicts so far are in {draft}.")
        raise
    if draft != out:  # A device or a pipe is written in place.
        draft.replace(target)


def _json_lines(stream: TextIO) -> Write:
    return lambda row, verdict: emit({"id": row.id, **verdict.as_dict()}, stream)
