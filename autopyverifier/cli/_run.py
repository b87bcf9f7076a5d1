"""The `run` command."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._gates import Least, Most, exit_if_short, read_gates
from autopyverifier.cli._hybrid import JudgeFlags, MaxCalls, judging, with_judge_flags
from autopyverifier.cli._options import AllowExec, Data, Extract, with_columns
from autopyverifier.cli._ray import RayAddress, checking
from autopyverifier.cli._trusted import AnyVerifier, TimeLimit, Trusted, open_verifier
from autopyverifier.cli._verdicts import holds_verdicts, write_verdicts
from autopyverifier.rows import Columns, Row

if TYPE_CHECKING:
    from autopyverifier.hybrid import Hybrid
    from autopyverifier.verifier import Verdict

Pair = tuple[Row, "Verdict"]


@with_columns
@with_judge_flags
def run(
    verifier: AnyVerifier,
    data: Data,
    *,
    columns: Columns,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here: JSON lines, or .parquet.")
    ] = None,
    least: Least = None,
    most: Most = None,
    ray: RayAddress = None,
    trusted: Trusted = False,
    time_limit: TimeLimit = None,
    allow_exec: AllowExec = False,
    extract: Extract = None,
    judge: JudgeFlags,
    max_calls: MaxCalls = None,
) -> None:
    """Print a verdict for each row, as JSON lines in the order of the input.

    With a judge, uncovered rows go to it. A model's replies are cached, so an interrupted run
    resumes when it is started again.
    """
    from autopyverifier.rows import read_rows
    from autopyverifier.verifier import claim_file

    gates = read_gates(least, most, "rows no_verdict pass_rate coverage score")
    has_judge = judge.is_wanted(max_calls=max_calls, extract=extract)
    url = judge.given.get("base_url")
    with (
        claim_file(out, holds_verdicts),
        open_verifier(
            verifier, trusted, time_limit, allow_exec=allow_exec, extract=extract, base_url=url
        ) as loaded,
        checking(loaded, ray) as stream,
    ):
        uses = [judge.column, loaded.by]
        rows = read_rows(data, columns, learned=loaded.columns, notify=say, uses=uses)
        if not has_judge:
            figures = write_verdicts(stream(rows), out, data)
        else:
            from autopyverifier.hybrid import Hybrid, with_columns_of

            hybrid = Hybrid(loaded, judge.open(loaded))
            checked = _noting_failures(stream(with_columns_of(hybrid.opinions, rows)))
            with closing(_routed(hybrid, checked, max_calls)) as pairs:
                figures = write_verdicts(pairs, out, data, has_judge=True)
    exit_if_short(gates, figures)


def _routed(hybrid: "Hybrid", pairs: Iterable[Pair], max_calls: int | None) -> Generator[Pair]:
    with judging(hybrid.opinions):
        yield from hybrid.route(pairs, max_calls)


def _noting_failures(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """The judge covers for a broken check, so without a word only the bill would show it."""
    failures = 0
    for row, verdict in pairs:
        failures += verdict.error is not None
        if verdict.error and failures == 1:
            say(f"Rows on which a check fails go to the judge. {row.where}: {verdict.error}")
        yield row, verdict
    if failures > 1:
        say(f"A check failed on {failures:,} rows.")
