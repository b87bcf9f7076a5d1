"""Open a verifier's folder, its script, a bundle in the paper's format, or a reward function."""

import warnings
from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from autopyverifier.errors import InputError
from autopyverifier.export import SourceError, read_bundle
from autopyverifier.rows import DATA_SUFFIXES
from autopyverifier.verifier import _folder
from autopyverifier.verifier._engine import require_opt_in, unloadable
from autopyverifier.verifier._mixed import FORMAT, Mixed, task_name
from autopyverifier.verifier._reward import RewardFile, split_function
from autopyverifier.verifier._timed import Program
from autopyverifier.verifier._verifier import Verifier

if TYPE_CHECKING:
    from autopyverifier.verifier._extract import Extractor

Source = str | PathLike[str] | Verifier

TIME_LIMIT = 10.0
_LONGEST_LIMIT = 86_400


def load(
    path: Source | Mapping[str, Source],
    *,
    by: str | None = None,
    trusted: bool = False,
    time_limit: float | None = None,
    allow_exec: bool = False,
    extract: str | None = None,
    base_url: str | None = None,
) -> Verifier:
    """Open a verifier's folder, its script or a reward function, to run in the sandbox.

    Args:
        path: a folder written by `learn`, a script, a bundle with `VERIFIER_SPECS`, or
            `FILE.py:FUNCTION` for a reward in our signature, verl's or TRL's. A verifier is
            returned as it is. A mapping gives one of these for each task.
        by: the column that names each row's task. A folder of tasks knows its own.
        trusted: run it as ordinary Python instead, with no isolation and any import.
        time_limit: the seconds that trusted code has for a row, in a process of its own. Without
            it, a reward has 10, and a script runs in this process with no limit.
        allow_exec: let it run the code in each output, if it was learned that way.
        extract: the model that fills the fields which a bundle `requires`, at `base_url`.
    """
    if time_limit is not None and not (trusted and 0 < time_limit <= _LONGEST_LIMIT):
        raise InputError(
            f"The time limit is {time_limit!r}: give seconds from above 0 to {_LONGEST_LIMIT:,}, "
            "and only with --trusted (trusted=True in Python). The sandbox has a limit of its own."
        )

    load_task = partial(
        load,
        trusted=trusted,
        time_limit=time_limit,
        allow_exec=allow_exec,
        extract=extract,
        base_url=base_url,
    )
    if isinstance(path, Mapping):
        if not (path and by):
            raise InputError("A mapping of tasks needs a task, and by= to name their column.")
        return Mixed({task_name(task): load_task(part) for task, part in path.items()}, by)
    if isinstance(path, Verifier):
        return Mixed(path.tasks, by) if by and path.by else path
    path, function = split_function(path)
    file = path / _folder.SCRIPT if path.is_dir() else path
    listing = path / _folder.TASKS
    if listing.is_file() and not file.exists():
        match _folder.read_json(listing, FORMAT, "run `learn --by` again"):
            case {"by": str(column), "tasks": dict(names)} if names:
                tasks = {task: load_task(path / str(name)) for task, name in names.items()}
                return Mixed(tasks, by or column, listing)
        raise InputError(f"{listing} is damaged: restore it, or run `learn --by` again.")
    if not file.is_file() or file.name.lower().endswith(DATA_SUFFIXES):
        fault = "is data, not a verifier" if file.is_file() else "does not exist"
        raise InputError(
            f"{file} {fault}. Name first a folder written by `autopyverifier learn`, "
            "the script in it, or FILE.py:FUNCTION."
        )
    script = _folder.read_text(file)
    require_opt_in(script, file, allow_exec)
    if function is not None and not trusted:
        return _sandboxed_reward(RewardFile(script, file, function), file, allow_exec)
    card, fields = {}, {}
    if function is None:
        card = _folder.read_card(file.parent) if file.name == _folder.SCRIPT else {}
        fields = card.get("extracted", {})
        try:
            if bundle := read_bundle(script):
                script, fields = bundle.as_script(), bundle.requires
        except SourceError as error:
            raise unloadable(file, error) from None
    else:
        time_limit = time_limit or TIME_LIMIT
    verifier = Verifier(
        script,
        card,
        path=file,
        trusted=trusted,
        timed=Program(script, str(file.absolute()), function, time_limit) if time_limit else None,
        allow_exec=allow_exec,
        extractor=make_extractor(extract, base_url, fields),
    )
    if verifier.stale:
        warnings.warn(
            f"{file} has been edited, so it covers no rows, and its card is stale. "
            "Certify it again with `autopyverifier certify`.",
            stacklevel=2,
        )
    # A script as `learn` wrote it is known to load, so its workers can wait for the first row.
    return verifier if card and not verifier.stale else verifier.__enter__()


def _sandboxed_reward(reward: RewardFile, file: Path, allow_exec: bool) -> Verifier:
    """Its script is the file, with a `verify` added."""
    verifier = Verifier(reward.as_script(), path=file, allow_exec=allow_exec)
    verifier.columns = reward.call.columns
    try:
        return verifier.__enter__()
    except InputError as error:
        raise InputError(
            f"{error}\nIf you trust the file, pass --trusted (trusted=True in Python): it then "
            "runs outside the sandbox, and may import anything."
        ) from None


def make_extractor(
    model: str | None, base_url: str | None, fields: Mapping[str, str]
) -> "Extractor | None":
    """`None` unless a model is named and there is something for it to extract."""
    if not model or not fields:
        return None
    from autopyverifier.llm import Client
    from autopyverifier.verifier._extract import Extractor

    return Extractor(Client(model, base_url=base_url), fields)
