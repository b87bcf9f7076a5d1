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
    counts: Counter[str] = Counter()
    first_error, scores = "", 0.0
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
            scores += verdict.score or 0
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
    scored = total - counts["no verdict"]
    return {
        "rows": total,
        "no_verdict": counts["no verdict"],
        "pass_rate": counts["passed"] / scored if scored else None,
        "score": scores / scored if scored else None,
        "coverage": counts["covered"] / total if total else None,
    }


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
def _destination(out: Path | None, data: str) -> Iterator[Write]:
    """A file takes its name only when it is whole; until then it is `NAME.partial`."""
    if out is None:
        yield _json_lines(sys.stdout, data)
        return
    is_device = out.exists() and not out.is_file()
    draft = out if is_device else out.with_name(out.name + ".partial")
    with _writer(draft, out, data) as write:
        try:
            yield write
        except BaseException:
            say(f"The verdicts so far are in {draft}.")
            raise
    if not is_device:
        draft.replace(out)


@contextmanager
def _writer(draft: Path, out: Path, data: str) -> Iterator[Write]:
    if out.suffix.lower() == ".parquet":
        from autopyverifier.integrations._parquet import parquet_writer

        with parquet_writer(draft) as write:
            yield write
    else:
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            yield _json_lines(stream, data)


def _json_lines(stream: TextIO, data: str) -> Write:
    def write(row: Row, verdict: "Verdict") -> None:
        emit({"id": row.id, **verdict.as_dict()}, stream)
        if data == "-" or verdict.source == "judge":
            stream.flush()

    return write
