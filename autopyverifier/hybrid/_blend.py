"""A stored calibration: how the code's score and the judge's make one probability."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.export import is_doubted
from autopyverifier.rows import Row
from autopyverifier.verifier import Mixed, Verdict, Verifier, script_hash, write_atomically

FILE = "judge.json"
FORMAT = 1

_MARGIN = 0.005  # Keeps scores of 0 and 1 finite. Stored weights depend on it.
_ARGUMENTS = ("task", "criteria", "granularity", "repeats", "reason", "scorer", "whole_output")
_WEIGHTS = {"blend": ("base", "code", "judge"), "judge_alone": ("base", "judge")}


def log_odds(score: float) -> float:
    return math.log((score + _MARGIN) / (1 - score + _MARGIN))


@dataclass(frozen=True)
class Blend:
    """Two logistic models. The second is for rows on which a check failed."""

    record: dict[str, Any]
    """What `judge.json` holds."""

    def probability(self, code: float | None, judge: float) -> float:
        weights = self.record["judge_alone" if code is None else "blend"]
        total = weights["base"] + weights["judge"] * log_odds(judge)
        if code is not None:
            total += weights["code"] * log_odds(code)
        return (1 + math.tanh(total / 2)) / 2

    def can_do_without_judge(self, code: Verdict) -> bool:
        """Whether the code read the row, and gave a score at which the judge was of little help."""
        band = self.record.get("ask_between")
        if band is None or code.score is None or is_doubted(code.reason):
            return False
        return not band or not band[0] <= code.score <= band[1]

    def for_row(self, row: Row) -> "Blend":
        return self

    def as_bytes(self) -> bytes:
        return (json.dumps(self.record, indent=2) + "\n").encode()

    def save(self, folder: Path) -> Path:
        path = folder / FILE
        try:
            write_atomically({path: self.as_bytes()})
        except OSError as error:
            raise InputError(
                f"{path} cannot be written ({error.strerror}): copy the verifier to a folder "
                "that you can write to, and calibrate there."
            ) from error
        return path


@dataclass(frozen=True)
class TaskBlends:
    """The calibrations of those tasks of a mixed verifier that have one."""

    mixed: Mixed
    by_task: Mapping[str, Blend]

    @property
    def record(self) -> dict[str, Any]:
        return {"tasks": {task: blend.record for task, blend in self.by_task.items()}}

    def for_row(self, row: Row) -> Blend | None:
        return self.by_task.get(self.mixed.task_of(row))

    def save(self, folder: Path) -> Path:
        for task, blend in self.by_task.items():
            blend.save(self.mixed.folder_of(task, folder))
        return folder / "*" / FILE


def load_blend(
    verifier: Verifier, identity: Mapping[str, Any], notify: Callable[[str], None]
) -> Blend | TaskBlends | None:
    """The calibration beside the script, if it was made for this script and this judge."""
    if not isinstance(verifier, Mixed):
        return _load(verifier, identity, notify)
    blends = {}
    for task, part in verifier.tasks.items():
        if blend := _load(part, identity, notify):
            blends[task] = blend
    return TaskBlends(verifier, blends) if blends else None


def _load(
    verifier: Verifier, identity: Mapping[str, Any], notify: Callable[[str], None]
) -> Blend | None:
    record = _read(verifier)
    if record is None:
        return None
    stored = record["judge"]
    changed = [key for key in stored | dict(identity) if stored.get(key) != identity.get(key)]
    if record["script_sha256"] != script_hash(verifier.script):
        problem = "another version of the script"
    elif _name(stored) != _name(identity):
        problem = f"{_name(stored)}, not {_name(identity)}"
    elif changed:
        problem = f"other judge settings ({', '.join(changed)})"
    else:
        return Blend(record)
    notify(
        f"{FILE} was made for {problem}, so it is not applied and the judge's scores are used as "
        "they come. Run `autopyverifier calibrate` again, or delete the file."
    )
    return None


def calibrated_arguments(verifier: Verifier, model: str) -> dict[str, Any]:
    """The `Judge` arguments that this model was calibrated with, if it was."""
    for part in verifier.tasks.values() if isinstance(verifier, Mixed) else [verifier]:
        record = _read(part)
        if record is None or record["script_sha256"] != script_hash(part.script):
            continue
        stored = record["judge"]
        if stored.get("model") == model:
            return {key: stored[key] for key in _ARGUMENTS if stored.get(key)}
    return default_arguments(verifier)


def default_arguments(verifier: Verifier) -> dict[str, Any]:
    """Where the labels showed that the whole transcript matters, the judge sees it too."""
    has_whole = re.search(r"(?m)^READS_WHOLE = ", verifier.script)
    return {"whole_output": True} if has_whole else {}


def _name(identity: Mapping[str, Any]) -> str:
    kind = next((kind for kind in ("column", "function") if kind in identity), "model")
    return f"the {kind} {identity.get(kind)!r}"


def _read(verifier: Verifier) -> dict[str, Any] | None:
    content = verifier.companion(FILE)
    if content is None:
        return None
    path = verifier.path.parent / FILE if verifier.path else FILE
    try:
        record: dict[str, Any] = json.loads(content)
        is_newer = record["format"] > FORMAT
        is_whole = is_newer or _is_whole(record)
    except (ValueError, KeyError, TypeError):
        is_newer = is_whole = False
    if not is_whole:
        raise InputError(f"{path} is damaged: restore it, or delete it and calibrate again.")
    if is_newer:
        raise InputError(
            f"{path} has format {record['format']} and this version reads up to {FORMAT}: "
            "upgrade autopyverifier."
        )
    return record


def _is_whole(record: Mapping[str, Any]) -> bool:
    weights = [record[part][name] for part, names in _WEIGHTS.items() for name in names]
    band = record.get("ask_between") or []
    if len(band) not in (0, 2) or not all(map(math.isfinite, [*weights, *band])):
        return False
    return isinstance(record["judge"], dict) and isinstance(record["script_sha256"], str)
