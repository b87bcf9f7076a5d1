"""The commands that use a model alone: `judge`, `select` and `track`."""

import functools
import inspect
import mimetypes
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from autopyverifier.cli._console import emit, progress, say
from autopyverifier.cli._judge_flags import make_judge
from autopyverifier.cli._options import Data, Seed, option, with_columns, with_parameters
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row, read_rows

if TYPE_CHECKING:
    from autopyverifier.judge import Judge, Tracker

ImageColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The column of image files or URLs to show the judge."),
]
_LITTLE_ON_SCALE = 0.5
Result = dict[str, Any]
"""A line of output."""


def _with_judge(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `model` parameter by the flags that describe a judge."""
    flags = inspect.signature(make_judge).parameters

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        model = make_judge(**{name: arguments.pop(name) for name in flags})
        try:
            command(**arguments, model=model)
        finally:
            if (used := model.usage).calls or used.cached_replies:
                say(
                    f"Model calls: {used.calls}, and {used.cached_replies} from the cache. Tokens: "
                    f"{used.prompt_tokens} in ({used.cached_tokens} cached by the server), "
                    f"{used.completion_tokens} out."
                )

    data, _, *others = inspect.signature(command).parameters.values()
    return with_parameters(wrapper, [data, *flags.values(), *others])


@with_columns
@_with_judge
def judge(
    data: Data,
    *,
    model: "Judge",
    details: Annotated[
        bool,
        typer.Option(
            "--details", "--scorecard", help="Add each criterion's score, spread and reasoning."
        ),
    ] = False,
    image_column: ImageColumn = None,
    columns: Columns,
) -> None:
    """Score every row with a model. Prints one JSON line for each row."""
    from autopyverifier.judge import Judgement
    from autopyverifier.llm import map_in_order

    def score(row: Row) -> tuple[Row, Judgement]:
        try:
            return row, model.score(*row.arguments, images=_images(row, image_column))
        except InputError as error:
            return row, Judgement(None, error=f"{row.where}: {error}")

    rows = read_rows(data, columns, notify=say, uses=[image_column])
    warn_once = functools.cache(say)

    def results() -> Iterator[Result]:
        for row, judgement in map_in_order(score, rows, model.concurrency):
            if judgement.method == "sampled":
                warn_once(
                    "The server gave no logprobs, so each score takes several calls and is coarse. "
                    "For finer scores, name a model that has logprobs with --scorer."
                )
            elif any((each.on_scale or 0) < _LITTLE_ON_SCALE for each in judgement.criteria):
                warn_once(
                    "For some rows, most of the model's probability was not on the scale. See "
                    "on_scale with --details, and try --reason or a stronger model."
                )
            more = asdict(judgement) if details else {}
            yield {"id": row.id, **judgement.verdict.as_dict(), **more}

    _print_all(results(), "Rows with no score")


@with_columns
@_with_judge
def select(
    data: Data,
    *,
    model: "Judge",
    pivots: Annotated[int, option("K", "Leaders that everyone must meet.")] = 4,
    round_robin: Annotated[bool, typer.Option("--round-robin", help="Play every pair.")] = False,
    seed: Seed = 0,
    image_column: ImageColumn = None,
    columns: Columns,
) -> None:
    """Pick the best candidate for each query. Prints one JSON line for each query.

    Rows with the same query and group compete. So do the items of an output that is a list.
    """
    from autopyverifier.llm import map_in_order

    rows = read_rows(data, columns, notify=say, uses=[image_column])
    contests: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        contests.setdefault((row.query, row.group), []).append(row)

    def contest(members: list[Row]) -> Result:
        entries = [entry for row in members for entry in _candidates(row, rows.columns)]
        ids, outputs = zip(*entries, strict=True)
        first = members[0]
        selection = model.select(
            first.query,
            outputs,
            _shared_context(members),
            pivots=None if round_robin else pivots,
            seed=seed,
            images=_images(first, image_column),
        )
        best, output = (None, None) if selection.best is None else entries[selection.best]
        return {
            "query": first.query,
            "best": best,
            "output": output,
            "ranking": [{"id": ids[i], "score": selection.scores[i]} for i in selection.ranking],
            "comparisons": [
                game._asdict() | {"first": ids[game.first], "second": ids[game.second]}
                for game in selection.comparisons
            ],
            "method": selection.method,
            "error": selection.error,
        }

    results = map_in_order(contest, contests.values(), model.concurrency)
    _print_all(results, "Queries with failed comparisons")


@with_columns
@_with_judge
def track(
    data: Data,
    *,
    model: "Judge",
    live: Annotated[
        str | None,
        option("QUERY", "Follow one run of this query. Each line of DATA is a step as it comes."),
    ] = None,
    video: Annotated[
        str | None, option("QUERY", "DATA is a video of one run of this query.")
    ] = None,
    frames: Annotated[int, option("N", "Frames to take from the video.")] = 16,
    earlier_frames: Annotated[int, option("N", "Images from earlier steps to show as well.")] = 3,
    image_column: ImageColumn = None,
    columns: Columns,
) -> None:
    """Score progress after each step of a trajectory. Prints one JSON line for each trajectory.

    The steps are the output's messages or list items, or else its paragraphs, or else its lines.
    """
    from autopyverifier.judge import video_steps

    start = functools.partial(model.track, earlier_frames=earlier_frames)
    if video is not None:
        results: Iterable[Result] = [_follow(data, start(video), video_steps(data, frames))]
    elif (mimetypes.guess_type(data)[0] or "").startswith("video/"):
        raise InputError(f'{data} is a video. Say what it should show, with --video "QUERY".')
    elif live is not None:
        results = _follow_live(start(live), data)
    else:
        rows = read_rows(data, columns, notify=say, uses=[image_column])

        def run(row: Row) -> Result:
            tracker = start(row.query, context=row.context, images=_images(row, image_column))
            return _follow(row.id, tracker, _steps(row, rows.columns))

        results = map(run, rows)
    _print_all(results, "Lines with an unscored step", shown=False)


def _follow(name: str | int, tracker: "Tracker", steps: list[Any]) -> Result:
    say(f"Trajectory {name}")
    for state in tracker.follow(steps):
        say(str(state))
    error = next((state.error for state in tracker.history if state.error), None)
    error = error if steps else f"The output of row {name} has no steps."
    states = [state._asdict() for state in tracker.history]
    return {"id": name, "steps": states, "voc": tracker.voc, "error": error}


def _follow_live(tracker: "Tracker", data: str) -> Iterator[Result]:
    try:
        with sys.stdin if data == "-" else Path(data).open(encoding="utf-8-sig") as file:
            for state in map(tracker.update, filter(None, map(str.strip, file))):
                say(str(state))
                yield state._asdict() | {"voc": tracker.voc}
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read steps from {data}: {error}") from error


def _images(row: Row, column: str | None) -> Any:
    if column is None:
        return ()
    if column not in row.record:
        raise InputError(f"Row {row.id} has no column {column!r}. Check --image-column.")
    return row.record[column] or ()


def _candidates(row: Row, columns: Columns) -> list[tuple[str | int, Any]]:
    """A list of messages is one candidate. A list of texts or conversations is several."""
    listed = row.record.get(columns.output or "")
    if isinstance(listed, list) and listed and all(isinstance(c, str | list) for c in listed):
        return [(f"{row.id}:{index}", candidate) for index, candidate in enumerate(listed)]
    return [(row.id, row.output)]


def _shared_context(rows: list[Row]) -> dict[str, Any]:
    """A field that differs between candidates describes one of them, not the query."""
    merged = {key: value for row in rows for key, value in row.context.items()}
    return {
        key: value
        for key, value in merged.items()
        if all(row.context.get(key, value) == value for row in rows)
    }


def _steps(row: Row, columns: Columns) -> list[Any]:
    listed = row.record.get(columns.output or "")
    if isinstance(listed, list):
        return listed
    text = row.output.strip().replace("\r\n", "\n")
    return [step for step in text.split("\n\n" if "\n\n" in text else "\n") if step.strip()]


def _print_all(results: Iterable[Result], failures: str, *, shown: bool = True) -> None:
    """A model is slow enough that whoever reads the pipe wants each line as it comes."""
    errors = []
    with progress("Judging", shown=shown) as advance:
        for result in results:
            emit(result)
            sys.stdout.flush()
            advance()
            if result["error"]:
                errors.append(result["error"])
    if errors:
        say(f"{failures}: {len(errors)}. The first error: {errors[0]}")
        raise typer.Exit(1)
