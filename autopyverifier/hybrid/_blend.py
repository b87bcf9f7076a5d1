"""A stored calibration: how the code's score and the judge's make one probability."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.hybrid._opinions import Opinions, judge_name
from autopyverifier.hybrid._policy import Case, Policy
from autopyverifier.judge import Judgement
from autopyverifier.verifier import Verdict, Verifier, script_hash, write_atomically
from autopyverifier.verifier._folder import unwritable

FILE = "judge.json"
FORMAT = 1

_MARGIN = 0.005  # Keeps scores of 0 and 1 finite. Stored weights depend on it.
_ARGUMENTS = ("task", "criteria", "granularity", "repeats", "reason", "scorer", "whole_output")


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

    def as_bytes(self) -> bytes:
        return (json.dumps(self.record, indent=2) + "\n").encode()

    def save(self, folder: Path) -> None:
        try:
            write_atomically({folder / FILE: self.as_bytes()})
        except OSError as error:
            raise unwritable(folder / FILE, error) from error


@dataclass
class Calibration(Policy):
    """The usual policy, with the blends of those tasks that have one."""

    verifier: Verifier
    blends: Mapping[str, Blend]

    @property
    def record(self) -> dict[str, Any] | None:
        records = {task: blend.record for task, blend in self.blends.items()}
        return records.get("", {"tasks": records}) if records else None

    def chance(self, case: Case) -> float:
        """The judge sees uncovered rows, and a gameable verifier's passes.

        Where a band was learned, it sees only the scores in it, and rows of any other doubt.
        """
        code, task = case.code, self.verifier.task_of(case.row)
        band = self.blends[task].record.get("ask_between") if task in self.blends else None
        if band is None or code.score is None or code.doubt not in (None, "unsure"):
            is_gameable = self.verifier.tasks[task].card.get("gameable")
            return float(not code.covered or bool(code.passed and is_gameable))
        return float(bool(band) and not code.covered and band[0] <= code.score <= band[1])

    def weigh(self, case: Case, judgement: Judgement) -> Verdict:
        """The verdict on a judged row. If the judge failed, the code's guess does not stand in."""
        code, judged = case.code, judgement.verdict
        if judged.score is None:
            return judged
        reason = judged.reason
        if code.error:
            reason += f" The code gave no verdict: {' '.join(code.error.split())}"
        if blend := self.blends.get(self.verifier.task_of(case.row)):
            prior = None if code.covered else code.score  # It was fitted on uncovered rows.
            score = blend.probability(prior, judged.score)
            judged = judged._replace(passed=score > 0.5, score=score)
            if prior is not None:
                reason += f" With the code's {prior:.2f}, that calibrates to {score:.2f}."
        return judged._replace(reason=reason)

    def save(self, folder: Path) -> None:
        for task, blend in self.blends.items():
            blend.save(self.verifier.folder_of(task, folder))


def load_blends(
    verifier: Verifier, opinions: Opinions, notify: Callable[[str], None]
) -> dict[str, Blend]:
    """The calibration beside each task's script, if it was made for that script and this judge."""
    blends = {}
    for task, part in verifier.tasks.items():
        if not opinions.identity or not (record := _read(part)):
            continue
        if problem := _mismatch(record, part, opinions):
            notify(
                f"{FILE} was made for {problem}, so it is not applied and the judge's scores are "
                "used as they come. Run `autopyverifier calibrate` again, or delete the file."
            )
        else:
            blends[task] = Blend(record)
    return blends


def _mismatch(record: Mapping[str, Any], verifier: Verifier, opinions: Opinions) -> str | None:
    stored, identity = record["judge"], opinions.identity
    if not _is_for(record, verifier):
        return "another version of the script"
    if judge_name(stored) != judge_name(identity):
        return f"{judge_name(stored)}, not {judge_name(identity)}"
    if changed := [key for key in stored | identity if stored.get(key) != identity.get(key)]:
        return f"other judge settings ({', '.join(changed)})"
    if record.get("judge_source", opinions.source.digest) != opinions.source.digest:
        return f"another version of {judge_name(identity)}"
    return None


def _is_for(record: Mapping[str, Any], verifier: Verifier) -> bool:
    """Comments and layout are no edit, so the card's hash stands for the script's."""
    certified = None if verifier.stale else verifier.card.get("script_sha256")
    return record["script_sha256"] in (certified, script_hash(verifier.script))


def calibrated_arguments(verifier: Verifier, model: str) -> dict[str, Any]:
    """The `Judge` arguments that this model was calibrated with, if it was."""
    for part in verifier.tasks.values():
        record = _read(part)
        if record and _is_for(record, part) and record["judge"].get("model") == model:
            return {key: record["judge"][key] for key in _ARGUMENTS if record["judge"].get(key)}
    return default_arguments(verifier)


def default_arguments(verifier: Verifier) -> dict[str, Any]:
    """Where the labels showed that the whole transcript matters, the judge sees it too."""
    cards = [part.card for part in verifier.tasks.values()]
    reads = {check.get("reads") for card in cards for check in card.get("checks", ())}
    return {"whole_output": True} if reads - {"reply", None} else {}


def _read(verifier: Verifier) -> dict[str, Any] | None:
    content = verifier.companion(FILE)
    if content is None:
        return None
    path = verifier.path.parent / FILE if verifier.path else FILE
    try:
        record: dict[str, Any] = json.loads(content)
        if record["format"] <= FORMAT:
            _try_out(record)
            return record
    except (ValueError, KeyError, TypeError, AttributeError):
        message = f"{path} is damaged: restore it, or delete it and calibrate again."
        raise InputError(message) from None
    raise InputError(
        f"{path} has format {record['format']} and this version reads up to {FORMAT}: "
        "upgrade autopyverifier."
    )


def _try_out(record: dict[str, Any]) -> None:
    """Raise unless every part can be used."""
    low, high = record.get("ask_between") or (0, 0)
    total = low + high + Blend(record).probability(1, 1) + Blend(record).probability(None, 1)
    if not (math.isfinite(total) and record["judge"].keys() and record["script_sha256"]):
        raise ValueError
