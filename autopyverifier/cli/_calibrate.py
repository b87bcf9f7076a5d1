"""The `calibrate` command."""

import json
from typing import Annotated

import typer

from autopyverifier.cli._console import progress_to, say
from autopyverifier.cli._hybrid import JudgeFlags, with_judge_flags
from autopyverifier.cli._options import AllowExec, AsJson, Devset, VerifierPath, with_columns
from autopyverifier.errors import InputError
from autopyverifier.rows import Columns


@with_columns
@with_judge_flags
def calibrate(
    verifier: VerifierPath,
    devset: Devset,
    *,
    columns: Columns,
    allow_exec: AllowExec = False,
    judge: JudgeFlags,
    save_calls: Annotated[
        bool, typer.Option("--save-calls", help="Ask the judge only at scores where it helped.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fit a judge to the labelled rows that a verifier does not cover.

    Writes judge.json beside the script. From then on, this judge's score is blended with the
    code's.
    """
    from autopyverifier import hybrid
    from autopyverifier.cli._tables import show_calibration
    from autopyverifier.rows import find_devset, read_labelled
    from autopyverifier.verifier import load

    if not judge.is_wanted():
        raise InputError(
            "Name the judge to calibrate: "
            "--judge MODEL, --judge FILE.py:FUNCTION or --judge-column NAME."
        )
    with load(verifier, allow_exec=allow_exec) as loaded:
        data, _ = find_devset(devset)
        rows = read_labelled(
            data,
            columns,
            learned=loaded.columns,
            notify=say,
            uses=[judge.column],
            rubric=loaded.rubric,
        ).rows
        with (
            judge.opinions(loaded, as_calibrated=False) as opinions,
            progress_to("Judging") as move,
        ):
            fitted = hybrid.calibrate(loaded, opinions, rows, say, move, save_calls=save_calls)
    folder = verifier if verifier.is_dir() else verifier.parent
    fitted.save(folder)
    for task in fitted.blends:
        say(f"Wrote {loaded.folder_of(task, folder) / hybrid.JUDGE_FILE}.")
    if as_json:
        print(json.dumps(fitted.record, indent=2))
        return
    for task, blend in fitted.blends.items():
        if task:
            print(f"\nTask {task}:")
        show_calibration(blend.record)
        if save_calls:
            print(hybrid.describe_band(blend.record["ask_between"]))
