"""A stored calibration: how the code's score and the judge's make one probability."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.verifier import Verifier, read_text, script_hash, write_atomically

FILE = "judge.json"
FORMAT = 1

_MARGIN = 0.005  # Keeps scores of 0 and 1 finite. Stored weights depend on it.
_ARGUMENTS = ("task", "criteria", "granularity", "repeats", "reason", "scorer")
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

    def save(self, folder: Path) -> Path:
        path = folder / FILE
        try:
            write_atomically({path: (json.dumps(self.record, indent=2) + "\n").encode()})
        except OSError as error:
            raise InputError(
                f"{path} cannot be written ({error.strerror}): copy the verifier to a folder "
                "that you can write to, and calibrate there."
            ) from error
        return path


def load_blend(
    verifier: Verifier, identity: Mapping[str, Any], notify: Callable[[str], None]
) -> Blend | None:
    """The calibration beside the script, if it was made for this script and this judge."""
    record = _read(verifier)
    if record is None:
        return None
    stored = record["judge"]
    changed = [key for key in identity if stored.get(key) != identity[key]]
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
    record = _read(verifier)
    if record is None or record["judge"].get("model") != model:
        return {}
    if record["script_sha256"] != script_hash(verifier.script):
        return {}
    stored = record["judge"]
    return {key: stored[key] for key in _ARGUMENTS if stored.get(key)}


def _name(identity: Mapping[str, Any]) -> str:
    kind = next((kind for kind in ("column", "function") if kind in identity), "model")
    return f"the {kind} {identity.get(kind)!r}"


def _read(verifier: Verifier) -> dict[str, Any] | None:
    if verifier.path is None or not (path := verifier.path.parent / FILE).exists():
        return None
    try:
        record: dict[str, Any] = json.loads(read_text(path))
        is_newer = record["format"] > FORMAT
        is_whole = is_newer or (
            isinstance(record["judge"], dict)
            and isinstance(record["script_sha256"], str)
            and all(math.isfinite(record[part][k]) for part in _WEIGHTS for k in _WEIGHTS[part])
        )
    except (json.JSONDecodeError, KeyError, TypeError):
        is_newer = is_whole = False
    if not is_whole:
        raise InputError(f"{path} is damaged: restore it, or delete it and calibrate again.")
    if is_newer:
        raise InputError(
            f"{path} has format {record['format']} and this version reads up to {FORMAT}: "
            "upgrade autopyverifier."
        )
    return record
